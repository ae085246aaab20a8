"""Conformal prediction intervals from cross-validated errors.

Each error is divided by the size expected at its sample's level and novelty. An interval is a new sample's expected
size times a quantile of those ratios, so it widens for high values and unfamiliar spectra.
"""

from dataclasses import dataclass, replace
from math import ceil
from typing import Self

import numpy as np
from scipy.optimize import minimize

from loamlight.arrays import Floats

# Expected error = level^a x novelty^b. Few labels say little about a and b, so both are drawn toward a prior.
PRIOR_POWERS = np.array([0.8, 0.3])
PRIOR_SPREAD = 0.12
POWER_BOUNDS = [(0.1, 1.5), (0.2, 1.5)]


@dataclass(frozen=True, eq=False)
class Intervals:
    lowest: float  # the smallest reference value
    typical_height: float  # of reference values above it
    powers: Floats
    ratios: Floats  # ascending

    @classmethod
    def fit(cls, estimates: Floats, reference: Floats, novelty: Floats) -> Self:
        """`estimates` and `novelty` must come from fits that left each sample out."""
        lowest = float(reference.min())
        start = cls(lowest, float(np.mean(reference - lowest)) or 1.0, PRIOR_POWERS, np.empty(0))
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
        """The same shape, sized on other errors."""
        return replace(self, ratios=np.sort(np.abs(estimates - reference) / self.sizes(estimates, novelty)))

    def _log_factors(self, estimates: Floats, novelty: Floats) -> Floats:
        level = 0.5 + np.maximum(estimates - self.lowest, 0) / self.typical_height
        return np.column_stack([np.log(level), np.log(np.maximum(novelty, 0.25))])

    def sizes(self, estimates: Floats, novelty: Floats) -> Floats:
        return np.exp(self._log_factors(estimates, novelty) @ self.powers)

    def half_widths(self, estimates: Floats, novelty: Floats, level: float) -> Floats | None:
        """None when there are too few errors to know so high a quantile."""
        rank = max(ceil((len(self.ratios) + 1) * level - 1e-9), 1)
        return self.ratios[rank - 1] * self.sizes(estimates, novelty) if rank <= len(self.ratios) else None

    def shortfall(self, level: float) -> str:
        needed = ceil(level / (1 - level) - 1e-9)
        return (
            f"An interval at level {level:g} needs {needed} labeled samples, and the model has"
            f" {len(self.ratios)}. Ask for a lower level, or add reference values."
        )
