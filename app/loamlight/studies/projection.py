"""The error to expect with more analyses: a power law in the number of labels, from the end of a learning curve.

With tens of labels, a curve's own slope is mostly noise. So it is blended with the slope that is usual on real
spectra, each weighted by its precision. benchmarks/choosing.py measures the result against the truth.
"""

from math import exp, hypot, log, sqrt

import numpy as np
from scipy import stats

from loamlight.arrays import Floats, Indices
from loamlight.schemas.studies import Projection
from loamlight.studies import jackknife

LEVEL = 0.9
MULTIPLES = (2, 4)
# RMSE is proportional to labels ** -exponent. These are its mean and its deviation among real sets.
USUAL_EXPONENT, EXPONENT_SPREAD = 0.24, 0.12
# Deviations of a log RMSE that the errors at hand do not show. Each is divided by the root of the number of labels.
LUCK_OF_THE_CURVE = 1.0  # which samples an earlier point learned from
LUCK_OF_THE_LEVEL = 1.3  # large errors are rare, so a small set often lacks them
LUCK_OF_NEW_LABELS = 0.55  # which samples are analysed next
SMALLEST_ERROR = 1e-150


def project(errors: Floats, groups: Indices, earlier_errors: Floats, earlier_count: int) -> list[Projection]:
    """Project the error to two and four times the labels.

    Args:
        errors: Each labeled sample's cross-validated error, (samples,).
        groups: The number of each sample's group, (samples,).
        earlier_errors: The same samples' errors when the fits had only `earlier_count` labels.
        earlier_count: Well below the number of samples.
    """
    count, span = len(errors), log(len(errors) / earlier_count)
    (now, now_without), (before, before_without) = _log_rmse(errors, groups), _log_rmse(earlier_errors, groups)
    noise = hypot(jackknife.standard_error(before_without - now_without), LUCK_OF_THE_CURVE / sqrt(count)) / span
    weight = EXPONENT_SPREAD**2 / (EXPONENT_SPREAD**2 + noise**2)
    exponent = max(weight * (before - now) / span + (1 - weight) * USUAL_EXPONENT, 0)

    z = stats.norm.isf((1 - LEVEL) / 2)
    level_margin = hypot(jackknife.half_width(now_without, LEVEL), z * LUCK_OF_THE_LEVEL / sqrt(count))
    projections = []
    for multiple in MULTIPLES:
        fall = exponent * log(multiple)
        # However well the slope so far is known, the curve may bend. So the whole spread stays.
        fall_margin = z * hypot(EXPONENT_SPREAD * log(multiple), LUCK_OF_NEW_LABELS / sqrt(count))
        margin = hypot(level_margin, fall_margin)
        projections.append(
            Projection(
                labeled=multiple * count,
                rmse=exp(now - fall),
                lower=exp(now - fall - margin),
                upper=exp(now - fall + min(margin, log(1e6))),
                gain=100 * (1 - exp(-fall)),
                gain_lower=100 * (1 - exp(fall_margin - fall)),
                gain_upper=100 * (1 - exp(-fall_margin - fall)),
            )
        )
    return projections


def _log_rmse(errors: Floats, groups: Indices) -> tuple[float, Floats]:
    """Return the log RMSE of all samples, and that without each group."""
    squares = errors**2 + SMALLEST_ERROR**2
    without = jackknife.rmse_without_each_group(squares, groups)
    return log(squares.mean()) / 2, np.log(np.maximum(without, SMALLEST_ERROR))
