"""Steps that choose or move bands."""

from abc import abstractmethod
from dataclasses import replace
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from loamlight.arrays import Floats, Mask
from loamlight.errors import InputError, TooLargeError
from loamlight.spectra import grid
from loamlight.spectra.steps.base import BaseStep
from loamlight.spectra.value import Spectra

MOST_RESAMPLED_BANDS = 20_000


class BandSelection(BaseStep):
    start: float = Field(0, ge=0, description="nm, inclusive")
    end: float = Field(100_000, ge=0, description="nm, inclusive")

    @model_validator(mode="after")
    def _ascends(self) -> Self:
        if self.start > self.end:
            raise ValueError(f"start ({self.start:g}) must not be above end ({self.end:g})")
        return self

    @abstractmethod
    def keeps(self, wavelengths: Floats) -> Mask: ...

    def apply(self, spectra: Spectra) -> Spectra:
        keep = self.keeps(spectra.wavelengths)
        if keep.sum() < 2:
            raise InputError(
                f"The step {self.step} ({self.start:g}-{self.end:g} nm) leaves fewer than two bands of spectra that"
                f" cover {grid.describe(spectra.wavelengths)}; change its range."
            )
        if keep.all():
            return spectra
        return replace(spectra, wavelengths=spectra.wavelengths[keep], values=spectra.values.compress(keep, axis=1))


class Trim(BandSelection):
    """Keep the bands that the data has from `start` to `end`."""

    step: Literal["trim"] = "trim"

    def keeps(self, wavelengths: Floats) -> Mask:
        return (wavelengths >= self.start) & (wavelengths <= self.end)


class MaskBands(BandSelection):
    """Drop the bands from `start` to `end`, leaving a gap."""

    step: Literal["mask"] = "mask"

    def keeps(self, wavelengths: Floats) -> Mask:
        return (wavelengths < self.start) | (wavelengths > self.end)

    def apply(self, spectra: Spectra) -> Spectra:
        # The cut is made even where no band is dropped: a model's grid already lacks its masked bands.
        return replace(super().apply(spectra), cuts=(*spectra.cuts, self.start))


class Resample(BaseStep):
    """Interpolate to even spacing, from the first band after each gap."""

    step: Literal["resample"] = "resample"
    spacing: float = Field(ge=0.01, le=1000, description="nm")

    def apply(self, spectra: Spectra) -> Spectra:
        wavelengths, cuts, interpolation = _resampling(spectra.wavelengths, spectra.cuts, self.spacing)
        return replace(spectra, wavelengths=wavelengths, values=interpolation(spectra.values), cuts=cuts)


@grid.per_grid
def _resampling(
    source: Floats, cuts: tuple[float, ...], spacing: float
) -> tuple[Floats, tuple[float, ...], grid.Interpolation]:
    runs = [source[run] for run in grid.segments(source, cuts)]
    counts = [int((run[-1] - run[0]) / spacing + 1e-9) + 1 for run in runs]
    if sum(counts) > MOST_RESAMPLED_BANDS:
        raise TooLargeError(
            f"Resampling to {spacing:g} nm gives {sum(counts)} bands, over the limit of {MOST_RESAMPLED_BANDS};"
            " use a wider spacing."
        )
    target = np.concatenate([run[0] + spacing * np.arange(count) for run, count in zip(runs, counts, strict=True)])
    target.flags.writeable = False
    return target, tuple(run[0] for run in runs[1:]), grid.Interpolation(source, target)


def evenly_spaced(spectra: Spectra) -> Spectra:
    """Filters and derivatives count in bands, so an uneven grid is resampled first."""
    if grid.is_even(spectra.wavelengths, spectra.cuts):
        return spectra
    spacing = max(float(f"{grid.spacing(spectra.wavelengths):.2g}"), 0.1)
    resampled = Resample(spacing=min(spacing, 1000)).apply(spectra)
    return resampled.noting(f"Unevenly spaced bands were resampled to {spacing:g} nm before filtering.")
