"""Properties that are parts of one whole, as clay, silt and sand are, and the limits that no estimate may pass."""

import re
from collections.abc import Mapping
from itertools import combinations, product
from statistics import fmean

import numpy as np

from loamlight.arrays import Floats, Indices, Mask
from loamlight.schemas.panels import Whole

TOTALS = (1, 100, 1000)
MOST_PARTS = 6
SLACK = 0.03  # of the total, within which nine in ten samples must add up
FEWEST_SAMPLES = 8
MOST_GAP = 2.5  # times the error of the parts' sum
_CEILINGS = {"%": 100, "g/100g": 100, "dag/kg": 100, "g/kg": 1000, "mg/g": 1000, "‰": 1000}


def find_wholes(values: Mapping[str, Mapping[str, float]]) -> list[Whole]:
    """From each property's reference values, by sample id. A property is part of one whole at most."""
    samples = sorted({name for own in values.values() for name in own})
    names = [name for name, own in values.items() if own and min(own.values()) >= 0]
    table = np.array([[values[name].get(sample, np.nan) for sample in samples] for name in names])
    means, found = np.array([fmean(values[name].values()) for name in names]), []
    for size, total in product(range(2, min(MOST_PARTS, len(names)) + 1), TOTALS):
        for parts in _plausible_parts(table, means, size, total):
            if (misfit := _misfit(table[parts], total)) is not None:
                found.append((misfit, Whole(parts=[names[part] for part in parts], total=total)))
    wholes: list[Whole] = []
    for _, whole in sorted(found, key=lambda pair: pair[0]):
        if not any(set(whole.parts) & set(other.parts) for other in wholes):
            wholes.append(whole)
    return wholes


def _plausible_parts(table: Floats, means: Floats, size: int, total: float) -> Indices:
    """Thirty properties have 600,000 sets of six, so the means and a few samples rule out nearly all at once."""
    sets = np.array(list(combinations(np.flatnonzero(means < total).tolist(), size)), np.intp).reshape(-1, size)
    sets = sets[np.abs(means[sets].sum(axis=1) - total) < 0.1 * total]
    fullest = table[:, np.argsort(np.isnan(table).sum(axis=0), kind="stable")[:20]]
    gaps = np.abs(sum(fullest[part] for part in sets.T) - total)
    return np.asarray(sets[(gaps > SLACK * total).mean(axis=1) <= 0.3])


def _misfit(parts: Floats, total: float) -> float | None:
    """None unless the parts add up, and vary far more than their sum does."""
    parts = parts[:, np.isfinite(parts).all(axis=0)]
    if parts.shape[1] < FEWEST_SAMPLES:
        return None
    gaps = np.abs(parts.sum(axis=0) - total)
    if np.quantile(gaps, 0.9) > min(SLACK * total, parts.std(axis=1).max() / 2):
        return None
    return float(np.minimum(gaps, SLACK * total).mean())


def reconciled(estimates: Floats, errors: Floats, total: float, is_corrected: Mask | None = None) -> Floats:
    """Estimates that add up, both (parts, samples). Each part moves in proportion to its squared expected error.

    A part that was corrected against the wet lab stays while the others can move, since they still have the bias.
    """
    weights = errors**2 + 1e-12
    if is_corrected is not None and not is_corrected.all():
        weights[is_corrected] = 0
    moved = np.maximum(estimates + (total - estimates.sum(axis=0)) * weights / weights.sum(axis=0), 0)
    return np.asarray(np.where(np.isfinite(moved).all(axis=0), moved * total / moved.sum(axis=0), estimates))


def parts_disagree(estimates: Floats, errors: Floats, total: float) -> Mask:
    """Where they miss the total by more than their errors explain, so that one at least is far off."""
    return np.asarray(np.abs(estimates.sum(axis=0) - total) > MOST_GAP * np.sqrt((errors**2).sum(axis=0)))


def ceiling(name: str, unit: str | None) -> float | None:
    """The most that a property can be, where its unit or name says so."""
    return 14 if re.match(r"ph(?![a-z])", name) else _CEILINGS.get((unit or "").replace(" ", "").lower())
