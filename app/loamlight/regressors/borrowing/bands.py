"""The bands that a project and an archive share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from loamlight.arrays import Floats, Indices
from loamlight.regressors.auto.views import viewer
from loamlight.spectra import grid

FEWEST_BANDS = 20  # coarse ones; 200 nm of VIS-NIR


def shared_bands(archive: Floats, project: Floats) -> Floats:
    """The archive's coarse bands that the project covers, or none if too few. Both grids are those after cleaning."""
    coarse = viewer(archive).wavelengths
    shared = coarse[~np.isnan(grid.nearest_covered(project, coarse))]
    return shared if len(shared) >= FEWEST_BANDS else shared[:0]


@dataclass(frozen=True, eq=False)
class Averaging:
    """A sparse matrix from one grid to another, in arrays that a model file can hold."""

    weights: Floats
    sources: Indices
    starts: Indices  # of each target band's weights
    source_count: int

    def __call__(self, X: Floats) -> Floats:
        return np.asarray(self._matrix @ X.T).T

    @cached_property
    def _matrix(self) -> sparse.csr_array:
        shape = (len(self.starts) - 1, self.source_count)
        matrix = sparse.csr_array((self.weights, self.sources, self.starts), shape=shape)
        matrix.check_format()  # an imported file's indices could point anywhere
        return matrix


def averaging(source: Floats, bands: Floats) -> Averaging:
    """Map one grid onto another: finer bands are averaged, coarser ones interpolated and equal ones copied."""
    return _averaging(source, tuple(bands.tolist()))


@grid.per_grid
def _averaging(source: Floats, targets: tuple[float, ...]) -> Averaging:
    bands = np.array(targets)
    source_spacing = np.concatenate([_spacing(source[run]) for run in grid.segments(source)])
    band_spacing = np.concatenate([_spacing(bands[run]) for run in grid.segments(bands)])
    reach = np.maximum(band_spacing, np.interp(bands, source, source_spacing))
    distances = np.abs(bands[:, None] - source)
    weights = np.maximum(1 - distances / np.maximum(reach, 1e-9)[:, None], 0)
    weights[np.arange(len(bands)), distances.argmin(axis=1)] += 1e-12  # so that no band is left without a source
    matrix = sparse.csr_array(weights / weights.sum(axis=1, keepdims=True))
    return Averaging(matrix.data, matrix.indices.astype(np.intp), matrix.indptr.astype(np.intp), len(source))


def _spacing(run: Floats) -> Floats:
    """Within one run, since a gap must not widen it."""
    return np.asarray(np.gradient(run)) if len(run) > 1 else np.zeros(1)
