"""What a property's reference values say by themselves."""

from collections.abc import Sequence
from math import inf
from statistics import fmean, median

import numpy as np
from scipy import stats

from loamlight.arrays import Floats, Indices
from loamlight.schemas.exploration import Statistics
from loamlight.schemas.units import ceiling

ANOTHER_SCALE = 5  # times; g/kg and % are ten apart
FEWEST_FOR_SCALE = 5  # values on each side, for their medians to say anything
MOST_BINS = 40
FAR_OUT = 3  # interquartile ranges beyond a quartile, as in Tukey's outer fence
LEAP = 2.5  # times as far from the median as the value before


def statistics(name: str, values: Floats) -> Statistics:
    q1, median, q3 = np.quantile(values, [0.25, 0.5, 0.75])
    shaped = len(values) > 3 and np.ptp(values) > 1e-9 * np.abs(values).max()
    return Statistics(
        set=name,
        n=len(values),
        min=values.min(),
        max=values.max(),
        mean=values.mean(),
        median=median,
        q1=q1,
        q3=q3,
        sd=values.std(ddof=1) if len(values) > 1 else None,
        skewness=stats.skew(values, bias=False) if shaped else None,
        kurtosis=stats.kurtosis(values, bias=False) if shaped else None,
    )


def histogram(values: Floats) -> tuple[Indices, Floats]:
    """Return the counts and the edges of the bins."""
    margin = 1e-6 * (np.abs(values).max() or 1)
    return np.histogram(values, min(MOST_BINS, int(np.sqrt(len(values))) + 2), (values.min(), values.max() + margin))


def laboratory_error(analyses: Sequence[Sequence[float]]) -> float | None:
    """Return the pooled standard deviation of each sample's repeated analyses, or None without any."""
    squares = sum((result - fmean(results)) ** 2 for results in analyses for result in results)
    freedom = sum(len(results) - 1 for results in analyses)
    return float(np.sqrt(squares / freedom)) if freedom else None


def differ_in_scale(first: Sequence[float], second: Sequence[float]) -> bool:
    """Whether two series lie so far apart that they are likely in different units."""
    if min(len(first), len(second)) < FEWEST_FOR_SCALE:
        return False
    low, high = sorted((median(first), median(second)))
    return 0 < ANOTHER_SCALE * low < high


def possible_range(name: str, unit: str | None) -> tuple[float, float]:
    return (0, most) if (most := ceiling(name, unit)) else (-inf, inf)


def usual_range(values: Sequence[float]) -> tuple[float, float]:
    """Return the range that leaves out only values that are far out and beyond a gap, as a skewed tail is not."""
    if len(values) < FEWEST_FOR_SCALE:
        return -inf, inf
    ordered = np.sort(values)
    first, last = len(ordered) - _usual_count(-ordered[::-1]), _usual_count(ordered) - 1
    if ordered[0] > 0:  # a tenth of a small value is near it, except on a log scale
        first = max(first, len(ordered) - _usual_count(-np.log(ordered[::-1])))
    return float(ordered[first]), float(ordered[last])


def _usual_count(ascending: Floats) -> int:
    q1, middle, q3 = np.quantile(ascending, [0.25, 0.5, 0.75])
    above = ascending - middle
    leaps = (ascending[1:] > q3 + FAR_OUT * (q3 - q1)) & (above[1:] > LEAP * above[:-1]) & (q3 > q1)
    return int(leaps.argmax()) + 1 if leaps.any() else len(ascending)
