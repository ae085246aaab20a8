from typing import Literal

import numpy as np
from pydantic import Field

from loamlight.arrays import Floats, rows_by
from loamlight.spectra.steps.base import BaseStep, Constant
from loamlight.spectra.value import Spectra

MOST_SPLICES = 8


class SpliceCorrection(BaseStep):
    """Remove the steps where detectors meet, by moving the others to join the second (SWIR1 on an ASD)."""

    step: Literal["splice"] = "splice"
    at: tuple[float, ...] = Field((), max_length=MOST_SPLICES, description="nm; for scans whose files state no splices")
    mode: Literal["scale", "shift"] = Field("scale", description="a shift can make dark bands negative")
    slope_bands: Constant[int] = Field(4, ge=2, le=100)  # on each side of a splice
    most_gain: Constant[float] = Field(2, ge=1)  # a larger ratio comes from noise in dark bands, not from a detector

    def apply(self, spectra: Spectra) -> Spectra:
        rows_by_splices = rows_by([splices or self.at for splices in spectra.splices])
        values = spectra.values.copy()
        for splices, rows in rows_by_splices.items():
            for number, splice in enumerate(sorted(splices)):
                # The band at the splice belongs to the lower detector.
                first = int(np.searchsorted(spectra.wavelengths, splice, side="right"))
                if not any(
                    run.start + self.slope_bands <= first <= run.stop - self.slope_bands for run in spectra.segments
                ):
                    continue
                near = slice(first - self.slope_bands, first + self.slope_bands)
                jump = _jump(spectra.wavelengths[near], values[rows, near])
                moved, edge, change = (
                    (slice(first), first - 1, jump) if number == 0 else (slice(first, None), first, -jump)
                )
                if self.mode == "shift":
                    values[rows, moved] += change
                else:
                    values[rows, moved] *= _gain(values[rows, edge, None], change, self.most_gain)
        corrected = spectra.with_values(values)
        if () in rows_by_splices:
            return corrected.noting("Scans whose files state no splices were not splice-corrected; `at` names them.")
        return corrected


def _gain(level: Floats, change: Floats, most: float) -> Floats:
    ratio = np.divide(level + change, level, out=np.ones_like(level), where=level > 0)
    return np.asarray(np.clip(ratio, 1 / most, most))


def _jump(wavelengths: Floats, values: Floats) -> Floats:
    """The step in the middle of these bands, beyond what the slope on either side explains. Shape (rows, 1)."""
    widths = np.diff(wavelengths)
    slopes = np.diff(values, axis=1) / widths
    middle = len(widths) // 2
    usual = (slopes.sum(axis=1) - slopes[:, middle]) / (len(widths) - 1)
    return np.asarray((slopes[:, middle] - usual) * widths[middle])[:, None]
