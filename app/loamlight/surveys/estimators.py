"""Weighted means and their differences, with their variances. Nothing here knows of spectra."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.sparse import csr_array, vstack

from loamlight.arrays import Floats, Indices, Mask
from loamlight.schemas.surveys import Basis
from loamlight.surveys.shared_errors import Errors, SumErrors, errors_of_sums

FEWEST_DRAWN = 5  # in a group, for an interval that rests on them alone
POWER = 0.8
NOT_DRAWN = UNSTRATIFIED = -1


class Variance(NamedTuple):
    value: float
    freedom: float = np.inf

    def plus(self, other: "Variance") -> "Variance":
        """Add an independent variance, with Satterthwaite's degrees of freedom."""
        total, spread = self.value + other.value, self.value**2 / self.freedom + other.value**2 / other.freedom
        return Variance(total, total**2 / spread if spread else np.inf)

    def widened_by(self, sampling: "Variance") -> "Variance":
        """Add the sampling variance, but gain no degrees of freedom: the interval must not narrow."""
        total = self.plus(sampling)
        return Variance(total.value, min(total.freedom, self.freedom))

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
    item_weights: Floats  # such as the hectares that the sample's item stands for
    draw_strata: Indices | None = None  # within each, the analysed samples are a simple random sample


class Mean(NamedTuple):
    rows: Indices  # of the samples; one at least has a value
    units: Indices  # the sampling unit of every sample
    strata: Indices | None = None  # the stratum of every sample, if the mean is of whole strata


@dataclass(frozen=True)
class Figure:
    """An estimated mean, or a difference of two."""

    uncorrected: float
    correction: float
    basis: Basis
    scanned: Variance
    sampling: Variance | None  # unknown where a stratum has one sampling unit
    smoothing: float  # the part of `sampling` that the values do not show, since estimates vary too little
    item_variance: float  # of the true values, in a single mean
    error_variance: float  # that `scanned` would be with one analysis among endless samples, if errors were unrelated

    @property
    def value(self) -> float:
        return self.uncorrected + self.correction

    @property
    def area(self) -> Variance | None:
        return self.sampling and self.scanned.widened_by(self.sampling)


class Estimation(NamedTuple):
    means: list[Figure]
    differences: list[Figure]
    model_corrections: Floats  # of each sample's value


@dataclass(frozen=True, eq=False)
class _Part:
    """One mean, before any correction. Arrays have an entry for each of its samples that has a value."""

    rows: Indices
    units: Indices
    strata: Indices
    weights: Floats
    deviations: Floats  # each sample's share of its item's weighted deviation from the stratum's mean
    items: int
    lost: int  # rejected samples

    def negated(self) -> "_Part":
        return replace(self, weights=-self.weights, deviations=-self.deviations)

    def within(self, stratum: int) -> "_Part":
        kept = self.strata == stratum
        names = ("rows", "units", "strata", "weights", "deviations")
        return replace(self, **{name: getattr(self, name)[kept] for name in names})


def estimate(samples: Samples, means: Sequence[Mean], pairs: Sequence[tuple[int, int]] = ()) -> Estimation:
    """Each mean, and for each pair of them the second less the first."""
    parts = [_part(samples, mean) for mean in means]
    sums = [[part] for part in parts] + [[parts[first].negated(), parts[second]] for first, second in pairs]
    weights = csr_array(vstack([_unknown_weights(samples, terms) for terms in sums]))
    errors = errors_of_sums(samples.errors, weights)
    by_model = [Variance(float(variance), errors.freedom) for variance in errors.variances]
    by_design = [_by_design(samples, part) for part in parts]
    corrections = weights @ errors.sample_corrections
    # Each mean's correction and variance, from the draw where it can give them.
    settled = [found or (corrections[index], by_model[index]) for index, found in enumerate(by_design)]

    figures = []
    for index, (terms, places) in enumerate(zip(sums, [*zip(range(len(parts))), *pairs], strict=True)):
        correction = settled[places[-1]][0] - (settled[places[0]][0] if len(places) > 1 else 0)
        is_drawn = [by_design[place] is not None for place in places]
        # Under the model, two groups share part of their error, which cancels.
        scanned = _sum([settled[place][1] for place in places]) if any(is_drawn) else by_model[index]
        spreads = [_item_variance(samples, part, errors) for part in terms]
        for part, spread in zip(terms, spreads, strict=True):
            # A rejected sample may be any like the others.
            scanned = scanned.plus(Variance(spread * (1 / part.items - 1 / (part.items + part.lost))))
        sampling, smoothing = _sampling_variance(samples, terms, errors)
        scaled = np.concatenate([part.weights * samples.errors.sizes[part.rows] for part in terms])
        figures.append(
            Figure(
                uncorrected=float(sum(part.weights @ samples.values[part.rows] for part in terms)),
                correction=float(correction),
                basis="design" if all(is_drawn) else "model",
                scanned=scanned,
                sampling=sampling,
                smoothing=smoothing,
                item_variance=spreads[0],
                error_variance=float(
                    len(scaled) * scaled @ scaled * (errors.sample_variance + errors.cluster_variance)
                ),
            )
        )
    return Estimation(figures[: len(parts)], figures[len(parts) :], errors.sample_corrections * ~samples.analysed)


def equivalent_items(figure: Figure, items: int, level: float) -> int:
    """The fewest of these items, drawn at random and analysed, whose interval would be as narrow."""
    counts = np.arange(2, items + 1)
    widths = stats.t.ppf((1 + level) / 2, counts - 1) * np.sqrt(figure.item_variance * (1 / counts - 1 / items))
    return int(counts[np.argmax(widths <= figure.scanned.half_width(level))]) if items > 1 else items


