"""The Calibration: everything that a prediction needs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from loamlight.arrays import Floats, Mask
from loamlight.calibration.domain import Domain
from loamlight.calibration.estimates import FLAGS, Estimate, Flag, status_of
from loamlight.calibration.intervals import Intervals, labels_needed
from loamlight.calibration.scans import agreement, averaged, on_one_grid, rows_by
from loamlight.calibration.standardisation import Standardisation
from loamlight.errors import InputError
from loamlight.regressors import Regressor
from loamlight.spectra import Recipe, Spectra
from loamlight.spectra.scan import Scan

DEFAULT_LEVEL = 0.9
RANGE_MARGIN = 0.05  # of the reference values' range
OWNER = "the model"


@dataclass(frozen=True)
class Estimates:
    estimates: list[Estimate]
    notes: list[str]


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
    instruments: Sequence[str] = ()
    offset: float = 0.0  # these two correct bias and slope
    slope: float = 1.0
    standardisation: Standardisation | None = None  # from a second instrument to the first

    def values(self, spectra: Spectra) -> Floats:
        """Bare estimates, one a row, with no check of the scans."""
        return floored(self._unbounded(self._prepared(spectra))[0], self.lowest)

    def predict(self, spectra: Spectra, level: float = DEFAULT_LEVEL) -> Estimates:
        """One estimate a sample. Rows with the same id are replicates."""
        return self._predict(spectra.on_grid(self.wavelengths, OWNER), level, {})

    def predict_scans(self, scans: Sequence[Scan], level: float = DEFAULT_LEVEL) -> Estimates:
        """As `predict`, heeding also what the files say about their instrument."""
        strange = [
            bool(self.instruments and scan.instrument) and scan.instrument not in self.instruments for scan in scans
        ]
        faults: dict[Flag, Mask] = {
            "unseen_instrument": np.array(strange),
            "instrument_warning": np.array([bool(scan.warnings) for scan in scans]),
        }
        return self._predict(on_one_grid(scans, self.wavelengths, OWNER), level, faults)

    def _prepared(self, spectra: Spectra) -> Spectra:
        spectra = spectra.on_grid(self.wavelengths, OWNER)
        return self.standardisation.apply(spectra) if self.standardisation else spectra

    def _unbounded(self, prepared: Spectra) -> tuple[Floats, tuple[str, ...]]:
        processed = self.recipe.apply(prepared)
        return self.offset + self.slope * self.regressor.predict(processed.values), processed.notes

    def _predict(self, scans: Spectra, level: float, scan_faults: dict[Flag, Mask]) -> Estimates:
        if not 0 < level < 1:
            raise InputError(f"The level must lie between 0 and 1, such as 0.9; it is {level:g}.")
        samples, replicates = self._prepared(averaged(scans)), list(rows_by(scans.ids).values())
        with np.errstate(all="ignore"):  # an absurd scan may overflow, and is then rejected
            familiarity = self.domain.assess(samples)
            unbounded, notes = self._unbounded(samples)
            values = floored(unbounded, self.lowest)
            half_widths = self.intervals.half_widths(values, familiarity.novelty, level)
        span = self.highest - self.lowest
        beyond = (values < self.lowest - RANGE_MARGIN * span) | (values > self.highest + RANGE_MARGIN * span)
        beyond |= unbounded < self.lowest - span / 2  # a wild estimate must not hide behind its floor
        foreign = familiarity.foreign | ~np.isfinite(unbounded + familiarity.novelty)
        raised: dict[Flag, Sequence[bool] | Mask] = {
            "not_this_material": foreign,
            "outside_calibration": familiarity.outside,
            "noisy_scan": familiarity.noisy,
            "beyond_range": ~foreign & beyond,
            "replicates_disagree": [
                len(rows) > 1 and bool(agreement(scans.values[rows]).disagreeing) for rows in replicates
            ],
            **{
                flag: [bool(faulty[rows].any()) for rows in replicates]
                for flag, faulty in scan_faults.items()
                if faulty.any()
            },
            "weak_model": ~foreign & self.is_weak,
            "raised_to_zero": ~foreign & (values > unbounded),
            "no_interval": ~foreign & (half_widths is None),
        }
        if half_widths is None:
            notes += (
                f"An interval at level {level:g} needs {labels_needed(level)} labeled samples, and the model has"
                f" {len(self.intervals.ratios)}. Ask for a lower level, or add reference values.",
            )
            half_widths = np.full(len(values), np.nan)
        numbers = np.column_stack([values, floored(values - half_widths, self.lowest), values + half_widths])
        numbers[foreign] = np.nan
        cells = np.where(np.isfinite(numbers), numbers, np.array(None)).tolist()
        novelties = np.fmin(familiarity.novelty, 1e9).tolist()

        estimates = []
        for row, (sample_id, (value, lower, upper)) in enumerate(zip(samples.ids, cells, strict=True)):
            flags = [flag for flag in FLAGS if flag in raised and raised[flag][row]]
            estimates.append(
                Estimate(
                    sample_id=sample_id,
                    status=status_of(flags),
                    value=value,
                    lower=lower,
                    upper=upper,
                    flags=flags,
                    novelty=novelties[row],
                )
            )
        return Estimates(estimates, list(dict.fromkeys(notes)))
