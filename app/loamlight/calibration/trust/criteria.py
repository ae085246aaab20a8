"""What a lab asks of a result beyond a sound scan: that it is precise enough, and that its class is sure."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from loamlight.arrays import Floats, Indices, Mask
from loamlight.calibration.trust.intervals import Intervals
from loamlight.calibration.trust.thresholds import Thresholds
from loamlight.schemas.assessment import Confusion, SampleResult
from loamlight.schemas.classes import Classes
from loamlight.schemas.units import ceiling


@dataclass(frozen=True)
class Criteria:
    """What a lab asks of one property's results. Each part is optional.

    Attributes:
        classes: Named ranges of the value. A result is for review if it may well be in a worse class.
        tolerance: The widest half-width of an interval that is still of use, in the property's unit.
        ceiling: The most that the property can be. No estimate or bound passes it.
    """

    classes: Classes | None = None
    tolerance: float | None = None
    ceiling: float | None = None

    @classmethod
    def of(cls, name: str, unit: str | None, classes: Classes | None = None, tolerance: float | None = None) -> Self:
        """Take the ceiling from a property's lower-case name and its unit, as in `Criteria.of("clay", "%")`."""
        return cls(classes, tolerance, ceiling(name, unit))


def class_numbers(classes: Classes, values: Floats) -> Indices:
    return np.searchsorted(classes.limits, values, side="right")


def class_chances(classes: Classes, intervals: Intervals, values: Floats, sizes: Floats) -> Floats:
    """The chance of each class for each sample: (samples, classes)."""
    below = intervals.chances_below(np.array(classes.limits), values, sizes)
    return np.diff(below, prepend=0, append=1)


def doubtful_classes(
    classes: Classes, intervals: Intervals, values: Floats, chances: Floats, thresholds: Thresholds
) -> Mask:
    """Mark the samples for which a worse class is likely, or had such estimates in validation.

    The second test protects a rare class, which is never likely.
    """
    called, doubtful = class_numbers(classes, values), np.zeros(len(values), bool)
    doubt, missed = thresholds.class_doubt, thresholds.missed_share
    for number, limit in enumerate(classes.limits):
        if classes.worse != "lower":
            mildest = _lowest_estimate_beyond(limit, intervals.reference, intervals.estimates, missed)
            doubtful |= (called == number) & ((chances[:, number + 1 :].sum(axis=1) > doubt) | (values >= mildest))
        if classes.worse != "higher":
            mildest = -_lowest_estimate_beyond(-limit, -intervals.reference, -intervals.estimates, missed)
            doubtful |= (called == number + 1) & ((chances[:, : number + 1].sum(axis=1) > doubt) | (values <= mildest))
    return doubtful


def _lowest_estimate_beyond(limit: float, reference: Floats, estimates: Floats, missed_share: float) -> float:
    """The estimate that all but `missed_share` of the samples above the limit reach.

    Where those are too few to know that, the next highest samples stand in, moved up along the model's own slope.
    """
    if not len(reference) or not np.ptp(reference):
        return np.inf
    count = max(np.count_nonzero(reference >= limit), round(1 / missed_share) - 1)
    highest, slope = np.argsort(-reference)[:count], np.polyfit(reference, estimates, 1)[0]
    reached = np.sort(estimates[highest] + max(slope, 0) * np.maximum(limit - reference[highest], 0))
    return float(reached[max(int(missed_share * (len(reached) + 1)) - 1, 0)])


def confusion(classes: Classes, samples: Sequence[SampleResult]) -> Confusion:
    counts = np.zeros((len(classes.names),) * 2, int)
    true, called = class_numbers(classes, np.array([(each.reference, each.estimate) for each in samples])).T
    np.add.at(counts, (true, called), 1)
    return Confusion(names=classes.names, counts=counts.tolist())
