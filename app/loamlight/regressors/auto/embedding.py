"""Embeddings: one region of one view, mapped to coordinates in which distance means unlike."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from loamlight.arrays import Floats
from loamlight.regressors.auto.views import VIEWS, SpectralView, viewer
from loamlight.spectra import Spectra
from loamlight.spectra.cleaning import cleaning

COMPONENTS = 32


@dataclass(frozen=True)
class Embedding:
    """A projection of one region of a view. The pool has a mean of 0 and a mean squared distance of 1 in it."""

    view: int
    region: slice  # of the coarse grid
    projection: Floats  # (coarse bands, components); zero outside the region
    offset: Floats  # (components,)

    def __call__(self, views: Floats) -> Floats:
        return views[self.view, :, self.region] @ self.projection[self.region] - self.offset

    @property
    def share(self) -> float:
        """How much of the range it sees."""
        return float(self.region.stop - self.region.start) / len(self.projection)


def embeddings(pool: Floats, components: int = COMPONENTS, *, whole_only: bool = False) -> Iterator[Embedding]:
    """Every region of every view of the pool, which is (views, rows, coarse bands). No labels are needed."""
    bands = pool.shape[2]
    for number, (view, values) in enumerate(zip(VIEWS, pool, strict=True)):
        mean, scale = values.mean(axis=0), values.std(axis=0)
        scale[scale <= 1e-6 * scale.max() + 1e-12] = np.inf  # a constant band counts for nothing
        standard = (values - mean) / scale
        correlation = standard.T @ standard / len(values)
        for region in [slice(0, bands)] if whole_only else _regions(view, bands):
            axes = _whitened_axes(correlation[region, region], view, len(values), components)
            projection = np.zeros((bands, components))
            projection[region, : axes.shape[1]] = axes / scale[region, None]
            yield Embedding(number, region, projection, mean @ projection)


def overall_coordinates(spectra: Spectra) -> Floats:
    """All views of raw reflectance side by side, for quick models that need no blend. Samples lie about 1 apart."""
    spectra = cleaning(spectra).apply(spectra)
    views = viewer(spectra.wavelengths)(spectra.values, is_reflectance=True)
    return np.hstack([embedding(views) / np.sqrt(len(views)) for embedding in embeddings(views, whole_only=True)])


def _regions(view: SpectralView, bands: int) -> Iterator[slice]:
    """Yield a view's regions. Neighbours overlap by half, so that no feature is only ever seen cut in two."""
    for parts in view.parts:
        edges = np.linspace(0, bands, 2 * parts + 1).round().astype(int).tolist()
        yield from (slice(start, end) for start, end in zip(edges, edges[2:], strict=False) if end > start)


def _whitened_axes(correlation: Floats, view: SpectralView, rows: int, components: int) -> Floats:
    """Principal axes with the leading ones damped: brightness and moisture would otherwise drown all else."""
    variances, axes = np.linalg.eigh(correlation)
    variances, axes = variances[::-1][:components], axes[:, ::-1][:, :components]
    if variances[0] <= 0:
        return np.zeros_like(axes)
    last = max(min(view.whitened, len(variances), rows - 2), 1)
    gains = np.maximum(variances, max(variances[last - 1], 1e-8 * variances[0])) ** (-view.whitening / 2)
    return np.asarray(axes * gains / np.sqrt(2 * variances @ gains**2))
