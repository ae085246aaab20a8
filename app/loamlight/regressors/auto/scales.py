"""The scales on which the target is modelled: as it is, as its root and as its logarithm."""

from typing import NamedTuple, Self

import numpy as np

from loamlight.arrays import Floats

NAMES = ("linear", "root", "log")
OVERFLOW = 700  # a larger power of e is infinite; the bounds lie far below it
MARGIN = 0.5  # how far an estimate may go beyond the known values, as a share of their range


class Scales(NamedTuple):
    origin: float  # below every value, so that each has a logarithm
    lowest: float
    highest: float

    @classmethod
    def of(cls, y: Floats) -> Self:
        least, most, margin = float(y.min()), float(y.max()), MARGIN * float(np.ptp(y))
        if least < 0:
            return cls(least - (float(y.std()) or 1), least - margin, most + margin)
        # Values near zero would otherwise lie far out on the log scale, and dominate it.
        origin = min(0, least - (float(y.mean()) / 20 or 1))
        return cls(origin, max(0, least - margin), most + margin)

    def forward(self, y: Floats) -> Floats:
        """(...) -> (..., 3)"""
        above = y - self.origin
        return np.stack([above, np.sqrt(above), np.log(above)], axis=-1)

    def back(self, estimates: Floats) -> Floats:
        """(..., 3) -> (..., 3), each in the target's unit and within bounds."""
        above = estimates.copy()
        above[..., 1] = np.maximum(estimates[..., 1], 0) ** 2
        above[..., 2] = np.exp(np.minimum(estimates[..., 2], OVERFLOW))
        return self.bounded(above + self.origin)

    def bounded(self, y: Floats) -> Floats:
        return np.minimum(np.maximum(y, self.lowest), self.highest)
