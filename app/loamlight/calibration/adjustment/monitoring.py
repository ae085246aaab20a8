"""Routine checks of a served model against reference values that arrived after its predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self

import numpy as np
from scipy import stats

from loamlight.arrays import Floats
from loamlight.calibration.metrics import score
from loamlight.schemas.performance import Performance, Point, Shift, Test

SEP_ALLOWANCE = 1.3
SIGNIFICANCE = 0.05
FEWEST_TESTED = 5
WILD = 3  # robust deviations


@dataclass(frozen=True, eq=False)
class CheckValues:
    """One entry a sample, in order of prediction."""

    ids: list[str]
    moments: list[datetime]
    groups: Sequence[str]  # in the column that the version was validated by
    predicted: Floats
    reference: Floats
    novelty: Floats

    def since(self, start: int) -> Self:
        return type(self)(*(column[start:] for column in vars(self).values()))


def monitor(checks: CheckValues, expected_sep: float) -> Performance:
    ids, moments, predicted, reference = checks.ids, checks.moments, checks.predicted, checks.reference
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
    if (start := shift_start(errors, moments)) is not None:
        before, after = errors[:start].mean(), errors[start:].mean()
        performance.shift = Shift(position=start, since=moments[start], bias=after, bias_before=before)
    return performance


def shift_start(errors: Floats, moments: Sequence[datetime], significance: float = SIGNIFICANCE) -> int | None:
    """Where the mean error last changed, by more than chance allows anywhere in a series of this length.

    Only where a run begins: the order within one is that of its file, such as site by site, and says nothing of time.
    """
    count = len(errors)
    before = np.array(
        [row for row in range(FEWEST_TESTED, count - FEWEST_TESTED + 1) if moments[row] != moments[row - 1]]
    )
    if not len(before):
        return None
    # A few wild errors must neither make a shift nor hide one.
    reach = WILD * stats.median_abs_deviation(errors, scale="normal")
    tamed = np.clip(errors - np.median(errors), -reach, reach)
    tamed -= tamed.mean()
    explained = np.cumsum(tamed)[before - 1] ** 2 * count / (before * (count - before))
    ratio = explained.max() * (count - 2) / (tamed @ tamed - explained.max() + 1e-300)
    if stats.f.sf(ratio, 1, count - 2) * len(before) > significance:
        return None
    start = int(before[explained.argmax()])
    return start + (shift_start(errors[start:], moments[start:], significance / 10) or 0)


def _test(value: float, ideal: float, limit: float) -> Test:
    return Test(value=value, limit=limit, passed=bool(abs(value - ideal) <= limit))
