"""What some analyses say of a calibration's estimates for the samples around them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import norm

from loamlight.arrays import Floats, Indices, Mask
from loamlight.calibration.model import Calibration, floored
from loamlight.calibration.refinement.kriging import Neighbourhood, kriged
from loamlight.calibration.trust.criteria import Criteria
from loamlight.calibration.trust.intervals import Intervals
from loamlight.calibration.trust.verdicts import Measurements
from loamlight.regressors.folds import sampled_rows


@dataclass(frozen=True, eq=False)
class Refinement:
    """The estimates after refining, and what became of each analysis. One entry a sample."""

    found: Measurements  # an analysed sample has the estimate that the other analyses give it
    used: Mask  # the analyses that moved the estimates
    doubtful: Mask


def refined(
    calibration: Calibration,
    found: Measurements,
    samples: Neighbourhood,
    rows: Indices,
    reference: Floats,
    accepted: Mask,
    doubted: Mask,
) -> Refinement:
    """Move the estimates by what the analyses show of their errors, and resize their intervals.

    `samples` describes the `rows` of `found` whose scans are sound, and no other row moves or is learned from.
    `reference` is NaN where there is no analysis. One that is `doubted` already moves nothing. Nor does one that lies
    far from its estimate, unless it is `accepted`.
    """
    intervals, estimates, novelty = calibration.intervals, found.values, found.novelty
    is_sound = np.isin(np.arange(len(estimates)), rows)
    doubtful = doubted | (is_sound & _is_slipped(calibration, found, reference) & ~accepted)
    deviations = expected_deviations(intervals, estimates, novelty) * found.spread
    errors, values, spread = ((reference - estimates) / deviations)[rows], estimates.copy(), found.spread.copy()

    analysed = np.flatnonzero(np.isfinite(errors) & ~doubtful[rows])
    analysed = analysed[sampled_rows(len(analysed), calibration.error_prior.most_analyses)]
    while len(analysed):
        expected, sizes = kriged(samples, analysed, errors[analysed], calibration.error_prior)
        misses = np.abs(errors - expected)[analysed]
        typical = max(np.median(misses) / norm.ppf(0.75), 1)
        limit = max(calibration.thresholds.swap_deviations * typical, misses.max() / 2)
        is_far = (misses > limit) & ~accepted[rows[analysed]]
        if not is_far.any():
            values[rows] = floored(estimates[rows] + expected * deviations[rows], calibration.lowest)
            spread[rows] *= sizes
            break
        doubtful[rows[analysed[is_far]]], analysed = True, analysed[~is_far]
    used = np.isin(np.arange(len(estimates)), rows[analysed])
    return Refinement(replace(found, values=values, spread=spread), used, doubtful)


def is_impossible(calibration: Calibration, criteria: Criteria, reference: Floats) -> Mask:
    return np.asarray(
        (reference > calibration.ceiling(criteria)) | (reference < floored(reference, calibration.lowest))
    )


def expected_deviations(intervals: Intervals, estimates: Floats, novelty: Floats) -> Floats:
    """The standard deviation of a normal error that has the same interval."""
    ratio = np.quantile(intervals.ratios, intervals.matched_level) / norm.ppf((1 + intervals.matched_level) / 2)
    return np.asarray(max(ratio, 1e-9 * intervals.typical_height) * intervals.sizes(estimates, novelty))


def _is_slipped(calibration: Calibration, found: Measurements, reference: Floats) -> Mask:
    """Mark the analyses that lie many times above or below their estimates, as a slipped decimal mark puts them."""
    low, high, limits = np.minimum(found.values, reference), np.maximum(found.values, reference), calibration.thresholds
    allowed = limits.slip_deviations * expected_deviations(calibration.intervals, low, found.novelty) * found.spread
    return np.asarray((low >= 0) & (high > limits.slip_ratio * low) & (high - low > allowed))
