"""How well estimates agree with reference values."""

import numpy as np

from loamlight.arrays import Floats
from loamlight.schemas.metrics import Category, Scores


def rmse(predicted: Floats, reference: Floats) -> float:
    return float(np.sqrt(np.mean((predicted - reference) ** 2)))


def gain(error: float, baseline: float) -> float | None:
    """The fall in an error from its baseline, in per cent."""
    return _ratio(100 * (baseline - error), baseline)


def rpd_category(rpd: float) -> Category:
    """Viscarra Rossel's categories, as the salinity study gives them."""
    if rpd >= 1.8:
        return "A" if rpd >= 2.5 else "B" if rpd >= 2 else "C"
    return "D" if rpd > 1.4 else "E" if rpd > 1 else "F"


def score(predicted: Floats, reference: Floats) -> Scores:
    n, error = len(reference), rmse(predicted, reference)
    x, z = reference - reference.mean(), predicted - predicted.mean()
    total = float(x @ x) if np.ptp(reference) else 0.0
    slope = _ratio(x @ z, total)
    rpd = _ratio(reference.std(ddof=1), error) if total else None
    return Scores(
        n=n,
        rmse=error,
        r2=_ratio(total - n * error**2, total),
        squared_correlation=_ratio((x @ z) ** 2, total * (z @ z)),
        bias=float(np.mean(predicted - reference)),
        sep=float(np.std(predicted - reference, ddof=1)) if n > 1 else None,
        slope=slope,
        intercept=None if slope is None else float(predicted.mean() - slope * reference.mean()),
        rpd=rpd,
        rpiq=_ratio(np.ptp(np.quantile(reference, [0.25, 0.75])), error) if total else None,
        rpd_category=None if rpd is None else rpd_category(rpd),
    )


def _ratio(numerator: float, denominator: float) -> float | None:
    return float(numerator / denominator) if denominator else None


def is_weak(cross_validated: Floats, reference: Floats) -> bool:
    """Whether these estimates are hardly better than the mean of the reference values."""
    return (score(cross_validated, reference).r2 or 0) < 0.1
