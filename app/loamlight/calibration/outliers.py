"""Outlier screening by ROBPCA (Hubert, Rousseeuw and Vanden Branden, 2005)."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.stats import chi2, norm
from sklearn.covariance import MinCovDet

from loamlight.arrays import Floats, Indices, Mask
from loamlight.errors import InputError
from loamlight.regressors.folds import sampled_rows

CLEAN_SHARE = 0.75
DIRECTIONS = 250
CONFIDENCE = 0.975
FEWEST_SAMPLES = 10
MOST_COMPONENTS = 10
EXPLAINED = 0.99  # of the variance, when the number of components is left out
MOST_FITTED = 3_000  # rows that estimate the subspace; all are then measured against it
BLOCK_ROWS = 2048


@dataclass(frozen=True, eq=False)
class Screening:
    """Each row's two distances, (rows,), with their cut-offs."""

    components: int
    score_distance: Floats
    orthogonal_distance: Floats
    score_cutoff: float
    orthogonal_cutoff: float

    @property
    def outliers(self) -> Mask:
        """As in the carbon study, only samples beyond both cut-offs."""
        return (self.score_distance > self.score_cutoff) & (self.orthogonal_distance > self.orthogonal_cutoff)


def check(samples: int, bands: int, components: int | None) -> None:
    if samples < FEWEST_SAMPLES:
        raise InputError(f"Outlier screening needs at least {FEWEST_SAMPLES} samples; there are {samples}. Add scans.")
    if components and components > (most := min(samples // 3, bands - 1)):
        raise InputError(f"{samples} samples of {bands} bands support at most {most} components; ask for fewer.")


def robpca(X: Floats, components: int | None = None, seed: int = 0) -> Screening:
    """Measure how far each row lies within, and from, a robust principal subspace.

    Args:
        X: Spectra, raw or processed, (rows, bands).
        components: The subspace's dimension. By default, enough for 99% of the variance, from 2 to 10.
        seed: For the random directions along which outlyingness is measured.

    Returns:
        The score and orthogonal distances with their cut-offs. Its `outliers` marks the rows beyond both.

    Raises:
        InputError: There are fewer than 10 rows, or too few rows or bands for so many components.
    """
    check(len(X), X.shape[1], components)
    sample = X[sampled_rows(len(X), MOST_FITTED)]
    clean = int(CLEAN_SHARE * len(sample)) + 1

    least_outlying = sample[np.argsort(_outlyingness(sample, clean, seed), kind="stable")[:clean]]
    centre, loadings, shares = _principal_axes(least_outlying, components or min(MOST_COMPONENTS, len(sample) // 3))
    count = components or min(max(2, int(np.searchsorted(shares.cumsum(), EXPLAINED)) + 1), len(shares))
    if count > len(shares) or not count:
        raise InputError(f"Most of the spectra vary in only {len(shares)} directions; ask for fewer components.")

    distance = _orthogonal_distance(sample, centre, loadings[:count])
    centre, loadings, _ = _principal_axes(sample[distance <= _orthogonal_cutoff(distance, clean)], count)

    scatter = MinCovDet(support_fraction=CLEAN_SHARE, random_state=seed)
    deviations = ((sample - centre) @ loadings.T).std(axis=0)
    scatter.fit((sample - centre) @ loadings.T / deviations)
    distance = _orthogonal_distance(X, centre, loadings)
    return Screening(
        components=len(loadings),
        score_distance=np.sqrt(scatter.mahalanobis((X @ loadings.T - loadings @ centre) / deviations)),
        orthogonal_distance=distance,
        score_cutoff=float(np.sqrt(chi2.ppf(CONFIDENCE, len(loadings)))),
        orthogonal_cutoff=_orthogonal_cutoff(distance, int(CLEAN_SHARE * len(X)) + 1),
    )


def _outlyingness(X: Floats, clean: int, seed: int) -> Floats:
    """Each row's largest robust z-score along directions through random pairs of rows."""
    pairs: Indices = np.random.default_rng(seed).integers(len(X), size=(2, DIRECTIONS))
    worst = np.zeros(len(X))
    for projection in (X[pairs[0]] - X[pairs[1]]) @ (X - X.mean(axis=0)).T:
        location, scale = _robust_normal(projection, clean)
        if scale > 0:
            worst = np.maximum(worst, np.abs(projection - location) / scale)
    return worst


def _principal_axes(X: Floats, most: int) -> tuple[Floats, Floats, Floats]:
    """The centre, up to `most` axes as rows, and their shares of the variance, from the smaller Gram matrix."""
    centre = X.mean(axis=0)
    X = X - centre
    wide = len(X) < X.shape[1]
    gram = X @ X.T if wide else X.T @ X
    variances, vectors = eigh(gram, subset_by_index=(max(len(gram) - most, 0), len(gram) - 1))
    real = np.flatnonzero(variances > 1e-12 * variances[-1] + 1e-24)[::-1]
    axes = vectors[:, real].T @ X / np.sqrt(variances[real])[:, None] if wide else vectors[:, real].T
    return centre, axes, variances[real] / gram.trace()


def _orthogonal_distance(X: Floats, centre: Floats, loadings: Floats) -> Floats:
    blocks = (X[start : start + BLOCK_ROWS] - centre for start in range(0, len(X), BLOCK_ROWS))
    return np.concatenate([np.linalg.norm(rows - rows @ loadings.T @ loadings, axis=1) for rows in blocks])


def _orthogonal_cutoff(distance: Floats, clean: int) -> float:
    """Distance to the power 2/3 is close to normal."""
    location, scale = _robust_normal(distance ** (2 / 3), clean)
    return float((location + scale * norm.ppf(CONFIDENCE)) ** 1.5)


def _robust_normal(values: Floats, clean: int) -> tuple[float, float]:
    """The reweighted univariate MCD: mean and deviation of the values near the tightest run of `clean` of them."""
    ordered = np.sort(values)
    shifted = ordered - ordered[len(ordered) // 2]
    sums, squares = (np.append(0, np.cumsum(powers)) for powers in (shifted, shifted**2))
    start = int((squares[clean:] - squares[:-clean] - (sums[clean:] - sums[:-clean]) ** 2 / clean).argmin())
    deviations = np.abs(values - ordered[start : start + clean].mean())
    scale = np.partition(deviations, clean - 1)[clean - 1] / norm.ppf((1 + clean / len(values)) / 2)
    near = values[deviations <= scale * norm.ppf((1 + CONFIDENCE) / 2)]
    return float(near.mean()), float(near.std(ddof=1))
