"""Routine checks of a served model against reference values that arrived after its predictions."""

from typing import Literal

import numpy as np
from pydantic import BaseModel, Field
from scipy import stats

from loamlight.arrays import Floats
from loamlight.calibration.metrics import Scores, score

SEP_ALLOWANCE = 1.3
SIGNIFICANCE = 0.05
FEWEST_TESTED = 5


class Test(BaseModel):
    value: float
    limit: float = Field(description="how far it may lie from 0 (bias) or 1 (slope), or how large it may be (SEP)")
    passed: bool


class Point(BaseModel):
    sample_id: str
    predicted: float
    reference: float
    error: float = Field(description="predicted minus reference")
    zone: Literal["in_control", "warning", "action"]


class Performance(BaseModel):
    scores: Scores | None
    bias: Test | None = Field(None, description="the three tests need five samples")
    slope: Test | None = Field(None, description="of reference against predicted")
    sep: Test | None = None
    warning_limit: float = Field(description="2 x the SEP expected from cross-validation")
    action_limit: float = Field(description="3 x")
    points: list[Point] = Field(description="the control chart, in order of prediction")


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
