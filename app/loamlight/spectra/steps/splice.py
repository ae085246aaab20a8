from typing import Literal

import numpy as np
from pydantic import Field

from loamlight.arrays import Floats
from loamlight.spectra.steps.base import BaseStep
from loamlight.spectra.value import Spectra

SLOPE_BANDS = 4  # on each side of a splice


class SpliceCorrection(BaseStep):
    """Remove the steps where detectors meet, by shifting the others to join the second (SWIR1 on an ASD)."""

    step: Literal["splice"] = "splice"
    at: tuple[float, ...] = Field((), max_length=8, description="nm; for scans whose files state no splices")

    def apply(self, spectra: Spectra) -> Spectra:
        rows_by_splices: dict[tuple[float, ...], list[int]] = {}
        for row, splices in enumerate(spectra.splices):
            rows_by_splices.setdefault(splices or self.at, []).append(row)
        values = spectra.values.copy()
        for splices, rows in rows_by_splices.items():
            for number, splice in enumerate(sorted(splices)):
                # The band at the splice belongs to the lower detector.
                first = int(np.searchsorted(spectra.wavelengths, splice, side="right"))
                if not any(run.start + SLOPE_BANDS <= first <= run.stop - SLOPE_BANDS for run in spectra.segments):
                    continue
                near = slice(first - SLOPE_BANDS, first + SLOPE_BANDS)
                jump = _jump(spectra.wavelengths[near], values[rows, near])
                if number == 0:
                    values[rows, :first] += jump
                else:
                    values[rows, first:] -= jump
        corrected = spectra.with_values(values)
        if () in rows_by_splices:
            return corrected.noting("Scans whose files state no splices were not splice-corrected; `at` names them.")
        return corrected


def _jump(wavelengths: Floats, values: Floats) -> Floats:
    """The step in the middle of these bands, beyond what the slope on either side explains. Shape (rows, 1)."""
    widths = np.diff(wavelengths)
    slopes = np.diff(values, axis=1) / widths
    middle = SLOPE_BANDS - 1
    usual = (slopes.sum(axis=1) - slopes[:, middle]) / (len(widths) - 1)
    return np.asarray((slopes[:, middle] - usual) * widths[middle])[:, None]
