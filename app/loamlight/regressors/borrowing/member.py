"""One Gaussian process on an archive. It rests on a sample of the spectra, so its size has a limit."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_solve, cholesky, lapack
from scipy.spatial.distance import cdist
from sklearn.utils import gen_batches

from loamlight.arrays import Floats, Indices
from loamlight.regressors.auto.process import kernels

Halves = NDArray[np.float16]  # centres may lie anywhere, so rounding them before the fit loses nothing

LENGTH = 2.0
GROUP_NOISE = 0.5  # what a group's samples share, as a multiple of each one's own noise
PILOT_ROWS, PILOT_CENTRES = 3000, 1000
LEAST_STRETCH = 0.1  # of the mean, so that no direction is lost
BLOCK_ROWS = 2000
JITTER = 1e-6
FARTHEST = 1e4  # of a stored coordinate, where samples typically lie 1 apart


class MemberDesign(NamedTuple):
    view: int  # in VIEWS
    components: int
    whitening: float
    whitened: int
    noise: float  # variance, as a share of the signal's
    centres: int


@dataclass(frozen=True, eq=False)
class ArchiveMember:
    """Its estimate is `kernel(points, centres) @ alpha`, where `points = views[view] @ projection - offset`."""

    view: int
    projection: Floats  # (bands, components)
    offset: Floats
    centres: Halves
    alpha: Floats
    explained: Floats  # (centres, centres): with k the kernel to the centres, the archive took k @ this @ k.T away

    def points(self, views: Floats) -> Floats:
        return np.asarray(views[self.view] @ self.projection - self.offset)

    def estimates(self, views: Floats) -> Floats:
        return kernel(self.points(views), self.centres) @ self.alpha


def kernel(points: Floats, centres: Floats | Halves, length: float = LENGTH) -> Floats:
    return np.asarray(kernels(points, np.asarray(centres, float), np.array([length]))[0])


def halved(points: Floats) -> Halves:
    return points.clip(-FARTHEST, FARTHEST).astype(np.float16)


def fit_member(
    design: MemberDesign, values: Floats, target: Floats, groups: Indices, seed: int, *, uncertainty: bool = False
) -> ArchiveMember:
    """`values` are the design's view of the archive, in order of `groups`; `target` is standardised."""
    random, mean = np.random.default_rng(seed), values.mean(axis=0)
    centred = values - mean
    projection = _whitening(centred, design)

    # A pilot fit shows in which directions the property changes, and the member stretches those.
    rows = np.sort(random.permutation(len(target))[:PILOT_ROWS])
    points = centred[rows] @ projection
    centres = random.permutation(points)[: min(PILOT_CENTRES, design.centres)]
    alpha, _ = _solve(points, centres, target[rows], groups[rows], design.noise, uncertainty=False)
    projection = projection @ _stretching(points, centres, alpha)
    projection /= np.sqrt(2 * (centred[rows] @ projection).var(axis=0).sum()) or 1

    points = centred @ projection
    kept = halved(points[random.permutation(len(points))[: design.centres]])
    alpha, explained = _solve(points, kept.astype(float), target, groups, design.noise, uncertainty)
    return ArchiveMember(design.view, projection, mean @ projection, kept, alpha, explained)


def _whitening(centred: Floats, design: MemberDesign) -> Floats:
    """Return a whitening projection like that of `auto`'s embeddings, with an archive's many components."""
    scale = centred.std(axis=0)
    scale[scale <= 1e-6 * scale.max() + 1e-12] = np.inf
    variances, axes = np.linalg.eigh(centred.T @ centred / np.outer(scale, scale) / len(centred))
    variances, axes = np.maximum(variances[::-1][: design.components], 1e-12), axes[:, ::-1][:, : design.components]
    last = max(min(design.whitened, centred.shape[1] // 3, len(centred) // 8, len(variances)), 1)
    gains = np.maximum(variances, variances[last - 1]) ** (-design.whitening / 2)
    return np.asarray(axes * gains / np.sqrt(2 * variances @ gains**2) / scale[:, None])


def _stretching(points: Floats, centres: Floats, alpha: Floats) -> Floats:
    """The root of the mean outer product of the estimate's gradients."""
    pulls = np.exp(-np.sqrt(3) / LENGTH * cdist(points, centres)) * alpha
    gradients = pulls @ centres - pulls.sum(axis=1, keepdims=True) * points
    squares, axes = np.linalg.eigh(gradients.T @ gradients)
    return np.asarray(axes * np.sqrt(np.maximum(squares, 0) / (squares.mean() or 1) + LEAST_STRETCH))


def _solve(
    points: Floats, centres: Floats, target: Floats, groups: Indices, noise: float, uncertainty: bool
) -> tuple[Floats, Floats]:
    """The projected process (Rasmussen and Williams, 8.3.4), summed over blocks so that memory has a limit."""
    prior = kernel(centres, centres) + JITTER * np.eye(len(centres))
    precision, pull = prior.copy(), np.zeros(len(centres))
    for rows in gen_batches(len(points), BLOCK_ROWS):
        block = _decorrelated(np.column_stack([kernel(points[rows], centres), target[rows]]), groups[rows])
        products = block.T @ block / noise
        precision += products[:-1, :-1]
        pull += products[:-1, -1]
    root = cholesky(precision, lower=True, check_finite=False)
    explained = _inverse(cholesky(prior, lower=True)) - _inverse(root) if uncertainty else np.empty((0, 0))
    return cho_solve((root, True), pull), explained


def _decorrelated(block: Floats, groups: Indices) -> Floats:
    """Take from each row the part of its group's mean that makes their noise independent."""
    _, starts, sizes = np.unique(groups, return_index=True, return_counts=True)
    shares = (1 - 1 / np.sqrt(1 + GROUP_NOISE * sizes)) / sizes
    return np.asarray(block - np.repeat(np.add.reduceat(block, starts) * shares[:, None], sizes, axis=0))


def _inverse(root: Floats) -> Floats:
    lower = lapack.dpotri(root, lower=True)[0]
    return np.asarray(lower + np.tril(lower, -1).T)
