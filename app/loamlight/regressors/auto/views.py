"""Views: the same spectra as absorbance, as slopes and so on, all on one coarse grid."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, get_args

import numpy as np
from scipy import sparse

from loamlight.arrays import Floats
from loamlight.spectra import grid

Quantity = Literal["reflectance", "absorbance", "snv"]

STEP_NM = 10.0
FEWEST_STEPS, MOST_STEPS = 40, 256  # a very narrow or very wide range gets another step
DARKEST = 1e-3  # the logarithm of anything darker is mostly noise


@dataclass(frozen=True)
class View:
    name: str
    quantity: Quantity
    derivative: int
    smoothing: float  # the Gaussian window's standard deviation, in steps of the coarse grid
    whitening: float  # 0 leaves the principal components as they are, and 1 makes them equal
    whitened: int  # how many leading components; the later ones are noisy, and must not be amplified


# Model files refer to these by position.
VIEWS = (
    View("absorbance", "absorbance", 0, 0.4, 0.75, 15),
    View("broad absorbance slope", "absorbance", 1, 1.5, 0.5, 10),
    View("fine absorbance slope", "absorbance", 1, 0.6, 0.5, 5),
    View("reflectance slope", "reflectance", 1, 0.6, 0.5, 10),
    View("snv", "snv", 0, 0.4, 0.6, 20),
)


class Viewer:
    """Turns spectra on one grid into every view. `wavelengths` are those of the coarse grid."""

    def __init__(self, bands: Floats) -> None:
        span = float(np.ptp(bands))
        self.step = max(float(np.clip(STEP_NM, span / MOST_STEPS, span / FEWEST_STEPS)), grid.spacing(bands))
        runs = [bands[run] for run in grid.segments(bands)]
        coarse = [np.arange(run[0], run[-1] + 1e-6, self.step) for run in runs]
        self.wavelengths = np.concatenate(coarse)

        def filters(view: View) -> sparse.csr_array:
            width = view.smoothing * self.step
            blocks = [_local_fit(run, at, width, view.derivative) for run, at in zip(runs, coarse, strict=True)]
            return sparse.kron([[view.quantity == name for name in get_args(Quantity)]], sparse.block_diag(blocks))

        self._filters = sparse.csr_array(sparse.vstack([filters(view) for view in VIEWS]))
        self._filters.eliminate_zeros()

    def __call__(self, X: Floats, is_reflectance: bool) -> Floats:
        """(rows, bands) -> (views, rows, coarse bands)."""
        absorbance = -np.log(np.maximum(X, DARKEST)) if is_reflectance else X
        centred = X - X.mean(axis=1, keepdims=True)
        snv = centred / (np.sqrt(np.vecdot(centred, centred))[:, None] + 1e-12)
        views: Floats = self._filters @ np.vstack([X.T, absorbance.T, snv.T])
        return np.ascontiguousarray(views.reshape(len(VIEWS), len(self.wavelengths), len(X)).mT)


def viewer(bands: Floats) -> Viewer:
    """Folds and models on the same grid share one."""
    return _shared_viewer(np.asarray(bands, float).tobytes())


@lru_cache(maxsize=32)
def _shared_viewer(bands: bytes) -> Viewer:
    return Viewer(np.frombuffer(bands))


def looks_like_reflectance(X: Floats) -> bool:
    """A recipe may already have centred or differentiated the spectra, and then they have no logarithm."""
    return bool(np.mean(X > DARKEST) > 0.9)


def _local_fit(bands: Floats, targets: Floats, width: float, derivative: int) -> Floats:
    """(targets, bands) weights for the level or slope of a Gaussian-weighted line. Any spacing will do."""
    spacing = np.interp(targets, bands, np.gradient(bands)) if len(bands) > 1 else np.zeros(1)
    offsets = (bands - targets[:, None]) / np.maximum(width, 0.7 * spacing)[:, None]
    roots = np.exp(-(offsets**2) / 4) * (np.abs(offsets) < 4)
    design = np.stack([roots, roots * offsets], axis=2)
    return np.asarray(np.linalg.pinv(design)[:, derivative] * roots)
