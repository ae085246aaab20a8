"""Means and differences of means, with their variances. Nothing here knows of spectra."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.sparse import csr_array, vstack

from loamlight.arrays import Floats, Indices, Mask
from loamlight.schemas.surveys import Basis
from loamlight.surveys.shared_errors import Errors, SumErrors, errors_of_sums

FEWEST_DRAWN = 5  # in a group, for an interval that rests on them alone
POWER = 0.8


class Drawn(NamedTuple):
    """States that the analysed samples among these ids are a simple random sample of them."""

    among: Collection[str]


class Variance(NamedTuple):
    value: float
    freedom: float = np.inf

    def plus(self, other: "Variance") -> "Variance":
        """With Satterthwaite's degrees of freedom."""
        total, spread = self.value + other.value, self.value**2 / self.freedom + other.value**2 / other.freedom
        return Variance(total, total**2 / spread if spread else np.inf)

    def half_width(self, level: float) -> float:
        return float(stats.t.ppf((1 + level) / 2, self.freedom) * np.sqrt(self.value))

    def detectable(self, level: float) -> float:
        return self.half_width(level) + float(stats.t.ppf(POWER, self.freedom) * np.sqrt(self.value))


@dataclass(frozen=True, eq=False)
class Samples:
    """One entry a sample. A mean is over items, and an item is the sum of its samples' values times their factors."""

    values: Floats  # the reference value, or else the estimate; NaN if rejected
    analysed: Mask
    errors: Errors
    items: Indices  # each sample on its own, or its core for stocks
    factors: Floats
    in_draw: Mask | None = None  # those that the analysed ones were drawn from


class Mean(NamedTuple):
    rows: Indices  # of the samples; one at least has a value
    units: Indices  # the sampling unit of every sample


@dataclass(frozen=True)
class Result:
    value: float
    scanned: Variance
    area: Variance | None  # unknown with one sampling unit
    basis: Basis
    item_variance: float  # of the true values, in a single mean


@dataclass(frozen=True, eq=False)
class _Part:
    """One mean, before any correction."""

    rows: Indices  # that have a value
    units: Indices  # of those
    weights: Floats
    value: float
    deviations: Floats  # each sample's share of its item's deviation from the mean, over the number of items
    items: int
    lost: int  # rejected samples


def estimate(samples: Samples, means: Sequence[Mean], pairs: Sequence[tuple[int, int]] = ()) -> list[Result]:
    """Each mean, and then for each pair of them the second less the first."""
    parts = [_part(samples, mean) for mean in means]
    sums = [[(1, part)] for part in parts] + [[(-1, parts[first]), (1, parts[second])] for first, second in pairs]
    weights = csr_array(vstack([_unknown_weights(samples, terms) for terms in sums]))
    errors = errors_of_sums(samples.errors, weights)
    results = []
    for index, terms in enumerate(sums):
        value = sum(sign * part.value for sign, part in terms)
        by_design = [(sign, found) for sign, part in terms if (found := _by_design(samples, part))]
        if is_design := len(by_design) == len(terms):
            scanned = Variance(0)
            for sign, (correction, variance) in by_design:
                value, scanned = value + sign * correction, scanned.plus(variance)
        else:
            value += errors.corrections[index]
            scanned = Variance(errors.variances[index], errors.freedom)
        spreads = [_item_variance(samples, part, errors) for _, part in terms]
        for (_, part), spread in zip(terms, spreads, strict=True):
            # A rejected sample may be any like the others.
            scanned = scanned.plus(Variance(spread * (1 / part.items - 1 / (part.items + part.lost))))
        sampling = _sampling_variance(samples, terms, errors)
        area = None if sampling is None else _with_sampling(scanned, sampling)
        results.append(Result(float(value), scanned, area, "design" if is_design else "model", spreads[0]))
    return results


def equivalent_items(result: Result, items: int, level: float) -> int:
    """The fewest of these items, drawn at random and analysed, whose interval would be as narrow."""
    counts = np.arange(2, items + 1)
    widths = stats.t.ppf((1 + level) / 2, counts - 1) * np.sqrt(result.item_variance * (1 / counts - 1 / items))
    return int(counts[np.argmax(widths <= result.scanned.half_width(level))]) if items > 1 else items


