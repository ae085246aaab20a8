"""The scale on which an archive's property is modelled."""

from typing import NamedTuple, Self

import numpy as np
from scipy.stats import skew

from loamlight.arrays import Floats
from loamlight.regressors.auto.scales import Scales

POWERS = (1, 1 / 2, 1 / 3)


class PowerScale(NamedTuple):
    """The power of the property that is least skewed in the archive, standardised."""

    origin: float
    power: float
    mean: float
    deviation: float

    @classmethod
    def of(cls, y: Floats, powers: tuple[float, ...] = POWERS) -> Self:
        origin = Scales.of(y).origin
        power = min(powers, key=lambda power: abs(skew((y - origin) ** power)))
        raised = (y - origin) ** power
        return cls(origin, power, float(raised.mean()), float(raised.std()))

    def forward(self, y: Floats) -> Floats:
        above = y - self.origin
        return np.asarray((np.sign(above) * np.abs(above) ** self.power - self.mean) / self.deviation)

    def back(self, target: Floats) -> Floats:
        raised = target * self.deviation + self.mean
        return np.asarray(np.sign(raised) * np.abs(raised) ** (1 / self.power) + self.origin)

    def divided(self, factor: float) -> Self:
        """The same scale for values that are `factor` times smaller."""
        raised = factor**self.power
        return type(self)(self.origin / factor, self.power, self.mean / raised, self.deviation / raised)

    def log_slope(self, y: Floats) -> float:
        """The log Jacobian of `forward`, by which likelihoods on different scales compare."""
        above = np.maximum(np.abs(y - self.origin), 0.01 * self.mean ** (1 / self.power))  # the slope at 0 is infinite
        slopes = self.power * above ** (self.power - 1) / self.deviation
        return float(np.log(slopes).sum())
