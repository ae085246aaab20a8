"""What some analyses say of a calibration's estimates for the samples around them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import norm

from loamlight.arrays import Floats, Indices, Mask
from loamlight.calibration.model import DEFAULT_LEVEL, Calibration, floored
from loamlight.calibration.refinement.kriging import Neighbourhood, kriged
from loamlight.calibration.trust.criteria import Criteria
from loamlight.calibration.trust.intervals import Intervals
from loamlight.calibration.trust.verdicts import Measurements
from loamlight.regressors.folds import sampled_rows

MOST_ANALYSES = 1000  # that move the others; more add little, at a cubic cost
# A slipped decimal or another unit puts a value far from its estimate in both of these ways.
SLIP_RATIO, SLIP_DEVIATIONS = 5, 4
STRAY_DEVIATIONS = 6  # from what the other analyses say, as when two bags were swapped


@dataclass(frozen=True, eq=False)
class Refinement:
    """One entry a sample."""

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
    doubtful = doubted | (is_sound & _is_slipped(intervals, found, reference) & ~accepted)
    deviations = expected_deviations(intervals, estimates, novelty) * found.spread
    errors, values, spread = ((reference - estimates) / deviations)[rows], estimates.copy(), found.spread.copy()

    analysed = np.flatnonzero(np.isfinite(errors) & ~doubtful[rows])
    analysed = analysed[sampled_rows(len(analysed), MOST_ANALYSES)]
    while len(analysed):
        expected, sizes = kriged(samples, analysed, errors[analysed])
        misses = np.abs(errors - expected)[analysed]
        typical = max(np.median(misses) / norm.ppf(0.75), 1)
        is_stray = (misses > max(STRAY_DEVIATIONS * typical, misses.max() / 2)) & ~accepted[rows[analysed]]
        if not is_stray.any():
            values[rows] = floored(estimates[rows] + expected * deviations[rows], calibration.lowest)
            spread[rows] *= sizes
            break
        doubtful[rows[analysed[is_stray]]], analysed = True, analysed[~is_stray]
    used = np.isin(np.arange(len(estimates)), rows[analysed])
    return Refinement(replace(found, values=values, spread=spread), used, doubtful)


def is_impossible(calibration: Calibration, criteria: Criteria, reference: Floats) -> Mask:
    return np.asarray(
        (reference > calibration.ceiling(criteria)) | (reference < floored(reference, calibration.lowest))
    )


def expected_deviations(intervals: Intervals, estimates: Floats, novelty: Floats) -> Floats:
    """The standard deviation of a normal error that has the same interval."""
    ratio = np.quantile(intervals.ratios, DEFAULT_LEVEL) / norm.ppf((1 + DEFAULT_LEVEL) / 2)
    return np.asarray(max(ratio, 1e-9 * intervals.typical_height) * intervals.sizes(estimates, novelty))


def _is_slipped(intervals: Intervals, found: Measurements, reference: Floats) -> Mask:
    low, high = np.minimum(found.values, reference), np.maximum(found.values, reference)
    allowed = SLIP_DEVIATIONS * expected_deviations(intervals, low, found.novelty) * found.spread
    return np.asarray((low >= 0) & (high > SLIP_RATIO * low) & (high - low > allowed))
