"""Gaussian-process regression that averages over its length scale and noise instead of picking them.

See Rasmussen and Williams, Gaussian Processes for Machine Learning, for the marginal likelihood and leave-one-out
residuals (5.4) and for the subset of regressors (8.3.1).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import lapack
from scipy.special import softmax

from loamlight.arrays import Floats, Indices
from loamlight.regressors.folds import rows_of_groups, weighted_blocks

LENGTHS = np.array([2.0, 8.0])  # curved and nearly linear, where samples typically lie 1 apart
NOISES = np.logspace(-6, 0.5, 14)  # variance, as a share of the signal's
TEMPERATURE = 1.5  # the model is never quite true, so its likelihood is overconfident
JITTER = 1e-8
TWINNED = 1.5  # samples a group, from which settings are weighed by their error on other groups


@dataclass(frozen=True)
class Process:
    """The estimate at `points` is `bias + (kernels(points, centres, lengths) @ alpha).sum(axis=0)`."""

    centres: Floats  # (centres, coordinates)
    lengths: Floats
    alpha: Floats  # (lengths, centres, targets)
    bias: Floats  # (targets,)
    held_out: Floats  # (samples, targets): each sample's estimate without its own label or its group's


def kernels(points: Floats, centres: Floats, lengths: Floats = LENGTHS) -> Floats:
    """Matérn 3/2 at each length: (..., points, d) and (..., centres, d) -> (lengths, ..., points, centres)."""
    squared = (-2 * points) @ centres.mT
    squared += np.vecdot(points, points)[..., :, None]
    squared += np.vecdot(centres, centres)[..., None, :]
    exponent = np.multiply.outer(-np.sqrt(3) / lengths, np.sqrt(np.abs(squared, out=squared), out=squared))
    result = np.exp(exponent)
    result *= np.subtract(1, exponent, out=exponent)
    return np.asarray(result)


@dataclass(frozen=True)
class Modes:
    """The centred kernel of some points, decomposed. It serves any target."""

    centres: Floats
    lengths: Floats
    column_means: Floats
    variances: Floats  # (lengths, modes)
    modes: Floats  # (lengths, samples, modes)
    duals: Floats  # (lengths, centres, modes)

    @classmethod
    def of(cls, points: Floats, centres: Floats | None = None, lengths: Floats = LENGTHS) -> Self:
        """Given `centres`, the estimate rests on those alone, and time is linear."""
        grams = kernels(points, points if centres is None else centres, lengths)
        column_means = grams.mean(axis=1, keepdims=True)
        grams -= column_means  # centring stands in for an intercept with a flat prior
        if centres is None:
            return cls(points, lengths, column_means, *_exact_modes(grams))
        return cls(centres, lengths, column_means, *_approximate_modes(grams, kernels(centres, centres, lengths)))


def fit_process(kernel: Modes, targets: Floats, groups: Indices | None = None) -> Process:
    """Fit each column of `targets`."""
    count, means, variances, modes = len(targets), targets.mean(axis=0), kernel.variances, kernel.modes
    targets = targets - means

    # One decomposition serves every noise and target. The axes are (lengths, noises, modes or samples, targets).
    inverse = 1 / (variances[:, None] + NOISES[:, None])
    kept = variances[:, None] * inverse
    loadings = modes.mT @ targets
    misfit = np.maximum((targets**2).sum(axis=0) - kept @ loadings**2, 1e-300)
    log_likelihood = (np.log1p(-kept).sum(axis=2, keepdims=True) - (count - 1) * np.log(misfit)) / 2

    shrunk = kept.mT[..., None] * loadings[:, :, None]  # side by side, so that one product serves every noise
    fitted = (modes @ shrunk.reshape(*shrunk.shape[:2], -1)).reshape(len(modes), count, len(NOISES), -1)
    residuals = targets - fitted.swapaxes(1, 2)
    if groups is None:
        leverage = 1 / count + kept @ (modes**2).mT
        residuals /= np.maximum(1 - leverage, 1e-12)[..., None]
    else:
        residuals = np.stack(
            [_without_groups(*of_length, groups) for of_length in zip(residuals, modes, kept, strict=True)]
        )
        if (independent := len(np.unique(groups))) * TWINNED <= count:
            # The likelihood would reward a fit that only recognises each sample's twins.
            log_likelihood = -TEMPERATURE * independent / 2 * np.log((residuals**2).sum(axis=2) + 1e-300)
    belief = softmax(log_likelihood / TEMPERATURE, axis=(0, 1))
    held_out = targets - np.einsum("lnt,lnst->st", belief, residuals)
    alpha = kernel.duals @ (inverse.mT @ belief * loadings)
    bias = means - (kernel.column_means @ alpha).sum(axis=(0, 1))
    return Process(kernel.centres, kernel.lengths, alpha, bias, held_out + means)


def _without_groups(residuals: Floats, modes: Floats, kept: Floats, groups: Indices) -> Floats:
    """From a fit's residuals, (noises, samples, targets), to those of fits without each group: inv(I - H_gg) r_g."""
    result = np.empty_like(residuals)
    for rows in rows_of_groups(groups):
        hat = weighted_blocks(modes[rows], kept) + 1 / len(groups)
        result[:, rows] = np.linalg.solve((1 + 1e-12) * np.eye(rows.shape[1]) - hat, residuals[:, rows])
    return result


def _exact_modes(grams: Floats) -> tuple[Floats, Floats, Floats]:
    """The centred kernel's eigenvalues and eigenvectors, and duals such that grams @ duals = modes * variances."""
    variances, modes = np.linalg.eigh(grams - grams.mean(axis=2, keepdims=True))
    return np.maximum(variances, 0), modes, modes - modes.mean(axis=1, keepdims=True)


def _approximate_modes(grams: Floats, among_centres: Floats) -> tuple[Floats, Floats, Floats]:
    """As `_exact_modes`, for the Nyström approximation to the kernel."""
    # Solved among the centres, so that time is linear in the samples. SciPy's generalised `eigh` would do the same,
    # but holds the interpreter's lock, and so would stop the other folds.
    roots = np.linalg.cholesky(among_centres + JITTER * np.eye(among_centres.shape[-1]))
    whitening = np.stack([lapack.dtrtri(root.T)[0] for root in roots])
    features = grams @ whitening
    variances, axes = np.linalg.eigh(features.mT @ features)
    variances = np.maximum(variances, JITTER)
    norms = np.sqrt(variances)[:, None]
    return variances, features @ (axes / norms), whitening @ (axes * norms)
