"""Views: the same spectra as absorbance, as slopes and so on, all on one coarse grid."""

import threading
from dataclasses import dataclass
from typing import Literal, Self, get_args

import numpy as np
from scipy import sparse

from loamlight.arrays import Floats
from loamlight.spectra import grid
from loamlight.spectra.region import region_of
from loamlight.spectra.units import AxisUnit, along

Signal = Literal["reflectance", "absorbance", "snv"]

FEWEST_STEPS, MOST_STEPS = 40, 256  # a very narrow or very wide range gets another step
DARKEST = 1e-3  # the logarithm of anything darker is mostly noise
_ONE_BUILDER = threading.Lock()


@dataclass(frozen=True)
class View:
    name: str
    quantity: Signal
    derivative: int
    smoothing: float  # the Gaussian window's standard deviation, in steps of the coarse grid
    whitening: float  # 0 leaves the principal components as they are, and 1 makes them equal
    whitened: int  # how many leading components; the later ones are noisy, and must not be amplified
    parts: tuple[int, ...]  # its regions: 1 is the whole range, 2 its halves and 4 its quarters


VIEWS = (
    View("absorbance", "absorbance", derivative=0, smoothing=0.4, whitening=0.75, whitened=15, parts=(1, 2, 4)),
    View("broad slope", "absorbance", derivative=1, smoothing=1.5, whitening=0.5, whitened=10, parts=(1, 2, 4)),
    View("fine slope", "absorbance", derivative=1, smoothing=0.6, whitening=0.5, whitened=5, parts=(1, 2, 4)),
    View("curvature", "absorbance", derivative=2, smoothing=2.5, whitening=0.25, whitened=5, parts=(1, 2)),
    View("reflectance", "reflectance", derivative=0, smoothing=1, whitening=0.5, whitened=8, parts=(1, 2)),
    View("reflectance slope", "reflectance", derivative=1, smoothing=0.6, whitening=0.5, whitened=10, parts=(1, 4)),
    View("snv", "snv", derivative=0, smoothing=0.4, whitening=0.6, whitened=20, parts=(1, 2)),
)


@dataclass(frozen=True)
class Viewing:
    """All that decides how spectra become views."""

    views: tuple[View, ...]
    step: float  # of the coarse grid
    unit: AxisUnit
    darkest: float

    @classmethod
    def of(cls, bands: Floats) -> Self:
        region = region_of(bands)
        span = float(np.ptp(along(bands, region.unit)))
        step = float(np.clip(region.view_step, span / MOST_STEPS, span / FEWEST_STEPS))
        return cls(VIEWS, max(step, grid.spacing(bands, region.unit)), region.unit, DARKEST)


class Viewer:
    """Turns spectra on one grid into every view. `wavelengths` are those of the coarse grid."""

    def __init__(self, bands: Floats, viewing: Viewing) -> None:
        self.viewing, self.step = viewing, viewing.step
        runs = [along(bands[run], viewing.unit) for run in grid.segments(bands)]
        coarse = [_every(self.step, run) for run in runs]
        self.wavelengths = along(np.concatenate(coarse), viewing.unit)

        # Averaging dense bands first leaves less noise for the logarithm, and less work for each view.
        fine = [_every(self.step / 2, run) if grid.spacing(run) < self.step / 2 else run for run in runs]
        self._thinning = _filter(runs, fine, self.step / 5) if sum(map(len, fine)) < len(bands) else None
        rows = [
            sparse.kron(
                [[float(view.quantity == quantity) for quantity in get_args(Signal)]],
                _filter(runs if self._thinning is None else fine, coarse, view.smoothing * self.step, view.derivative),
                format="csr",
            )
            for view in viewing.views
        ]
        self._filters = sparse.vstack(rows, format="csr")

    def steps_to(self, bands: Floats) -> Floats:
        """(coarse bands, bands): how many steps lie between them."""
        return (along(bands, self.viewing.unit) - along(self.wavelengths, self.viewing.unit)[:, None]) / self.step

    def __call__(self, X: Floats, is_reflectance: bool) -> Floats:
        """(rows, bands) -> (views, rows, coarse bands)."""
        reflectance = X.T if self._thinning is None else self._thinning @ X.T
        absorbance = -np.log(np.maximum(reflectance, self.viewing.darkest)) if is_reflectance else reflectance
        centred = reflectance - reflectance.mean(axis=0)
        snv = centred / (np.linalg.norm(centred, axis=0) + 1e-12)
        views: Floats = self._filters @ np.concatenate([reflectance, absorbance, snv])
        return views.reshape(len(self.viewing.views), len(self.wavelengths), len(X)).mT


def viewer(bands: Floats, viewing: Viewing | None = None) -> Viewer:
    """Folds and models on the same grid share one."""
    with _ONE_BUILDER:  # or every request that meets a new grid spends the time and memory
        return _shared_viewer(bands, viewing or Viewing.of(bands))


_shared_viewer = grid.per_grid(Viewer)


def looks_like_reflectance(X: Floats) -> bool:
    """A recipe may already have centred or differentiated the spectra, and then they have no logarithm."""
    return bool(np.mean(X > DARKEST) > 0.9)


def _every(step: float, run: Floats) -> Floats:
    return np.arange(run[0], run[-1] + 1e-6, step)


def _filter(runs: list[Floats], targets: list[Floats], width: float, derivative: int = 0) -> sparse.csr_array:
    """The matrix that smooths or differentiates each run of bands on its own, and reads it at its targets."""
    blocks = [sparse.csr_array(_local_fit(run, at, width, derivative)) for run, at in zip(runs, targets, strict=True)]
    return sparse.block_diag(blocks, format="csr")


def _local_fit(bands: Floats, targets: Floats, width: float, derivative: int) -> Floats:
    """(targets, bands) weights that give a derivative of a Gaussian-weighted polynomial, up to a factor."""
    spacing = np.interp(targets, bands, np.gradient(bands)) if len(bands) > 1 else np.zeros(1)
    offsets = (bands - targets[:, None]) / np.maximum(width, 0.7 * spacing)[:, None]
    roots = np.exp(-(offsets**2) / 4) * (np.abs(offsets) < 4)
    design = np.stack([roots * offsets**power for power in range(max(derivative, 1) + 1)], axis=2)
    return np.asarray(np.linalg.pinv(design)[:, derivative] * roots)
