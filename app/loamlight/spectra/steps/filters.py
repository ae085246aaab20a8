"""Smoothing and derivatives. Each restarts after a gap."""

from dataclasses import replace
from functools import lru_cache
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy import fft
from scipy.ndimage import correlate1d
from scipy.signal import savgol_filter

from loamlight.arrays import Floats
from loamlight.errors import InputError
from loamlight.spectra import grid
from loamlight.spectra.steps.bands import counting_unit, evenly_spaced
from loamlight.spectra.steps.base import BaseStep
from loamlight.spectra.units import AxisUnit, in_unit
from loamlight.spectra.value import Spectra

CACHED_ROWS = 16  # transforms of so few stay in the processor's cache


class Filter(BaseStep):
    """A step that counts in evenly spaced bands."""

    unit: AxisUnit | None = Field(
        None, description="in which bands are evenly spaced; by default the data's", exclude_if=lambda unit: not unit
    )

    def settled(self, spectra: Spectra) -> Self:
        return self.model_copy(update={"unit": self.unit or counting_unit(spectra)})


class SavitzkyGolay(Filter):
    """Savitzky-Golay smoothing, or its derivative per nm or cm-1."""

    step: Literal["savgol"] = "savgol"
    window: int = Field(9, ge=3, le=501, description="bands; odd")
    order: int = Field(2, ge=0, le=6, description="of the polynomial")
    derivative: int = Field(0, ge=0, le=4)

    @model_validator(mode="after")
    def _is_solvable(self) -> Self:
        if self.window % 2 == 0:
            raise ValueError(f"window must be odd; use {self.window - 1} or {self.window + 1}")
        if not self.derivative <= self.order < self.window:
            raise ValueError("order must be at least the derivative and less than the window")
        return self

    @property
    def keeps_reflectance(self) -> bool:
        return self.derivative == 0

    def apply(self, spectra: Spectra) -> Spectra:
        unit = self.unit or counting_unit(spectra)
        spectra = evenly_spaced(spectra, unit)
        weights, half = _window_weights(self.window, self.order, self.derivative), self.window // 2
        result = np.empty_like(spectra.values)
        for run in spectra.segments:
            wavelengths, values, out = spectra.wavelengths[run], spectra.values[:, run], result[:, run]
            if len(wavelengths) < self.window:
                raise InputError(
                    f"The Savitzky-Golay window of {self.window} bands is wider than the {len(wavelengths)} at"
                    f" {grid.describe(wavelengths, unit)}; use a smaller window or mask that range."
                )
            correlate1d(values, weights[half], axis=1, output=out)
            out[:, :half] = values[:, : self.window] @ weights[:half].T
            out[:, -half:] = values[:, -self.window :] @ weights[-half:].T
            if self.derivative:
                first, last = in_unit(wavelengths[[0, -1]], unit)
                out /= ((last - first) / (len(wavelengths) - 1)) ** self.derivative
        return spectra.with_values(result)


@lru_cache(maxsize=64)
def _window_weights(window: int, order: int, derivative: int) -> Floats:
    """Row i gives the fitted value at a window's band i. Deriving these takes longer than filtering one scan."""
    return np.asarray(savgol_filter(np.eye(window), window, order, deriv=derivative, axis=0))


class FractionalDerivative(Filter):
    """The Grünwald-Letnikov derivative with a step of one band and memory back to the first."""

    step: Literal["fractional_derivative"] = "fractional_derivative"
    order: float = Field(ge=0, le=4)
    drop: int = Field(0, ge=0, le=10_000, description="leading bands to drop, which hold a start-up transient")

    @property
    def keeps_reflectance(self) -> bool:
        return self.order == 0

    def apply(self, spectra: Spectra) -> Spectra:
        spectra = evenly_spaced(spectra, self.unit)
        runs = [run for run in spectra.segments if run.stop - run.start > self.drop]
        if not runs:
            raise InputError(f"Dropping {self.drop} bands after the fractional derivative leaves none; drop fewer.")
        return replace(
            spectra,
            wavelengths=np.concatenate([spectra.wavelengths[run][self.drop :] for run in runs]),
            values=np.hstack([self._differentiate(spectra.values[:, run])[:, self.drop :] for run in runs]),
        )

    def _differentiate(self, values: Floats) -> Floats:
        if self.order.is_integer():  # plain differences, which are exact
            return np.diff(values, int(self.order), prepend=np.zeros((len(values), int(self.order))))
        bands = values.shape[1]
        weights = np.cumprod(np.append(1.0, 1 - (self.order + 1) / np.arange(1, bands)))
        length, result = fft.next_fast_len(2 * bands - 1, real=True), np.empty_like(values)
        response = fft.rfft(weights, length)
        for start in range(0, len(values), CACHED_ROWS):
            rows = slice(start, start + CACHED_ROWS)
            result[rows] = fft.irfft(fft.rfft(values[rows], length) * response, length)[:, :bands]
        return result