def _part(samples: Samples, mean: Mean) -> _Part:
    rows = mean.rows[np.isfinite(samples.values[mean.rows])]
    items = np.unique(samples.items[rows], return_inverse=True)[1]
    sizes = np.bincount(items)
    weights = samples.factors[rows] / len(sizes)
    value = float(weights @ samples.values[rows])
    deviations = weights * samples.values[rows] - value / len(sizes) / sizes[items]
    return _Part(rows, mean.units[rows], weights, value, deviations, len(sizes), len(mean.rows) - len(rows))


def _unknown_weights(samples: Samples, terms: Sequence[tuple[int, _Part]]) -> csr_array:
    weights = np.zeros(len(samples.values))
    for sign, part in terms:
        weights[part.rows] += sign * part.weights
    return csr_array((weights * ~samples.analysed)[None])


def _by_design(samples: Samples, part: _Part) -> tuple[float, Variance] | None:
    """The difference estimator's correction and variance, given how many of the draw fell in this part."""
    if samples.in_draw is None:
        return None
    residuals = (part.weights * samples.errors.residuals[part.rows])[samples.in_draw[part.rows]]
    residuals = residuals[np.isfinite(residuals)]
    drawn, rest = len(residuals), np.count_nonzero(~samples.analysed[part.rows])
    if not rest:
        return 0, Variance(0)
    if drawn < FEWEST_DRAWN:
        return None
    spread = residuals.var(ddof=1)
    others = (samples.errors.residuals / samples.errors.sizes)[samples.in_draw & (samples.factors > 0)]
    if len(others := others[np.isfinite(others)]) > drawn:
        # A group's few analyses often miss the rare large errors that the whole draw shows.
        spread = max(spread, others.var(ddof=1) * np.mean((part.weights * samples.errors.sizes[part.rows]) ** 2))
    return rest * residuals.mean(), Variance(rest * (drawn + rest) / drawn * spread, drawn - 1)


def _unseen(samples: Samples, rows: Indices, weights: Floats, units: Indices, errors: SumErrors) -> float:
    """Estimates vary less than true values. This is what their errors add to a sum of squares over units."""
    scaled = weights * samples.errors.sizes[rows] * ~samples.analysed[rows]
    shared = _totals(units * len(samples.values) + samples.errors.clusters[rows], scaled)
    return float(errors.own_variance * scaled @ scaled + errors.cluster_variance * shared @ shared)


def _item_variance(samples: Samples, part: _Part, errors: SumErrors) -> float:
    items = samples.items[part.rows]
    squares = np.sum(_totals(items, part.deviations) ** 2) * part.items / max(part.items - 1, 1)
    return float(part.items * (squares + _unseen(samples, part.rows, part.weights, items, errors)))


def _sampling_variance(samples: Samples, terms: Sequence[tuple[int, _Part]], errors: SumErrors) -> Variance | None:
    """Between the units' totals, as for a ratio estimator. A unit in both terms gives its own difference."""
    counts = [len(np.unique(part.units)) for _, part in terms]
    if min(counts) < 2:
        return None
    rows, units = np.concatenate([part.rows for _, part in terms]), np.concatenate([part.units for _, part in terms])
    if len(terms) > 1 and len(np.unique(units)) == sum(counts):
        first, second = (_sampling_variance(samples, [term], errors) for term in terms)
        return first and second and first.plus(second)
    scaled = zip(terms, counts, strict=True)
    deviations = np.concatenate([sign * part.deviations * np.sqrt(own / (own - 1)) for (sign, part), own in scaled])
    weights = np.concatenate([sign * part.weights for sign, part in terms])
    squares = np.sum(_totals(units, deviations) ** 2) + _unseen(samples, rows, weights, units, errors)
    return Variance(float(squares), min(counts) - 1)


def _with_sampling(scanned: Variance, sampling: Variance) -> Variance:
    """Never with more degrees of freedom than `scanned`, or the wider question could get the narrower answer."""
    total = scanned.plus(sampling)
    return Variance(total.value, min(total.freedom, scanned.freedom))


def _totals(labels: Indices, values: Floats) -> Floats:
    return np.asarray(np.bincount(np.unique(labels, return_inverse=True)[1], values), float)
