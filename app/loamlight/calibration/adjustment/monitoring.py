"""Routine checks of a served model against reference values that arrived after its predictions."""

import numpy as np
from scipy import stats

from loamlight.arrays import Floats
from loamlight.calibration.metrics import score
from loamlight.schemas.performance import Performance, Point, Test

SEP_ALLOWANCE = 1.3
SIGNIFICANCE = 0.05
FEWEST_TESTED = 5


def monitor(ids: list[str], predicted: Floats, reference: Floats, expected_sep: float) -> Performance:
    errors, warning, action = predicted - reference, 2 * expected_sep, 3 * expected_sep
    points = [
        Point(
            sample_id=name,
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
    return performance


def _test(value: float, ideal: float, limit: float) -> Test:
    return Test(value=value, limit=limit, passed=bool(abs(value - ideal) <= limit))
