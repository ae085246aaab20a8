"""A Gaussian process on a calibration's errors, over samples that lie close in their spectra or share a profile.

The formulas are those of Rasmussen and Williams, "Gaussian Processes for Machine Learning": 2.25 and 2.26 for the
posterior, and 5.12 for leaving one out. Errors are in units of their expected size, so their prior variance is 1.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist, pdist
from scipy.special import softmax

from loamlight.arrays import Floats, Indices
from loamlight.regressors.folds import sampled_rows

# The variance that is shared by all samples, by near spectra, along a trend, by a group, and by none.
USUAL = (0.05, 0.45, 0.10, 0.25, 0.15)
BIASED = (1.00, 0.18, 0.04, 0.10, 0.06)  # as from a drifted instrument, or another wet lab
SCATTERED = (0.05, 0.10, 0.02, 0.10, 0.73)  # the calibration knows these soils already
MOST_COMPARED = 500
MOST_ANALYSES = 1000  # that move the others; more add little, at a cubic cost


@dataclass(frozen=True)
class ErrorPrior:
    """What is assumed of a model's errors before any analysis. A model keeps the one that it was trained with."""

    hypotheses: Sequence[Sequence[float]] = (USUAL, BIASED, SCATTERED)
    chances: Sequence[float] = (0.8, 0.1, 0.1)
    analyses: float = 6  # the calibration's own error counts for this many in the errors' scale
    length: float = 0.5  # of the kernel, as a share of the median distance between two samples
    most_analyses: int = MOST_ANALYSES


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """How alike some samples are."""

    points: Floats  # (samples, coordinates), in units of the kernel's length
    directions: Floats  # from the samples' centre, of length 1
    groups: Indices | None

    @classmethod
    def of(cls, coordinates: Floats, groups: Indices | None = None, length: float = ErrorPrior.length) -> Self:
        centred = coordinates - coordinates.mean(axis=0)
        distances = pdist(centred[sampled_rows(len(centred), MOST_COMPARED)])
        length = length * np.median(distances[distances > 0]) if distances.any() else 1
        return cls(centred / length, centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-12), groups)

    def covariance(self, shares: Iterable[float], rows: Indices, columns: Indices) -> Floats:
        offset, near, trend, group, noise = shares
        distance = np.sqrt(3) * cdist(self.points[rows], self.points[columns])
        covariance = offset + near * (1 + distance) * np.exp(-distance)  # Matérn 3/2
        covariance += trend * self.directions[rows] @ self.directions[columns].T
        if self.groups is None:  # samples of one profile are still near in their spectra
            covariance += group * (1 + distance) * np.exp(-distance)
        else:
            covariance += group * (self.groups[rows, None] == self.groups[columns])
        return np.asarray(covariance + noise * (rows[:, None] == columns))

    def covariance_given(self, rows: Indices, analysed: Indices) -> Floats:
        """Return the covariance of the errors in `rows` once others are analysed. It needs no values."""
        across = self.covariance(USUAL, analysed, rows)
        explained = across.T @ np.linalg.solve(self.covariance(USUAL, analysed, analysed), across)
        return np.asarray(self.covariance(USUAL, rows, rows) - explained)


def kriged(samples: Neighbourhood, analysed: Indices, errors: Floats, prior: ErrorPrior) -> tuple[Floats, Floats]:
    """Each sample's expected error and its standard deviation, from the errors of the `analysed` rows.

    An analysed sample's own error takes no part in its expectation.
    """
    covariances = (samples.covariance(shares, analysed, analysed) for shares in prior.hypotheses)
    evidence = [_log_likelihood(covariance, errors, prior) for covariance in covariances]
    shares = softmax(np.log(prior.chances) + evidence) @ np.array(prior.hypotheses)
    inverse = np.linalg.inv(samples.covariance(shares, analysed, analysed))
    across, weights = samples.covariance(shares, np.arange(len(samples.points)), analysed), inverse @ errors
    expected, variances = across @ weights, shares.sum() - np.vecdot(across @ inverse, across)
    expected[analysed], variances[analysed] = errors - weights / inverse.diagonal(), 1 / inverse.diagonal()
    scale = (prior.analyses + errors @ weights) / (prior.analyses + len(errors))
    return expected, np.sqrt(scale * variances)


def _log_likelihood(covariance: Floats, errors: Floats, prior: ErrorPrior) -> float:
    """Return the errors' log likelihood under Student's t, since their scale is unknown."""
    misfit = errors @ np.linalg.solve(covariance, errors)
    degrees = prior.analyses + len(errors)
    return float(-np.linalg.slogdet(covariance).logabsdet / 2 - degrees / 2 * np.log(prior.analyses + misfit))
