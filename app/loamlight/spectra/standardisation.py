"""Piecewise direct standardisation: make a second instrument's spectra look like the first's.

Each band's difference between the instruments is a ridge regression on the second instrument's nearby bands, so with
few standards it shrinks toward a plain offset.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from loamlight.arrays import Floats, Indices
from loamlight.spectra import Spectra, grid

WINDOW_NM = 20  # on each side
TAPS = 5  # bands used on each side
AS_GOOD = 1.1  # of penalties this near the least error, the largest is safest
PENALTIES = np.logspace(-7, 2, 10)  # times the window's total variance


@dataclass(frozen=True, eq=False)
class Standardisation:
    neighbours: Indices  # (bands, window)
    weights: Floats  # (bands, window)
    offsets: Floats

    @classmethod
    def fit(cls, first: Spectra, second: Spectra, estimate: Callable[[Spectra], Floats]) -> Self:
        """Row i of both is the same sample. The penalty is chosen by a model's leave-one-out `estimate`.

        The spectra's own error would choose one that imitates each band well, with a noise that a model amplifies.
        """
        neighbours = _neighbours(second)
        windows = second.values[:, neighbours].transpose(1, 0, 2)  # (bands, samples, window)
        differences = (first.values - second.values).T
        centres, mean_difference = windows.mean(axis=1), differences.mean(axis=1)
        left, singular, right = np.linalg.svd(windows - centres[:, None], full_matrices=False)
        centred = differences - mean_difference[:, None]
        projections = np.einsum("bsk,bs->bk", left, centred)
        variance = (singular**2).sum(axis=1, keepdims=True) + 1e-12

        wanted = estimate(first)

        def error(penalty: float) -> float:
            kept = singular**2 / (singular**2 + penalty * variance)
            residuals = centred - np.einsum("bsk,bk->bs", left, kept * projections)
            leverage = np.einsum("bsk,bk->bs", left**2, kept) + 1 / len(first)
            imitated = first.with_values(first.values - (residuals / np.maximum(1 - leverage, 1e-9)).T)
            return float(np.sqrt(np.mean((estimate(imitated) - wanted) ** 2)))

        errors = np.array([error(penalty) for penalty in PENALTIES])
        gains = singular / (singular**2 + PENALTIES[errors <= AS_GOOD * errors.min()].max() * variance)
        weights = np.einsum("bkw,bk->bw", right, gains * projections)
        return cls(neighbours, weights, mean_difference - np.vecdot(centres, weights))

    def apply(self, spectra: Spectra) -> Spectra:
        values = spectra.values + self.offsets
        for bands, weights in zip(self.neighbours.T, self.weights.T, strict=True):
            values += spectra.values.take(bands, axis=1) * weights
        return spectra.with_values(values)


def _neighbours(spectra: Spectra) -> Indices:
    """A window stops at a gap, repeating the last band before it."""
    stride = max(1, round(WINDOW_NM / TAPS / grid.spacing(spectra.wavelengths)))
    offsets = stride * np.arange(-TAPS, TAPS + 1)
    windows = [
        (np.arange(run.start, run.stop)[:, None] + offsets).clip(run.start, run.stop - 1) for run in spectra.segments
    ]
    return np.vstack(windows)
