"""PLSR's cross-validated estimates for all folds and component counts at once. Each row of an array here is a fold.

A component's score is X X' r for the current residual r, made orthogonal to the earlier scores. That gives the same
model as NIPALS without deflating X, so all folds can share X X'. The intercept is a component too: a constant score,
which centres all later ones.
"""

import numpy as np

from loamlight.arrays import Floats, Indices, Mask

EXHAUSTED = 1e-13  # a score this small beside its scale is rounding error
FOLDS_AT_ONCE = 32
CACHED_VALUES = 2**18  # scores of the folds that advance together; they should stay in the processor's cache


def cross_validated_estimates(X: Floats, y: Floats, fold_of: Indices, components: int) -> Floats:
    """Each sample's estimate from the other folds, for 1 to `components` components. Shape (samples, components)."""
    X, folds = X - X.mean(axis=0), int(fold_of.max()) + 1
    if folds == len(y):
        eigenvalues, samples = np.linalg.eigh(X @ X.T)
        ones, target, together = samples.sum(axis=0), y @ samples, max(8, CACHED_VALUES // (len(y) * components))
        blocks = (samples[first : first + together] for first in range(0, len(y), together))
        return np.vstack([_without_each(block, eigenvalues, ones, target, components) for block in blocks])

    estimates = np.empty((len(y), components))
    for first in range(0, folds, FOLDS_AT_ONCE):
        held_out = fold_of == np.arange(first, min(first + FOLDS_AT_ONCE, folds))[:, None]
        estimates[held_out.nonzero()[1]] = _without_folds(X, y, ~held_out, components)
    return estimates


def _without_folds(X: Floats, y: Floats, trains: Mask, components: int) -> Floats:
    """Estimate the held-out samples of several folds. They receive scores like any other, but have no weight."""
    held_out, scale = (~trains).nonzero(), float(np.vdot(X, X))
    scores = np.empty((len(trains), components + 1, len(y)))
    scores[:, 0] = 1 / np.sqrt(trains.sum(axis=1, keepdims=True))
    residuals, steps = trains * y, np.empty((len(held_out[0]), components + 1))
    for count in range(components + 1):
        score = scores[:, count]
        if count:
            raw, earlier = residuals @ X @ X.T, scores[:, :count]
            score[:] = raw - np.vecmat(np.matvec(earlier, raw * trains), earlier)
            score *= _reciprocal_length(score * trains, residuals, scale)[:, None]
        contribution = np.vecdot(score, residuals)[:, None] * score
        steps[:, count] = contribution[held_out]
        residuals -= contribution * trains
    return steps.cumsum(axis=1)[:, 1:]


def _without_each(left_out: Floats, eigenvalues: Floats, ones: Floats, y: Floats, components: int) -> Floats:
    """Leave-one-out in the eigenvectors of X X', where multiplying by it is elementwise.

    A sample is then a unit vector, and leaving it out means keeping all scores orthogonal to that vector.
    """
    folds, others = len(left_out), np.sqrt(len(y) - 1)
    scores, left_out_scores = np.empty((folds, components + 2, len(y))), np.empty((folds, components + 2))
    scores[:, 0], left_out_scores[:, 0] = left_out, -1
    scores[:, 1], left_out_scores[:, 1] = (ones - left_out) / others, 1 / others
    loadings, scale = np.empty_like(left_out_scores), float(eigenvalues.sum())
    loadings[:, :2] = scores[:, :2] @ y
    residuals = y - np.vecmat(loadings[:, :2], scores[:, :2])
    for count in range(2, components + 2):
        score, earlier = residuals * eigenvalues, scores[:, :count]
        overlap = np.matvec(earlier, score)
        score -= np.vecmat(overlap, earlier)
        shrink = _reciprocal_length(score, residuals, scale)
        score *= shrink[:, None]
        scores[:, count], left_out_scores[:, count] = score, -shrink * np.vecdot(overlap, left_out_scores[:, :count])
        loadings[:, count] = np.vecdot(score, residuals)
        score *= loadings[:, count, None]
        residuals -= score
    return (loadings * left_out_scores)[:, 1:].cumsum(axis=1)[:, 1:]


def _reciprocal_length(scores: Floats, residuals: Floats, scale: float) -> Floats:
    """Return 1 over each score's length, or 0 where X has no more components."""
    squared = np.vecdot(scores, scores)
    real = squared > (EXHAUSTED * scale) ** 2 * np.vecdot(residuals, residuals)
    return np.asarray(real / np.sqrt(squared + ~real))
