"""Routine checks of a served model against reference values that arrived after its predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self

import numpy as np
from scipy import stats

from loamlight.arrays import Floats
from loamlight.calibration.groups import numbered
from loamlight.calibration.metrics import score
from loamlight.schemas.performance import Performance, Point, Shift, Test

# For each of bias, slope, SEP and shift, so that a sound model fails any of them one time in 20.
SIGNIFICANCE = 0.05 / 4
VALIDATION_WORTH = 0.5  # of its samples; folds share most of their training data, so their errors are not independent
FEWEST_TESTED = 5
WILD = 3  # robust deviations


@dataclass(frozen=True, eq=False)
class CheckValues:
    """Check samples with their predictions and reference values, in order of prediction."""

    ids: list[str]
    moments: list[datetime]
    groups: Sequence[str]  # in the column that the version was validated by
    predicted: Floats
    reference: Floats
    novelty: Floats
    clients: Sequence[str] = ()  # empty where a sample names none
    scans: Sequence[str] = ()  # the hash of each sample's first scan

    def since(self, start: int) -> Self:
        """The samples from this position on."""
        return type(self)(*(column[start:] for column in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Expectation:
    """A version's validated error. It was measured on few samples, and so is itself uncertain."""

    sep: float
    samples: int  # behind that figure
    estimates: Floats  # these two are of its validation
    reference: Floats

    def has_slope(self) -> bool:
        return len(self.estimates) >= FEWEST_TESTED and bool(np.ptp(self.estimates))


def monitor(checks: CheckValues, expected: Expectation) -> Performance:
    """Test the bias, slope and SEP of a version's later errors, and look for a shift among them."""
    ids, moments, predicted, reference = checks.ids, checks.moments, checks.predicted, checks.reference
    errors, warning, action = predicted - reference, 2 * expected.sep, 3 * expected.sep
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
        count = _independent_samples(errors, checks.groups)
        worth = count / len(ids)  # of one sample, here and in the version's validation
        bias_error = np.sqrt(scores.sep**2 / count + expected.sep**2 / (worth * expected.samples))
        performance.bias = _test(scores.bias, 0, stats.t.isf(SIGNIFICANCE / 2, count - 1) * bias_error)
        performance.sep = _test(scores.sep, 0, _sep_limit(errors, count, expected))
        if np.ptp(predicted) and np.ptp(reference):
            slope, error = _slope(predicted, reference)
            # No model's slope is exactly 1, and its stated error already includes the slope that validation showed.
            known, doubt = _slope(expected.estimates, expected.reference) if expected.has_slope() else (1, 0)
            by_chance = stats.t.isf(SIGNIFICANCE / 2, count - 2) * np.hypot(error, doubt) / np.sqrt(worth)
            performance.slope = _test(slope, 1, abs(known - 1) + by_chance)
    if (start := shift_start(errors, moments, checks.groups)) is not None:
        before, after = errors[:start].mean(), errors[start:].mean()
        performance.shift = Shift(position=start, since=moments[start], bias=after, bias_before=before)
    return performance


def shift_start(
    errors: Floats, moments: Sequence[datetime], groups: Sequence[str] = (), significance: float = SIGNIFICANCE
) -> int | None:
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
    start = int(before[explained.argmax()])
    residuals = np.concatenate([part - part.mean() for part in np.split(tamed, [start])])
    freedom = _independent_samples(residuals, groups or [""] * count) - 2
    chance = stats.f.sf(explained.max() * freedom / (residuals @ residuals + 1e-300), 1, freedom)
    if chance * len(before) > significance:
        return None
    return start + (shift_start(errors[start:], moments[start:], groups[start:], significance / 10) or 0)


def _independent_samples(errors: Floats, groups: Sequence[str]) -> float:
    """How many independent samples these are worth, given how much of their error each group shares."""
    numbers, centred = numbered(groups), errors - errors.mean()
    sums, sizes, squares = np.bincount(numbers, centred), np.bincount(numbers), float(centred @ centred)
    if not squares or len(sizes) in (1, len(errors)):
        return len(errors)
    within = (squares - sums**2 @ (1 / sizes)) / (len(errors) - len(sizes))
    between, usual_size = sums**2 @ (1 / sizes) / (len(sizes) - 1), sizes @ sizes / len(errors)
    shared = max(between - within, 0) / (between + (sizes.mean() - 1) * within)  # the intraclass correlation
    return float(max(len(errors) / (1 + (usual_size - 1) * shared), FEWEST_TESTED))


def _sep_limit(errors: Floats, count: float, expected: Expectation) -> float:
    """SEP x sqrt(F). Heavy tails make a variance less sure, so they cost degrees of freedom (Shoemaker, 2003)."""
    parts = (errors, expected.estimates - expected.reference)
    scaled = np.concatenate([stats.zscore(part) for part in parts if len(part) and part.std()] or [[1]])
    per_sample = 2 / (max(float(np.mean(scaled**4)), 3) - 1)
    freedom = (
        max(per_sample * (samples - 1), 1)
        for samples in (count, VALIDATION_WORTH * expected.samples * count / len(errors))
    )
    return float(expected.sep * np.sqrt(stats.f.isf(SIGNIFICANCE, *freedom)))


def _slope(predicted: Floats, reference: Floats) -> tuple[float, float]:
    """The slope of reference on predicted, with a standard error that lets errors grow with the value (HC3)."""
    line, centred = stats.linregress(predicted, reference), predicted - predicted.mean()
    residuals, total = reference - line.intercept - line.slope * predicted, centred @ centred
    unexplained = np.maximum(1 - 1 / len(centred) - centred**2 / total, 1e-9)  # one less each sample's leverage
    return float(line.slope), float(np.linalg.norm(centred * residuals / unexplained) / total)


def _test(value: float, ideal: float, limit: float) -> Test:
    return Test(value=value, limit=limit, passed=bool(abs(value - ideal) <= limit))
