"""Properties that are parts of one whole, as clay, silt and sand are, and the limits that no estimate may pass."""

import re
from collections.abc import Mapping
from itertools import combinations
from statistics import fmean

import numpy as np

from loamlight.arrays import Floats
from loamlight.schemas.panels import Whole

TOTALS = (1, 100, 1000)
MOST_PARTS = 6
SLACK = 0.03  # of the total, within which nine in ten samples must add up
FEWEST_SAMPLES = 8
_CEILINGS = {"%": 100, "g/100g": 100, "dag/kg": 100, "g/kg": 1000, "mg/g": 1000, "‰": 1000}


def find_wholes(values: Mapping[str, Mapping[str, float]]) -> list[Whole]:
    """From each property's reference values, by sample id. A property is part of one whole at most."""
    samples = sorted({name for own in values.values() for name in own})
    names = [name for name, own in values.items() if own and min(own.values()) >= 0]
    table = np.array([[values[name].get(sample, np.nan) for sample in samples] for name in names])
    means, found = [fmean(values[name].values()) for name in names], []
    for size in range(2, MOST_PARTS + 1):
        for parts in combinations(range(len(names)), size):
            total = _nearest_total(sum(means[part] for part in parts))
            if total and (misfit := _misfit(table[list(parts)], total)) is not None:
                found.append((misfit, Whole(parts=[names[part] for part in parts], total=total)))
    wholes: list[Whole] = []
    for _, whole in sorted(found, key=lambda pair: pair[0]):
        if not any(set(whole.parts) & set(other.parts) for other in wholes):
            wholes.append(whole)
    return wholes


def _nearest_total(mean: float) -> float | None:
    return next((total for total in TOTALS if abs(mean - total) < 0.1 * total), None)


def _misfit(parts: Floats, total: float) -> float | None:
    """None unless the parts add up, and vary far more than their sum does."""
    parts = parts[:, np.isfinite(parts).all(axis=0)]
    if parts.shape[1] < FEWEST_SAMPLES:
        return None
    gaps = np.abs(parts.sum(axis=0) - total)
    if np.quantile(gaps, 0.9) > min(SLACK * total, parts.std(axis=1).max() / 2):
        return None
    return float(np.minimum(gaps, SLACK * total).mean())


def reconciled(estimates: Floats, errors: Floats, total: float) -> Floats:
    """Estimates that add up, both (parts, samples). Each part moves in proportion to its squared expected error."""
    weights = errors**2 + 1e-12
    moved = np.maximum(estimates + (total - estimates.sum(axis=0)) * weights / weights.sum(axis=0), 0)
    return np.asarray(np.where(np.isfinite(moved).all(axis=0), moved * total / moved.sum(axis=0), estimates))


def ceiling(name: str, unit: str | None) -> float | None:
    """The most that a property can be, where its unit or name says so."""
    return 14 if re.match(r"ph(?![a-z])", name) else _CEILINGS.get((unit or "").replace(" ", "").lower())
