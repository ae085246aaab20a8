"""The Calibration: everything that a prediction needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from sklearn import config_context

from loamlight.arrays import Floats, Indices, Mask, rows_by
from loamlight.calibration.adjustment.standards import Standards
from loamlight.calibration.groups import Metadata
from loamlight.calibration.metrics import rmse
from loamlight.calibration.moisture.drying import Dryer
from loamlight.calibration.refinement.kriging import ErrorPrior
from loamlight.calibration.trust.batches import foreign_batch
from loamlight.calibration.trust.criteria import Criteria, class_chances, class_numbers, doubtful_classes
from loamlight.calibration.trust.domain import Domain
from loamlight.calibration.trust.intervals import Intervals, KnownGroups
from loamlight.calibration.trust.thresholds import Thresholds
from loamlight.calibration.trust.verdicts import Estimates, Measurements, Verdicts
from loamlight.errors import InputError
from loamlight.regressors import Regressor
from loamlight.schemas.flags import Flag
from loamlight.spectra import Recipe, Spectra, grid
from loamlight.spectra.replicates import agreement, averaged
from loamlight.spectra.scan import Scan, as_scans, on_one_grid
from loamlight.spectra.standardisation import Standardisation
from loamlight.spectra.value import BLOCK_VALUES

DEFAULT_LEVEL = 0.9
PROBES = 16
NO_CRITERIA = Criteria()
OWNER = "the model"


def floored(values: Floats, lowest_reference: float) -> Floats:
    """Raise negative values to zero, if no reference value was negative."""
    return np.maximum(values, 0) if lowest_reference >= 0 else values


@dataclass(frozen=True, eq=False)
class Calibration:
    """A recipe and a regressor, with all that judges a new scan and sizes its interval. `calibrate` makes one.

    Attributes:
        wavelengths: The bands that a scan must cover, in nm.
        lowest: The smallest reference value that it learned from, in the property's unit.
        highest: The largest.
    """

    wavelengths: Floats
    recipe: Recipe
    regressor: Regressor
    intervals: Intervals
    domain: Domain
    lowest: float
    highest: float
    is_weak: bool  # hardly better than the mean
    probes: Floats  # a few scans as the model expects them, (scans, wavelengths)
    instruments: Sequence[str] = ()
    thresholds: Thresholds = field(default_factory=Thresholds)
    error_prior: ErrorPrior = field(default_factory=ErrorPrior)  # for refining by an order's analyses
    known_groups: KnownGroups | None = None
    is_unconfirmed: bool = False  # borrowed, with too few labels of its own to validate it
    offset: float = 0.0  # these two correct bias and slope
    slope: float = 1.0
    standardisation: Standardisation | None = None  # from a second instrument to the first
    standards: Standards | None = None  # that the standardisation was learned from
    dryer: Dryer | None = None  # for moist scans, if it was made from dry soils

    def values(self, spectra: Spectra) -> Floats:
        """Estimate each row of reflectance, (rows,), without averaging replicates and without intervals or flags."""
        spectra = self.standardised(spectra)
        dried = self.dryer.dry(spectra, self.domain).spectra if self.dryer else spectra
        return floored(self._unbounded(dried)[0], self.lowest)

    def predict(
        self,
        spectra: Spectra,
        level: float = DEFAULT_LEVEL,
        *,
        metadata: Metadata | None = None,
        criteria: Criteria = NO_CRITERIA,
    ) -> Estimates:
        """Estimate each sample, with its interval, status and flags.

        Args:
            spectra: `Spectra` of reflectance, on any grid that covers `wavelengths`. Rows with one id are averaged.
            level: The share of true values that the intervals should hold, between 0 and 1.
            metadata: Each sample's columns, by its id. A sample of a known group gets that group's narrower interval.
            criteria: The lab's classes, tolerance and ceiling, as `Criteria`.

        Returns:
            Its `estimates` has an `Estimate` for each sample, and its `notes` concern them all.

        Raises:
            InputError: The spectra lack bands that the model needs, or `level` is out of range.
        """
        return self.predict_scans(as_scans(spectra), level, metadata=metadata, criteria=criteria)

    def predict_scans(
        self,
        scans: Sequence[Scan],
        level: float = DEFAULT_LEVEL,
        *,
        metadata: Metadata | None = None,
        criteria: Criteria = NO_CRITERIA,
    ) -> Estimates:
        """As `predict`, for scans from `read_files`. Their instruments and warnings can raise flags too."""
        return self.judge(self.measure(scans), level, metadata=metadata, criteria=criteria).as_estimates()

    def measure(self, scans: Sequence[Scan]) -> Measurements:
        """Estimate each sample and flag its scans, ready for `judge`. It works in blocks, to bound the memory."""
        samples = list(rows_by([scan.sample_id for scan in scans]).values())
        size = max(1, BLOCK_VALUES // len(self.wavelengths) * len(samples) // max(len(scans), 1) // 4)
        blocks = (
            [scans[row] for rows in samples[start : start + size] for row in rows]
            for start in range(0, len(samples) or 1, size)
        )
        return Measurements.joined([self._measure_block(block) for block in blocks])

    def judge(
        self,
        found: Measurements,
        level: float = DEFAULT_LEVEL,
        *,
        metadata: Metadata | None = None,
        criteria: Criteria = NO_CRITERIA,
        batches: Indices | None = None,
        is_confirmed: bool = False,
    ) -> Verdicts:
        """Add intervals and classes, and the flags that depend on the model, the batch or the lab's criteria.

        Every result that Loamlight gives passes through here. An analysed sample keeps its value, and gets no interval
        and no flag. `batches` numbers each sample's batch, if there are several. `is_confirmed` says that analyses of
        these very samples have measured their bias and error, which settles doubts about the batch.
        """
        if not 0 < level < 1:
            raise InputError(f"The level must lie between 0 and 1, such as 0.9; it is {level:g}.")
        estimated, novelty, notes = np.isfinite(found.values) & ~found.analysed, found.novelty, found.notes
        ceiling = self.ceiling(criteria)
        values = np.where(estimated, np.minimum(found.values, ceiling), found.values)
        half_widths, known = self.intervals.half_widths(values, novelty, level), np.zeros(len(values), bool)
        if half_widths is None:
            half_widths, notes = np.full(len(values), np.nan), (*notes, self.intervals.shortfall(level))
        elif (
            self.known_groups
            and not found.analysed.any()  # their intervals are sized already, by `spread`
            and (narrower := self.known_groups.intervals.half_widths(values, novelty, level)) is not None
        ):
            known = self.known_groups.hold(found.ids, metadata or {}, found.nearest)
            half_widths = np.where(known, narrower, half_widths)
        half_widths = np.where(estimated, half_widths * found.spread, np.nan)
        lower, upper = floored(values - half_widths, self.lowest), np.minimum(values + half_widths, ceiling)

        flags = {flag: raised & ~found.analysed for flag, raised in found.flags.items()}
        flags["weak_model"], flags["no_interval"] = estimated & self.is_weak, estimated & np.isnan(half_widths)
        if not is_confirmed:
            flags["unconfirmed"], flags["foreign_batch"] = estimated & self.is_unconfirmed, np.zeros_like(estimated)
            for batch in [estimated] if batches is None else (estimated & (batches == n) for n in np.unique(batches)):
                if advice := foreign_batch(found.strangeness[batch], self.thresholds):
                    flags["foreign_batch"][batch], notes = True, (*notes, advice)
        if criteria.tolerance:
            flags["beyond_tolerance"] = estimated & ~(half_widths <= criteria.tolerance)
        chances = None
        if classes := criteria.classes:
            sizes = self.intervals.sizes(values, novelty) * found.spread
            chances = class_chances(classes, self.intervals, values, sizes)
            if self.known_groups:
                chances[known] = class_chances(classes, self.known_groups.intervals, values[known], sizes[known])
            chances[found.analysed] = np.eye(len(classes.names))[class_numbers(classes, values[found.analysed])]
            flags["uncertain_class"] = estimated & doubtful_classes(
                classes, self.intervals, values, chances, self.thresholds
            )
        return Verdicts(found.ids, values, lower, upper, novelty, flags, known, notes, classes, chances)

    def ceiling(self, criteria: Criteria) -> float:
        """The most that a value can be. Reference values beyond it void it, as for water in per cent of dry mass."""
        return criteria.ceiling if criteria.ceiling and self.highest <= criteria.ceiling else np.inf

    def standardised(self, spectra: Spectra) -> Spectra:
        """The spectra on the model's grid, as the instrument that it was trained on would have scanned them."""
        spectra = spectra.on_grid(self.wavelengths, OWNER)
        return self.standardisation.apply(spectra) if self.standardisation else spectra

    def _unbounded(self, prepared: Spectra) -> tuple[Floats, tuple[str, ...]]:
        processed = self.recipe.apply(prepared)
        with config_context(assume_finite=True):  # an absurd scan is rejected alone, and does not fail its batch
            return self.offset + self.slope * self.regressor.predict(processed.values), processed.notes

    def _measure_block(self, scans: Sequence[Scan]) -> Measurements:
        each = on_one_grid(scans, self.wavelengths, OWNER)
        as_scanned = averaged(each)
        samples, spread = self.standardised(as_scanned), np.ones(len(as_scanned))
        flags: dict[Flag, Mask] = {}
        with np.errstate(all="ignore"):  # an absurd scan may overflow, and is then rejected
            familiarity = self.domain.assess(samples)
            if self.dryer:
                drying = self.dryer.dry(samples, self.domain)
                samples, spread, flags["moist"] = drying.spectra, self.dryer.spread(drying), drying.moist
                familiarity, flags["too_wet"] = self.dryer.reassess(drying, familiarity, self.domain)
            nearest = self.domain.nearest_known(samples) if self.known_groups else np.empty((len(samples), 0), np.intp)
            unbounded, notes = self._unbounded(samples)
            rejected = familiarity.foreign | ~np.isfinite(unbounded + familiarity.novelty)
            values, span = np.where(rejected, np.nan, floored(unbounded, self.lowest)), self.highest - self.lowest
            if self.standards:
                flags["beyond_standards"] = self.standards.exclude(self.domain.points_of(as_scanned), values)
        margin = self.thresholds.range_margin * span
        beyond = (values < self.lowest - margin) | (values > self.highest + margin)
        beyond |= unbounded < self.lowest - self.thresholds.wild_margin * span  # it must not hide behind its floor
        flags = {flag: raised & ~rejected for flag, raised in flags.items()} | {
            "not_this_material": rejected,
            "outside_calibration": familiarity.outside,
            "noisy_scan": familiarity.noisy,
            "beyond_range": beyond & ~rejected,
            "raised_to_zero": values > unbounded,
            **self._scan_faults(scans, each),
        }
        novelty, analysed = np.fmin(familiarity.novelty, 1e9), np.zeros(len(values), bool)
        return Measurements(
            samples.ids, values, novelty, familiarity.strangeness, nearest, flags, notes, spread, analysed
        )

    def _scan_faults(self, scans: Sequence[Scan], each: Spectra) -> dict[Flag, Mask]:
        """The flags that a sample's single scans raise, which its mean spectrum would hide."""
        grids = {id(scan.wavelengths): scan.wavelengths for scan in scans}
        is_coarse = {key: self._is_too_coarse(bands) for key, bands in grids.items()}
        faults: dict[Flag, list[bool]] = {
            "coarse_scan": [is_coarse[id(scan.wavelengths)] for scan in scans],
            "unseen_instrument": [
                bool(self.instruments and scan.instrument and scan.instrument not in self.instruments) for scan in scans
            ],
            "instrument_warning": [bool(scan.warnings) for scan in scans],
        }
        samples = rows_by(each.ids).values()
        found = {
            flag: np.array([any(raised[row] for row in rows) for rows in samples], bool)
            for flag, raised in faults.items()
        }
        disagree = [
            len(rows) > 1 and bool(agreement(each.values[rows], self.domain.region).disagreeing) for rows in samples
        ]
        return found | {"replicates_disagree": np.array(disagree, bool)}

    def _is_too_coarse(self, bands: Floats) -> bool:
        """Whether reading the probes at these bands moves their estimates too far."""
        within = np.count_nonzero((bands >= self.wavelengths[0]) & (bands <= self.wavelengths[-1]))
        if within >= len(self.wavelengths) - 1:
            return False
        probes = Spectra.of(self.wavelengths, self.probes)
        there, back = grid.Interpolation(self.wavelengths, bands), grid.Interpolation(bands, self.wavelengths)
        before, after = self.values(probes), self.values(probes.with_values(back(there(self.probes))))
        usual = self.intervals.usual_errors(before, np.ones(len(before)))
        return rmse(after / usual, before / usual) > self.thresholds.coarse_harm