def _part(samples: Samples, mean: Mean) -> _Part:
    rows = mean.rows[np.isfinite(samples.values[mean.rows])]
    items = np.unique(samples.items[rows], return_inverse=True)[1]
    sizes = np.bincount(items)
    shares = samples.item_weights[rows] / sizes[items]  # of the whole weight, so that an item's samples divide its own
    shares /= shares.sum()
    weights = shares * sizes[items] * samples.factors[rows]
    strata = np.full(len(rows), UNSTRATIFIED) if mean.strata is None else mean.strata[rows]
    terms, places = weights * samples.values[rows], np.unique(strata, return_inverse=True)[1]
    deviations = terms - shares * (np.bincount(places, terms) / np.bincount(places, shares))[places]
    return _Part(rows, mean.units[rows], strata, weights, deviations, len(sizes), len(mean.rows) - len(rows))


def _unknown_weights(samples: Samples, terms: Sequence[_Part]) -> csr_array:
    weights = np.zeros(len(samples.values))
    for part in terms:
        weights[part.rows] += part.weights
    return csr_array((weights * ~samples.analysed)[None])


def _by_design(samples: Samples, part: _Part) -> tuple[float, Variance] | None:
    """The difference estimator's correction and variance, given how many of the draw fell in this part's strata."""
    if samples.draw_strata is None:
        return None
    errors, strata, unknown = samples.errors, samples.draw_strata[part.rows], ~samples.analysed[part.rows]
    weighted = part.weights * errors.residuals[part.rows]
    is_drawn = np.isfinite(weighted) & (strata != NOT_DRAWN)
    if unknown.any() and is_drawn.sum() < FEWEST_DRAWN:
        return None
    pooled, pooled_count = _spread_of_draw(errors, np.where(samples.factors > 0, samples.draw_strata, NOT_DRAWN))
    correction, variances = 0.0, []
    for stratum in np.unique(strata[unknown]):
        inside = strata == stratum
        residuals, rest = weighted[inside & is_drawn], np.count_nonzero(inside & unknown)
        if (drawn := len(residuals)) < 2:
            return None
        spread = residuals.var(ddof=1)
        if pooled_count > drawn:
            # A few analyses often miss the rare large errors that the whole draw shows.
            spread = max(spread, pooled * np.mean((part.weights * errors.sizes[part.rows])[inside] ** 2))
        correction += rest * residuals.mean()
        variances.append(Variance(rest * (drawn + rest) / drawn * spread, drawn - 1))
    return correction, _sum(variances)


def _spread_of_draw(errors: Errors, strata: Indices) -> tuple[float, int]:
    """The variance of the drawn samples' errors within their strata, at size 1, and how many those samples are."""
    drawn = (strata != NOT_DRAWN) & np.isfinite(errors.residuals)
    z, places = (errors.residuals / errors.sizes)[drawn], np.unique(strata[drawn], return_inverse=True)[1]
    means = np.bincount(places, z) / np.bincount(places)
    return float(np.sum((z - means[places]) ** 2)) / max(len(z) - len(means), 1), len(z)


def _smoothing(samples: Samples, rows: Indices, weights: Floats, units: Indices, errors: SumErrors) -> float:
    """Return what the errors add to a sum of squares over units, since estimates vary less than true values."""
    scaled = weights * samples.errors.sizes[rows] * ~samples.analysed[rows]
    shared = _totals(units * len(samples.values) + samples.errors.clusters[rows], scaled)
    return float(errors.sample_variance * scaled @ scaled + errors.cluster_variance * shared @ shared)


def _item_variance(samples: Samples, part: _Part, errors: SumErrors) -> float:
    items = samples.items[part.rows]
    squares = np.sum(_totals(items, part.deviations) ** 2) * part.items / max(part.items - 1, 1)
    return float(part.items * (squares + _smoothing(samples, part.rows, part.weights, items, errors)))


def _sampling_variance(samples: Samples, terms: Sequence[_Part], errors: SumErrors) -> tuple[Variance | None, float]:
    """Return the variance between the units' totals within each stratum, and the part of it that is smoothing.

    A unit that is in both terms gives its own difference.
    """
    variances, smoothing = [], 0.0
    for stratum in np.unique(np.concatenate([part.strata for part in terms])):
        inside = [part.within(stratum) for part in terms if stratum in part.strata]
        are_paired = len(inside) > 1 and len(np.intersect1d(inside[0].units, inside[1].units))
        for parts in [inside] if are_paired else [[part] for part in inside]:
            counts = [len(np.unique(part.units)) for part in parts]
            if min(counts) < 2:
                return None, 0
            rows, units = np.concatenate([part.rows for part in parts]), np.concatenate([part.units for part in parts])
            deviations = [part.deviations * np.sqrt(n / (n - 1)) for part, n in zip(parts, counts, strict=True)]
            hidden = _smoothing(samples, rows, np.concatenate([part.weights for part in parts]), units, errors)
            squares = float(np.sum(_totals(units, np.concatenate(deviations)) ** 2))
            variances.append(Variance(squares + hidden, min(counts) - 1))
            smoothing += hidden
    return _sum(variances), smoothing


def _sum(variances: Sequence[Variance]) -> Variance:
    return reduce(Variance.plus, variances, Variance(0))


def _totals(labels: Indices, values: Floats) -> Floats:
    return np.asarray(np.bincount(np.unique(labels, return_inverse=True)[1], values), float)
