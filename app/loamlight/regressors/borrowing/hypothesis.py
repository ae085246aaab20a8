"""A hypothesis on how the project's values relate to an archive, as a Gaussian process on the labels."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from loamlight.arrays import Floats, Indices

FREEDOM = 4  # degrees of it in the prior on the amplitude; so few that the labels soon overrule that prior


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """The estimate is the prior mean plus `covariance to the labels @ alpha`."""

    alpha: Floats
    held_out: Floats  # each label's estimate without the labels of its group
    evidence: float  # log likelihood, up to a term that depends only on the number of labels


def fit_hypothesis(
    target: Floats, mean: Floats, covariance: Floats, groups: Indices, noises: Floats, amplitudes: Floats | float
) -> Hypothesis:
    """Averages over `noises`, and over the amplitude of both around `amplitudes` (which makes it Student's t)."""
    count = len(target)
    variances, modes = np.linalg.eigh(covariance)
    loadings = (target - mean) @ modes
    inverse = 1 / (np.maximum(variances, 0) + noises[:, None])  # (noises, modes)
    misfit = (FREEDOM + count) * np.log1p(inverse @ loadings**2 / amplitudes / FREEDOM)
    likelihood = (np.log(inverse).sum(axis=1) - count * np.log(amplitudes) - misfit) / 2
    belief, alphas = softmax(likelihood), (inverse * loadings) @ modes.T

    # A group's errors without its labels are its alphas, through the inverse of its block of the precision.
    within_groups = (modes * inverse[:, None]) @ modes.T * (groups[:, None] == groups)
    errors = np.linalg.solve(within_groups, alphas[..., None])[..., 0]
    return Hypothesis(belief @ alphas, target - belief @ errors, float(logsumexp(likelihood) - np.log(len(noises))))
