"""Which samples to analyse so that the others' intervals narrow most, and by how much they would."""

from dataclasses import dataclass

import numpy as np

from loamlight.arrays import Floats, Indices
from loamlight.calibration.refinement.kriging import MOST_ANALYSES, Neighbourhood
from loamlight.calibration.suggestions import MOST_CANDIDATES, most_informative
from loamlight.regressors.folds import sampled_rows


@dataclass(frozen=True, eq=False)
class AnalysisPlan:
    rows: Indices  # best first
    remaining: Floats  # after each count of them, the other samples' mean interval as a share of today's


def planned(samples: Neighbourhood, analysed: Indices, candidates: Indices, sizes: Floats, count: int) -> AnalysisPlan:
    """Choose the `count` candidates to analyse.

    `sizes` is each sample's expected error, in any unit: a wide interval is worth more to narrow.
    """
    rows = candidates[sampled_rows(len(candidates), MOST_CANDIDATES)]
    weights = sizes[rows] / sizes[rows].mean()
    covariance = samples.covariance_given(rows, analysed[sampled_rows(len(analysed), MOST_ANALYSES)])
    covariance *= np.outer(weights, weights)
    chosen = most_informative(covariance, min(count, len(rows)))

    # Each row of these factors is what one more analysis explains, given those before it.
    factors = np.linalg.solve(np.linalg.cholesky(covariance[np.ix_(chosen, chosen)]), covariance[chosen])
    after = np.sqrt(np.maximum(covariance.diagonal() - np.cumsum(factors**2, axis=0), 0))
    is_left = np.ones_like(after, bool)
    is_left[:, chosen] = np.triu(is_left[:, chosen], 1)
    before = is_left @ np.sqrt(covariance.diagonal())
    remaining = np.divide((after * is_left).sum(axis=1), before, out=np.zeros(len(chosen)), where=before > 0)
    return AnalysisPlan(rows[chosen], remaining)
