"""The standards of a transfer. Its map pulls any scan toward them, so the other flags cannot see past it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from loamlight.arrays import Floats, Mask

REACH = 1.5  # times the distance within which nine in ten standards have another
MARGIN = 0.25  # of the range of their estimates


@dataclass(frozen=True, eq=False)
class Standards:
    points: Floats  # their scans on the second instrument, unmapped, as `Domain.points_of` gives them
    reach: float
    lowest: float  # these two bound the estimates that they vouch for
    highest: float

    @classmethod
    def of(cls, points: Floats, estimates: Floats) -> Self:
        nearest, margin = np.sort(cdist(points, points), axis=1)[:, 1], MARGIN * np.ptp(estimates)
        return cls(points, REACH * float(np.quantile(nearest, 0.9)), estimates.min() - margin, estimates.max() + margin)

    def corrected(self, offset: float, slope: float) -> Self:
        return replace(self, lowest=offset + slope * self.lowest, highest=offset + slope * self.highest)

    def exclude(self, points: Floats, estimates: Floats) -> Mask:
        """Which scans are unlike every standard, or have an estimate beyond theirs."""
        is_far = cdist(points, self.points).min(axis=1) > self.reach
        return np.asarray(is_far | (estimates < self.lowest) | (estimates > self.highest))
