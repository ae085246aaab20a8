"""Routine checks of a served model against reference values that arrived after its predictions."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np
from scipy import stats

from loamlight.arrays import Floats
from loamlight.calibration.metrics import score
from loamlight.schemas.performance import Performance, Point, Shift, Test

SEP_ALLOWANCE = 1.3
SIGNIFICANCE = 0.05
FEWEST_TESTED = 5
WILD = 3  # robust deviations


def monitor(
    ids: list[str], moments: Sequence[datetime], predicted: Floats, reference: Floats, expected_sep: float
) -> Performance:
    errors, warning, action = predicted - reference, 2 * expected_sep, 3 * expected_sep
    points = [
        Point(
            sample_id=name,
            predicted_at=moments[row],
            predicted=predicted[row],
            reference=reference[row],
            error=errors[row],
            zone="action" if abs(errors[row]) > action else "warning" if abs(errors[row]) > warning else "in_control",
        )
        for row, name in enumerate(ids)
    ]
    scores = score(predicted, reference) if ids else None
    performance = Performance(scores=scores, warning_limit=warning, action_limit=action, points=points)
    if scores and scores.sep is not None and len(ids) >= FEWEST_TESTED:
        allowed_bias = stats.t.isf(SIGNIFICANCE / 2, len(ids) - 1) * scores.sep / np.sqrt(len(ids))
        performance.bias = _test(scores.bias, 0, allowed_bias)
        performance.sep = _test(scores.sep, 0, SEP_ALLOWANCE * expected_sep)
        if np.ptp(predicted) and np.ptp(reference):
            line = stats.linregress(predicted, reference)
            performance.slope = _test(line.slope, 1, stats.t.isf(SIGNIFICANCE / 2, len(ids) - 2) * line.stderr)
    if (start := shift_start(errors)) is not None:
        before, after = errors[:start].mean(), errors[start:].mean()
        performance.shift = Shift(position=start, since=moments[start], bias=after, bias_before=before)
    return performance


def shift_start(errors: Floats, significance: float = SIGNIFICANCE) -> int | None:
    """Where the mean error last changed, by more than chance allows anywhere in a series of this length."""
    count = len(errors)
    if count < 2 * FEWEST_TESTED:
        return None
    # A few wild errors must neither make a shift nor hide one.
    reach = WILD * stats.median_abs_deviation(errors, scale="normal")
    tamed = np.clip(errors - np.median(errors), -reach, reach)
    tamed, before = tamed - tamed.mean(), np.arange(FEWEST_TESTED, count - FEWEST_TESTED + 1)
    explained = np.cumsum(tamed)[before - 1] ** 2 * count / (before * (count - before))
    ratio = explained.max() * (count - 2) / (tamed @ tamed - explained.max() + 1e-300)
    if stats.f.sf(ratio, 1, count - 2) * len(before) > significance:
        return None
    start = int(before[explained.argmax()])
    return start + (shift_start(errors[start:], significance / 10) or 0)


def _test(value: float, ideal: float, limit: float) -> Test:
    return Test(value=value, limit=limit, passed=bool(abs(value - ideal) <= limit))
