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
class SpectralView:
    name: str
    quantity: Signal
    derivative: int
    smoothing: float  # the Gaussian window's standard deviation, in steps of the coarse grid
    whitening: float  # 0 leaves the principal components as they are, and 1 makes them equal
    whitened: int  # how many leading components; the later ones are noisy, and must not be amplified
    parts: tuple[int, ...]  # its regions: 1 is the whole range, 2 its halves and 4 its quarters


VIEWS = (
    SpectralView("absorbance", "absorbance", derivative=0, smoothing=0.4, whitening=0.75, whitened=15, parts=(1, 2, 4)),
    SpectralView("broad slope", "absorbance", derivative=1, smoothing=1.5, whitening=0.5, whitened=10, parts=(1, 2, 4)),
    SpectralView("fine slope", "absorbance", derivative=1, smoothing=0.6, whitening=0.5, whitened=5, parts=(1, 2, 4)),
    SpectralView("curvature", "absorbance", derivative=2, smoothing=2.5, whitening=0.25, whitened=5, parts=(1, 2)),
    SpectralView("reflectance", "reflectance", derivative=0, smoothing=1, whitening=0.5, whitened=8, parts=(1, 2)),
    SpectralView(
        "reflectance slope", "reflectance", derivative=1, smoothing=0.6, whitening=0.5, whitened=10, parts=(1, 4)
    ),
    SpectralView("snv", "snv", derivative=0, smoothing=0.4, whitening=0.6, whitened=20, parts=(1, 2)),
)


@dataclass(frozen=True)
class Viewing:
    """All that decides how spectra become views."""

    views: tuple[SpectralView, ...]
    step: float  # of the coarse grid
    unit: AxisUnit
    darkest: float
    thinned_step: float = 0.5  # dense bands are first averaged onto a grid of this many steps
    thinning_width: float = 0.2  # by a window whose standard deviation is this many steps
    narrowest: float = 0.7  # a window's standard deviation is at least this many bands
    reach: float = 4  # a window ends after this many standard deviations
    flattest: float = 1e-12  # added to the spread by which SNV divides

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
        thinned = viewing.thinned_step * self.step
        fine = [_every(thinned, run) if grid.spacing(run) < thinned else run for run in runs]
        self._thinning = self._filter(runs, fine, viewing.thinning_width) if sum(map(len, fine)) < len(bands) else None
        rows = [
            sparse.kron(
                [[float(view.quantity == quantity) for quantity in get_args(Signal)]],
                self._filter(runs if self._thinning is None else fine, coarse, view.smoothing, view.derivative),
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
        snv = centred / (np.linalg.norm(centred, axis=0) + self.viewing.flattest)
        views: Floats = self._filters @ np.concatenate([reflectance, absorbance, snv])
        return views.reshape(len(self.viewing.views), len(self.wavelengths), len(X)).mT

    def _filter(self, runs: list[Floats], targets: list[Floats], steps: float, derivative: int = 0) -> sparse.csr_array:
        """The matrix that smooths or differentiates each run of bands on its own, and reads it at its targets."""
        blocks = [
            self._local_fit(run, at, steps * self.step, derivative) for run, at in zip(runs, targets, strict=True)
        ]
        return sparse.block_diag(blocks, format="csr")

    def _local_fit(self, bands: Floats, targets: Floats, width: float, derivative: int) -> sparse.csr_array:
        """(targets, bands) weights that give a derivative of a Gaussian-weighted polynomial, up to a factor."""
        spacing = np.interp(targets, bands, np.gradient(bands)) if len(bands) > 1 else np.zeros(1)
        offsets = (bands - targets[:, None]) / np.maximum(width, self.viewing.narrowest * spacing)[:, None]
        roots = np.exp(-(offsets**2) / 4) * (np.abs(offsets) < self.viewing.reach)
        design = np.stack([roots * offsets**power for power in range(max(derivative, 1) + 1)], axis=2)
        return sparse.csr_array(np.linalg.pinv(design)[:, derivative] * roots)


def viewer(bands: Floats, viewing: Viewing | None = None) -> Viewer:
    """Return the `Viewer` of a grid. Folds and models on the same grid share one."""
    with _ONE_BUILDER:  # or every request that meets a new grid spends the time and memory
        return _shared_viewer(bands, viewing or Viewing.of(bands))


_shared_viewer = grid.per_grid(Viewer)


def looks_like_reflectance(X: Floats) -> bool:
    """Whether nearly all values are positive.

    A recipe may already have centred or differentiated the spectra, and then they have no logarithm.
    """
    return bool(np.mean(X > DARKEST) > 0.9)


def _every(step: float, run: Floats) -> Floats:
    return np.arange(run[0], run[-1] + 1e-6, step)
