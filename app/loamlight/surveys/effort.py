"""How many more sampling units or analyses would detect a stated change.

The variance between n units falls as 1/n. That of using estimates falls as 1/m - 1/N, with m analyses among N samples.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from math import ceil

from loamlight.schemas.surveys import Effort
from loamlight.surveys.estimators import Figure, Variance

MOST_GROWTH = 1000  # times the present effort


def repeated(mean: Figure) -> Figure:
    """The difference between a mean and a later survey like it, at new points."""
    sampling = mean.sampling and mean.sampling.plus(mean.sampling)
    scanned = mean.scanned.plus(mean.scanned)
    return replace(mean, scanned=scanned, sampling=sampling, error_variance=4 * mean.error_variance)


def effort_for(
    change: float, difference: Figure, units: int, analyses: int, samples: int, level: float
) -> Effort | None:
    """Work out what it takes to detect a change.

    `units` are those of one group, and `analyses` and `samples` those of both. None without an area's interval.
    """
    if (sampling := difference.sampling) is None:
        return None
    present, known = difference.scanned, max(analyses, 1)  # an unmeasured bias is about one sample's error
    spread = present.value / (1 / known - 1 / samples) if known < samples else difference.error_variance

    def detectable(more_units: int, more_analyses: int) -> float:
        growth = 1 + more_units / units
        analysed = min(known + more_analyses, growth * samples)
        left = spread * (1 / analysed - 1 / (growth * samples))
        freedom = present.freedom * analysed / known if present.value else analysed
        scanned = Variance(left, freedom) if left > 0 else Variance(0)
        return scanned.widened_by(Variance(sampling.value / growth, sampling.freedom * growth)).detectable(level)

    def fewest(most: int, detected: Callable[[int], float]) -> int | None:
        found = bisect_left(range(most + 1), True, key=lambda more: detected(more) <= change)
        return found if found <= most else None

    def in_ratio(more_units: int) -> int:
        return ceil(more_units * known / units)

    both = fewest(MOST_GROWTH * units, lambda more: detectable(more, in_ratio(more)))
    twice_the_units, twice_the_analyses = detectable(units, 0), detectable(0, known)
    return Effort(
        change=change,
        detectable_change=detectable(0, 0),
        sampling_units=units,
        analyses=analyses,
        more_sampling_units=fewest(MOST_GROWTH * units, lambda more: detectable(more, 0)),
        more_analyses=fewest(samples - known, lambda more: detectable(0, more)),
        more_of_both=None if both is None else (both, in_ratio(both)),
        with_twice_the_units=twice_the_units,
        with_twice_the_analyses=twice_the_analyses,
        helps_more="sampling_units" if twice_the_units <= twice_the_analyses else "analyses",
    )
