"""Conformal prediction intervals from cross-validated errors.

Each error is divided by the size expected at its sample's level and novelty. An interval is a new sample's expected
size times a quantile of those ratios, so it widens for high values and unfamiliar spectra.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from math import ceil
from typing import Self

import numpy as np
from scipy.optimize import minimize

from loamlight.arrays import Floats, Indices, Mask
from loamlight.calibration.groups import Metadata, cells, columns_of

# Expected error = level^a x novelty^b. Few labels say little about a and b, so both are drawn toward a prior.
PRIOR_POWERS = np.array([0.8, 0.3])
PRIOR_SPREAD = 0.12
POWER_BOUNDS = [(0.1, 1.5), (0.2, 1.5)]


@dataclass(frozen=True, eq=False)
class Intervals:
    lowest: float  # the smallest reference value
    typical_height: float  # of reference values above it
    powers: Floats
    misses: Floats  # each reference value less its estimate, over its expected size; ascending
    estimates: Floats  # these two are the samples behind `misses`
    reference: Floats
    base_level: float = 0.5  # the level of an estimate at the lowest reference value; it rises by 1 a typical height
    least_novelty: float = 0.25  # a scan that is nearer still gets no narrower interval
    tail_reach: float = 2  # the next miss may be the worst yet, by up to this factor
    matched_level: float = 0.9  # at which a normal error is given the same interval

    @classmethod
    def fit(cls, estimates: Floats, reference: Floats, novelty: Floats) -> Self:
        """Size the intervals on held-out errors.

        `estimates` and `novelty` must come from fits that left each sample out.
        """
        lowest = float(reference.min())
        start = cls(lowest, float(np.mean(reference - lowest)) or 1.0, PRIOR_POWERS, np.empty(0), estimates, reference)
        errors, factors = np.abs(estimates - reference), start._log_factors(estimates, novelty)
        # One mistyped reference value must not set the shape.
        bounded = np.minimum(errors, np.quantile(errors, 0.95)) + 1e-9 * start.typical_height

        def misfit(powers: Floats) -> float:
            """Laplace errors' negative log likelihood at its best overall scale, plus the prior's."""
            log_sizes = factors @ powers
            fit = len(errors) * np.log(np.mean(bounded / np.exp(log_sizes))) + log_sizes.sum()
            return float(fit + (((powers - PRIOR_POWERS) / PRIOR_SPREAD) ** 2).sum() / 2)

        powers = minimize(misfit, PRIOR_POWERS, bounds=POWER_BOUNDS).x
        return replace(start, powers=powers).recalibrated(estimates, reference, novelty)

    def recalibrated(self, estimates: Floats, reference: Floats, novelty: Floats) -> Self:
        """Size the intervals on other errors, keeping how they grow with level and novelty."""
        misses = np.sort((reference - estimates) / self.sizes(estimates, novelty))
        return replace(self, misses=misses, estimates=estimates, reference=reference)

    def widened(self, factor: float) -> Self:
        return replace(self, misses=factor * self.misses)

    def no_narrower_than(self, other: Self, level: float) -> Self:
        width, least = (float(np.quantile(each.ratios, level, method="weibull")) for each in (self, other))
        return self.widened(max(least / width, 1)) if width else other

    @cached_property
    def ratios(self) -> Floats:
        return np.sort(np.abs(self.misses))

    def chances_below(self, limits: Floats, estimates: Floats, sizes: Floats) -> Floats:
        """The chance that each sample's true value lies below each limit: (samples, limits)."""
        count, reach = len(self.misses), self.tail_reach * self.ratios[-1] + 1e-12
        needed = (limits - estimates[:, None]) / sizes[:, None]
        return np.interp(needed, [-reach, *self.misses, reach], np.arange(count + 2) / (count + 1))

    def _log_factors(self, estimates: Floats, novelty: Floats) -> Floats:
        level = self.base_level + np.maximum(estimates - self.lowest, 0) / self.typical_height
        return np.column_stack([np.log(level), np.log(np.maximum(novelty, self.least_novelty))])

    def sizes(self, estimates: Floats, novelty: Floats) -> Floats:
        return np.exp(self._log_factors(estimates, novelty) @ self.powers)

    def usual_errors(self, estimates: Floats, novelty: Floats) -> Floats:
        """The RMSE to expect of each sample."""
        return np.asarray(np.sqrt(np.mean(self.misses**2)) * self.sizes(estimates, novelty))

    def half_widths(self, estimates: Floats, novelty: Floats, level: float) -> Floats | None:
        """Half of each interval's width, or None when there are too few errors to know so high a quantile."""
        rank = max(ceil((len(self.ratios) + 1) * level - 1e-9), 1)
        return self.ratios[rank - 1] * self.sizes(estimates, novelty) if rank <= len(self.ratios) else None

    def shortfall(self, level: float) -> str:
        needed = ceil(level / (1 - level) - 1e-9)
        return (
            f"An interval at level {level:g} needs {needed} labeled samples, and the model has"
            f" {len(self.ratios)}. Ask for a lower level, or add reference values."
        )


@dataclass(frozen=True, eq=False)
class KnownGroups:
    """The groups that a model learned from. Their further samples are easier, and have intervals of their own."""

    by: str
    names: Sequence[str]  # the group of each of the domain's known spectra
    intervals: Intervals
    majority: float = 0.5  # of the samples that name a known group, more than this share must resemble it

    def hold(self, ids: Sequence[str], metadata: Metadata, nearest: Indices) -> Mask:
        """Which samples belong to a known group.

        Names such as `pit 1` recur at new sites, so most samples must have their group among their `nearest`.
        """
        known = set(self.names) - {""}
        named = cells(self.by, ids, columns_of([metadata.get(name, {}) for name in ids]))
        claims = np.array([group in known for group in named], bool)
        alike = sum(
            group in {self.names[row] for row in rows}
            for group, rows in zip(compress(named, claims), nearest[claims], strict=True)
        )
        return claims if alike > self.majority * claims.sum() else np.zeros_like(claims)
