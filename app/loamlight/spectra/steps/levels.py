"""Steps that change a spectrum's level, scale or baseline."""

from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field
from scipy.optimize import isotonic_regression

from loamlight.arrays import Floats
from loamlight.errors import InputError
from loamlight.spectra.steps.base import BaseStep, Constant, StepUnit
from loamlight.spectra.units import along
from loamlight.spectra.value import Spectra

DARKEST = 1e-4  # reflectance below this is noise on any instrument


def _floored(spectra: Spectra, darkest: float, purpose: str) -> Spectra:
    if spectra.values.min(initial=1) >= darkest:
        return spectra
    floored = spectra.with_values(np.maximum(spectra.values, darkest))
    return floored.noting(f"Reflectance below {darkest:g} was raised to that for {purpose}; trim or mask dark bands.")


def _divided(values: Floats, scale: Floats) -> Floats:
    """A flat spectrum has no scale and becomes zeros."""
    return np.asarray(np.divide(values, scale, out=np.zeros_like(values), where=np.abs(scale) > 1e-12))


class Absorbance(BaseStep):
    """-log10 of reflectance."""

    step: Literal["absorbance"] = "absorbance"
    darkest: Constant[float] = Field(DARKEST, gt=0)
    keeps_reflectance: ClassVar[bool] = False

    def apply(self, spectra: Spectra) -> Spectra:
        spectra = _floored(spectra, self.darkest, "absorbance")
        return spectra.with_values(-np.log10(spectra.values))


class ContinuumRemoval(BaseStep):
    """Divide by the upper convex hull."""

    step: Literal["continuum_removal"] = "continuum_removal"
    unit: StepUnit = "nm"
    darkest: Constant[float] = Field(DARKEST, gt=0)

    def apply(self, spectra: Spectra) -> Spectra:
        spectra = _floored(spectra, self.darkest, "continuum removal")
        widths = np.diff(along(spectra.wavelengths, self.unit))
        hull = spectra.values.copy()
        for row in hull:
            # The hull's slopes are the decreasing sequence nearest to the spectrum's own.
            slopes = isotonic_regression(np.diff(row) / widths, weights=widths, increasing=False).x
            row[1:] = row[0] + np.cumsum(slopes * widths)
        return spectra.with_values(spectra.values / np.maximum(hull, spectra.values))


class StandardNormalVariate(BaseStep):
    """Give each spectrum a mean of 0 and a standard deviation of 1."""

    step: Literal["snv"] = "snv"
    keeps_reflectance: ClassVar[bool] = False

    def apply(self, spectra: Spectra) -> Spectra:
        centred = spectra.values - spectra.values.mean(axis=1, keepdims=True)
        deviation = np.linalg.norm(centred, axis=1, keepdims=True) / np.sqrt(max(centred.shape[1] - 1, 1))
        return spectra.with_values(_divided(centred, deviation))


class ScatterCorrection(BaseStep):
    """Multiplicative scatter correction: undo each spectrum's offset and gain against a reference."""

    step: Literal["msc"] = "msc"
    reference: tuple[float, ...] | None = Field(None, description="by default the mean calibration spectrum")

    @property
    def learns(self) -> bool:
        return not self.reference

    def fit(self, spectra: Spectra) -> Self:
        return self if self.reference else self.model_copy(update={"reference": tuple(spectra.values.mean(0).tolist())})

    def apply(self, spectra: Spectra) -> Spectra:
        reference = np.array(self.fit(spectra).reference)
        if len(reference) != len(spectra.wavelengths):
            raise InputError(
                f"The MSC reference has {len(reference)} bands and the spectra {len(spectra.wavelengths)};"
                " leave it out to use their mean."
            )
        shape = reference - reference.mean()
        centred = spectra.values - spectra.values.mean(axis=1, keepdims=True)
        gain = _divided(centred @ shape, shape @ shape)
        return spectra.with_values(_divided(centred, gain[:, None]) + reference.mean())


class Detrend(BaseStep):
    """Subtract each spectrum's least-squares polynomial in wavelength or wavenumber."""

    step: Literal["detrend"] = "detrend"
    order: int = Field(2, ge=0, le=6)
    unit: StepUnit = "nm"
    keeps_reflectance: ClassVar[bool] = False

    def apply(self, spectra: Spectra) -> Spectra:
        axis = along(spectra.wavelengths, self.unit)
        position = (axis - axis.mean()) / (np.ptp(axis) or 1)
        basis = np.linalg.qr(np.vander(position, self.order + 1)).Q
        return spectra.with_values(spectra.values - spectra.values @ basis @ basis.T)
