"""Which samples to analyse next: those whose values would tell a Gaussian process most about the rest of the pool."""

import numpy as np

from loamlight.arrays import Floats, Indices
from loamlight.calibration.training.foreign import foreign_scans
from loamlight.regressors.auto.embedding import embeddings
from loamlight.regressors.auto.process import kernels
from loamlight.regressors.auto.views import viewer
from loamlight.regressors.folds import sampled_rows
from loamlight.spectra import Spectra
from loamlight.spectra.cleaning import cleaning

MOST_CANDIDATES = 2000  # a sample this large already holds every kind of soil that is worth an analysis
MOST_LABELED = 1000
LENGTH = np.array([2.0])
NOISE = 0.01  # variance, as a share of the signal's
MEAN_VARIANCE = 10  # the pool's mean value is unknown too


def suggest(unlabeled: Spectra, count: int, labeled: Spectra | None = None) -> Indices:
    """Choose the samples whose analysis would teach a calibration most.

    Foreign scans come last of all: the variance alone would put a few white panels first.

    Args:
        unlabeled: The candidates, as raw reflectance with one row a sample.
        count: How many to choose.
        labeled: Samples that are analysed already, on the same grid.

    Returns:
        Up to `count` row numbers of `unlabeled`, best first, so a shorter list is the start of a longer one.
    """
    if count < 1 or not len(unlabeled):
        return np.arange(0)
    shuffled = np.random.default_rng(0).permutation(len(unlabeled))
    candidates = np.sort(shuffled[:MOST_CANDIDATES])
    known = labeled[sampled_rows(len(labeled), MOST_LABELED)] if labeled else unlabeled[:0]
    is_foreign = foreign_scans(Spectra.stack([unlabeled[candidates], known]))
    foreign, known = is_foreign[: len(candidates)], known[~is_foreign[len(candidates) :]]
    if foreign.all():
        return shuffled[:count]
    candidates, last = candidates[~foreign], candidates[foreign]
    points = _coordinates(Spectra.stack([unlabeled[candidates], known]))
    covariance = _covariance_given(points[: len(candidates)], points[len(candidates) :])
    ranked = candidates[most_informative(covariance, min(count, len(candidates)))]
    return np.concatenate([ranked, shuffled[MOST_CANDIDATES:], last])[:count]


def most_informative(covariance: Floats, count: int) -> Indices:
    """Choose rows one by one, each time the one whose measurement most lowers the others' summed variance.

    Its own variance does not count, or every odd scan would be chosen for being unlike the rest.
    """
    order = np.empty(count, np.intp)
    factors = np.empty((count, len(covariance)))  # what is left of the covariance is covariance - factors' factors
    variances, squares = covariance.diagonal().copy(), np.vecdot(covariance, covariance)
    for step in range(count):
        benefit = (squares - variances**2) / (variances + NOISE)
        benefit[order[:step]] = -np.inf
        order[step] = row = benefit.argmax()
        earlier = factors[:step]
        factors[step] = factor = (covariance[row] - earlier[:, row] @ earlier) / np.sqrt(variances[row] + NOISE)
        squares += factor**2 * (factor @ factor) - 2 * factor * (covariance @ factor - earlier @ factor @ earlier)
        variances -= factor**2
    return order


def _coordinates(spectra: Spectra) -> Floats:
    """Place the spectra by `auto`'s views and, with as much weight, by the absorbance level that those play down."""
    spectra = cleaning(spectra).apply(spectra)
    views = viewer(spectra.wavelengths)(spectra.values, is_reflectance=True)
    shapes = np.hstack([embedding(views) for embedding in embeddings(views, whole_only=True)])
    levels = views[0] - views[0].mean(axis=0)  # uncentred, the distances between alike spectra drown in rounding
    return np.hstack([part / (np.sqrt(2 * part.var(axis=0).sum()) + 1e-9) for part in (shapes, levels)])


def _covariance_given(points: Floats, known: Floats) -> Floats:
    def prior(first: Floats, second: Floats) -> Floats:
        return np.asarray(kernels(first, second, LENGTH)[0] + MEAN_VARIANCE)

    across = prior(known, points)
    explained = across.T @ np.linalg.solve(prior(known, known) + NOISE * np.eye(len(known)), across)
    return np.asarray(prior(points, points) - explained)
