"""The Calibration: everything that a prediction needs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from loamlight.arrays import Floats, Mask, rows_by
from loamlight.calibration.trust.domain import Domain
from loamlight.calibration.trust.intervals import Intervals
from loamlight.calibration.trust.verdicts import Estimates, Verdicts
from loamlight.errors import InputError
from loamlight.regressors import Regressor
from loamlight.schemas.estimates import Flag
from loamlight.spectra import Recipe, Spectra
from loamlight.spectra.replicates import agreement, averaged
from loamlight.spectra.scan import Scan, as_scans, on_one_grid
from loamlight.spectra.standardisation import Standardisation

DEFAULT_LEVEL = 0.9
PROBES = 16
OWNER = "the model"


def floored(values: Floats, lowest_reference: float) -> Floats:
    """A property whose reference values are never negative is never predicted so."""
    return np.maximum(values, 0) if lowest_reference >= 0 else values


@dataclass(frozen=True, eq=False)
class Calibration:
    wavelengths: Floats
    recipe: Recipe
    regressor: Regressor
    intervals: Intervals
    domain: Domain
    lowest: float  # of the reference values
    highest: float
    is_weak: bool  # hardly better than the mean
    probes: Floats  # a few scans as the model expects them, (scans, wavelengths)
    instruments: Sequence[str] = ()
    range_margin: float = 0.05  # how far an estimate may lie beyond the reference values, as a share of their range
    offset: float = 0.0  # these two correct bias and slope
    slope: float = 1.0
    standardisation: Standardisation | None = None  # from a second instrument to the first

    def values(self, spectra: Spectra) -> Floats:
        """Bare estimates, one a row, with no check of the scans."""
        return floored(self._unbounded(self._prepared(spectra))[0], self.lowest)

    def predict(self, spectra: Spectra, level: float = DEFAULT_LEVEL) -> Estimates:
        """One estimate a sample. Rows with the same id are replicates."""
        return self.predict_scans(as_scans(spectra), level)

    def predict_scans(self, scans: Sequence[Scan], level: float = DEFAULT_LEVEL) -> Estimates:
        """As `predict`, heeding also what the files say about their instrument."""
        return self.judge(scans, level).dressed()

    def judge(self, scans: Sequence[Scan], level: float = DEFAULT_LEVEL) -> Verdicts:
        if not 0 < level < 1:
            raise InputError(f"The level must lie between 0 and 1, such as 0.9; it is {level:g}.")
        each = on_one_grid(scans, self.wavelengths, OWNER)
        samples = self._prepared(averaged(each))
        with np.errstate(all="ignore"):  # an absurd scan may overflow, and is then rejected
            familiarity = self.domain.assess(samples)
            unbounded, notes = self._unbounded(samples)
            rejected = familiarity.foreign | ~np.isfinite(unbounded + familiarity.novelty)
            values = np.where(rejected, np.nan, floored(unbounded, self.lowest))
            half_widths = self.intervals.half_widths(values, familiarity.novelty, level)
        flags: dict[Flag, Mask] = {
            "not_this_material": rejected,
            "outside_calibration": familiarity.outside,
            "noisy_scan": familiarity.noisy,
            "beyond_range": ~rejected & self._beyond_range(values, unbounded),
            "weak_model": ~rejected & self.is_weak,
            "raised_to_zero": values > unbounded,
            "no_interval": ~rejected & (half_widths is None),
            **self._scan_faults(scans, each),
        }
        if half_widths is None:
            notes += (self.intervals.shortfall(level),)
            half_widths = np.full(len(values), np.nan)
        lower, upper = floored(values - half_widths, self.lowest), values + half_widths
        return Verdicts(samples.ids, values, lower, upper, np.fmin(familiarity.novelty, 1e9), flags, notes)

    def _prepared(self, spectra: Spectra) -> Spectra:
        spectra = spectra.on_grid(self.wavelengths, OWNER)
        return self.standardisation.apply(spectra) if self.standardisation else spectra

    def _unbounded(self, prepared: Spectra) -> tuple[Floats, tuple[str, ...]]:
        processed = self.recipe.apply(prepared)
        return self.offset + self.slope * self.regressor.predict(processed.values), processed.notes

    def _beyond_range(self, values: Floats, unbounded: Floats) -> Mask:
        span = self.highest - self.lowest
        beyond = (values < self.lowest - self.range_margin * span) | (values > self.highest + self.range_margin * span)
        return beyond | (unbounded < self.lowest - span / 2)  # a wild estimate must not hide behind its floor

    def _scan_faults(self, scans: Sequence[Scan], each: Spectra) -> dict[Flag, Mask]:
        """What a sample's scans show, and its mean spectrum does not."""

        def disagree(rows: list[int]) -> bool:
            return len(rows) > 1 and bool(agreement(each.values[rows], self.domain.region).disagreeing)

        def is_unseen(scan: Scan) -> bool:
            return bool(self.instruments and scan.instrument) and scan.instrument not in self.instruments

        samples = rows_by(each.ids).values()
        return {
            "replicates_disagree": np.array([disagree(rows) for rows in samples], bool),
            "unseen_instrument": np.array([any(is_unseen(scans[row]) for row in rows) for rows in samples], bool),
            "instrument_warning": np.array([any(scans[row].warnings for row in rows) for rows in samples], bool),
        }
