"""The least-squares line of estimates against reference values, with its confidence band."""

import numpy as np
from pydantic import BaseModel, Field
from scipy import stats

from loamlight.arrays import Floats

LEVEL = 0.95
POSITIONS = 40


class FittedLine(BaseModel):
    slope: float
    intercept: float
    reference: list[float] = Field(description="evenly spaced over the reference values")
    fitted: list[float]
    lower: list[float] = Field(description="the band bounds the line itself, not a single estimate")
    upper: list[float]


def fitted_line(reference: Floats, estimates: Floats) -> FittedLine | None:
    """Fit estimates against reference values. None with fewer than three points, or if all have one reference."""
    count = len(reference)
    if count < 3 or not np.ptp(reference):
        return None
    centred = reference - reference.mean()
    intercept, slope = np.polynomial.polynomial.polyfit(reference, estimates, 1)
    residuals = estimates - intercept - slope * reference
    positions = np.linspace(reference.min(), reference.max(), POSITIONS)
    leverage = 1 / count + (positions - reference.mean()) ** 2 / (centred @ centred)
    half_width = stats.t.isf((1 - LEVEL) / 2, count - 2) * np.sqrt(leverage * (residuals @ residuals) / (count - 2))
    fitted = intercept + slope * positions
    return FittedLine(
        slope=slope,
        intercept=intercept,
        reference=positions.tolist(),
        fitted=fitted.tolist(),
        lower=(fitted - half_width).tolist(),
        upper=(fitted + half_width).tolist(),
    )
