"""Steps that choose or move bands."""

from abc import abstractmethod
from dataclasses import replace
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from loamlight.arrays import Floats, Mask
from loamlight.errors import InputError, TooLargeError
from loamlight.spectra import grid
from loamlight.spectra.region import coverage, region_of
from loamlight.spectra.steps.base import BaseStep, StepUnit
from loamlight.spectra.units import NM_PER_CM, AxisUnit, along, in_unit
from loamlight.spectra.value import Spectra

MOST_RESAMPLED_BANDS = 20_000


class BandSelection(BaseStep):
    start: float = Field(0, ge=0, description="inclusive")
    end: float = Field(100_000, ge=0, description="inclusive")
    unit: StepUnit = "nm"

    @model_validator(mode="after")
    def _ascends(self) -> Self:
        if self.unit == "nm" and self.start > self.end:  # wavenumbers are written either way round
            raise ValueError(f"start ({self.start:g}) must not be above end ({self.end:g})")
        return self

    @abstractmethod
    def keeps(self, wavelengths: Floats) -> Mask: ...

    def _holds(self, wavelengths: Floats) -> Mask:
        positions = in_unit(wavelengths, self.unit)
        return (positions >= min(self.start, self.end)) & (positions <= max(self.start, self.end))

    def apply(self, spectra: Spectra) -> Spectra:
        keep = self.keeps(spectra.wavelengths)
        if keep.sum() < 2:
            raise InputError(
                f"The step {self.step} ({self.start:g}-{self.end:g} {self.unit}) leaves fewer than two bands of spectra"
                f" that cover {coverage(spectra.wavelengths)}; change its range or its `unit`."
            )
        if keep.all():
            return spectra
        return replace(spectra, wavelengths=spectra.wavelengths[keep], values=spectra.values.compress(keep, axis=1))


class Trim(BandSelection):
    """Keep the bands that the data has from `start` to `end`."""

    step: Literal["trim"] = "trim"

    def keeps(self, wavelengths: Floats) -> Mask:
        return self._holds(wavelengths)


class MaskBands(BandSelection):
    """Drop the bands from `start` to `end`, leaving a gap."""

    step: Literal["mask"] = "mask"

    def keeps(self, wavelengths: Floats) -> Mask:
        return ~self._holds(wavelengths)

    def apply(self, spectra: Spectra) -> Spectra:
        # The cut is made even where no band is dropped: a model's grid already lacks its masked bands.
        cut = self.start if self.unit == "nm" else NM_PER_CM / max(self.start, self.end, 1)
        return replace(super().apply(spectra), cuts=(*spectra.cuts, cut))


class Resample(BaseStep):
    """Interpolate to even spacing, from the first band after each gap."""

    step: Literal["resample"] = "resample"
    spacing: float = Field(ge=0.01, le=1000)
    unit: StepUnit = "nm"

    def apply(self, spectra: Spectra) -> Spectra:
        wavelengths, cuts, interpolation = _resampling(spectra.wavelengths, spectra.cuts, self.spacing, self.unit)
        return replace(spectra, wavelengths=wavelengths, values=interpolation(spectra.values), cuts=cuts)


@grid.per_grid
def _resampling(
    source: Floats, cuts: tuple[float, ...], spacing: float, unit: AxisUnit
) -> tuple[Floats, tuple[float, ...], grid.Interpolation]:
    runs = [along(source[run], unit) for run in grid.segments(source, cuts)]
    counts = [int((run[-1] - run[0]) / spacing + 1e-9) + 1 for run in runs]
    if sum(counts) > MOST_RESAMPLED_BANDS:
        raise TooLargeError(
            f"Resampling to {spacing:g} {unit} gives {sum(counts)} bands, over the limit of {MOST_RESAMPLED_BANDS};"
            " use a wider spacing."
        )
    target = np.concatenate([run[0] + spacing * np.arange(count) for run, count in zip(runs, counts, strict=True)])
    wavelengths = along(target, unit)
    wavelengths.flags.writeable = False
    return wavelengths, tuple(wavelengths[np.cumsum(counts)[:-1]]), grid.Interpolation(along(source, unit), target)


def counting_unit(spectra: Spectra) -> AxisUnit:
    """The unit in which filters count bands: that of the spectra's region, unless they were resampled in nm."""
    return "nm" if grid.is_even(spectra.wavelengths, spectra.cuts) else region_of(spectra.wavelengths).unit


def evenly_spaced(spectra: Spectra, unit: AxisUnit | None = None) -> Spectra:
    """Resample an uneven grid, since filters and derivatives count in bands."""
    unit = unit or counting_unit(spectra)
    if grid.is_even(spectra.wavelengths, spectra.cuts, unit):
        return spectra
    if unit == "nm":
        spacing = max(float(f"{grid.spacing(spectra.wavelengths):.2g}"), 0.1)
    else:  # the mean step, which adds no bands however unlike the steps are
        steps = np.concatenate([np.diff(along(spectra.wavelengths[run], unit)) for run in spectra.segments])
        spacing = max(float(np.ceil(100 * steps.mean())) / 100, 0.1)
    resampled = Resample(spacing=min(spacing, 1000), unit=unit).apply(spectra)
    return resampled.noting(f"Unevenly spaced bands were resampled to {spacing:g} {unit} before filtering.")
