"""Wavelength grids: where they have gaps, what they cover, and interpolation between them."""

from collections.abc import Callable
from functools import lru_cache, wraps
from itertools import pairwise
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from loamlight.arrays import Floats
from loamlight.spectra.units import AxisUnit, along, in_unit

GAP_RATIO = 2.5  # a step this many times its neighbours' is a gap
NEIGHBOURS = 5
EVEN_TOLERANCE = 0.01  # of a step; headers are often rounded
EVEN_DRIFT = 0.1  # of a step; wavenumbers 1.93 apart are often written with one decimal
REMEMBERED_GRIDS = 32

P = ParamSpec("P")
T = TypeVar("T")


def per_grid(function: Callable[Concatenate[Floats, P], T]) -> Callable[Concatenate[Floats, P], T]:
    """Remember what depends on the wavelengths alone, since scan after scan comes on the same. Results are shared."""

    @lru_cache(REMEMBERED_GRIDS)
    def of_bytes(packed: bytes, /, *others: P.args, **named: P.kwargs) -> T:
        return function(np.frombuffer(packed), *others, **named)

    @wraps(function)
    def remembered(wavelengths: Floats, /, *others: Any, **named: Any) -> T:
        return of_bytes(np.asarray(wavelengths, float).tobytes(), *others, **named)

    return remembered


@per_grid
def segments(wavelengths: Floats, cuts: tuple[float, ...] = ()) -> list[slice]:
    """The runs of bands between gaps. A cut is a wavelength known to lie in a gap, however narrow."""
    steps = np.diff(wavelengths)
    starts = {0, len(wavelengths), *np.searchsorted(wavelengths, cuts).tolist()}
    if len(steps) > 1 and (wide := np.flatnonzero(steps > GAP_RATIO * steps.min())).size:
        # Spacing changes between detectors, so a step is judged against its coarser side.
        padded = np.pad(steps, NEIGHBOURS, constant_values=steps.min())
        before = wide[:, None] + np.arange(NEIGHBOURS)
        usual = np.maximum(np.median(padded[before], axis=1), np.median(padded[before + NEIGHBOURS + 1], axis=1))
        starts.update((wide[steps[wide] > GAP_RATIO * usual] + 1).tolist())
    return [slice(start, end) for start, end in pairwise(sorted(starts))]


def spacing(wavelengths: Floats, unit: AxisUnit = "nm") -> float:
    """The usual distance between bands."""
    return float(np.median(np.diff(along(wavelengths, unit)))) if len(wavelengths) > 1 else 1.0


@per_grid
def is_even(wavelengths: Floats, cuts: tuple[float, ...] = (), unit: AxisUnit = "nm") -> bool:
    """Within each run of bands."""
    runs = (np.diff(along(wavelengths[run], unit)) for run in segments(wavelengths, cuts))
    if unit == "cm-1":
        return all(
            len(steps) < 2 or np.ptp(np.cumsum(steps - steps.mean())) <= EVEN_DRIFT * steps.mean() for steps in runs
        )
    return all(len(steps) < 2 or np.ptp(steps) <= EVEN_TOLERANCE * steps.mean() for steps in runs)


def same(first: Floats, second: Floats) -> bool:
    return first is second or (first.shape == second.shape and bool(np.abs(first - second).max() < 1e-3))


def describe(wavelengths: Floats, unit: AxisUnit = "nm") -> str:
    """For example "400-1350, 1460-2450 nm", or "4000-600 cm-1"."""
    runs = [in_unit(wavelengths[run], unit) for run in segments(wavelengths)]
    return ", ".join(f"{run[0]:g}-{run[-1]:g}" for run in runs) + f" {unit}"


def nearest_covered(source: Floats, target: Floats) -> Floats:
    """Each target wavelength as the source can supply it, or NaN where it cannot.

    A band at most one step beyond the end of a run is read at that end, so that grids offset by part of a band match.
    """
    positions = np.full(len(target), np.nan)
    for run in (source[run] for run in segments(source)):
        below, above = (run[1] - run[0], run[-1] - run[-2]) if len(run) > 1 else (0.0, 0.0)
        inside = (target > run[0] - below + 1e-6) & (target < run[-1] + above - 1e-6) | (target == run[0])
        positions[inside] = np.clip(target[inside], run[0], run[-1])
    return positions


class Interpolation:
    """Linear, and exact where a target band is a source band."""

    def __init__(self, source: Floats, target: Floats) -> None:
        self._left = np.clip(np.searchsorted(source, target, side="right") - 1, 0, max(len(source) - 2, 0))
        self._share = None
        if len(source) > 1:
            share = np.clip((target - source[self._left]) / np.diff(source)[self._left], 0, 1)
            self._share = share if share.any() else None

    def __call__(self, values: Floats) -> Floats:
        """`values` is (rows, source bands)."""
        result = values.take(self._left, axis=1)
        if self._share is not None:
            result *= 1 - self._share
            result += values.take(self._left + 1, axis=1) * self._share
        return result
