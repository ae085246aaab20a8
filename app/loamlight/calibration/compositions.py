"""Compositions: properties that add up to a total, as clay, silt and sand do."""

from collections.abc import Mapping
from itertools import combinations, product
from statistics import fmean

import numpy as np

from loamlight.arrays import Floats, Indices, Mask
from loamlight.schemas.panels import Composition

TOTALS = (1, 100, 1000)
MOST_PARTS = 6
SLACK = 0.03  # of the total, within which nine in ten samples must add up
FEWEST_SAMPLES = 8


def find_compositions(values: Mapping[str, Mapping[str, float]]) -> list[Composition]:
    """Find the properties whose reference values, by sample id, add up. Each is part of one composition at most."""
    samples = sorted({name for by_sample in values.values() for name in by_sample})
    names = [name for name, by_sample in values.items() if by_sample and min(by_sample.values()) >= 0]
    table = np.array([[values[name].get(sample, np.nan) for sample in samples] for name in names])
    means, found = np.array([fmean(values[name].values()) for name in names]), []
    for size, total in product(range(2, min(MOST_PARTS, len(names)) + 1), TOTALS):
        for parts in _plausible_parts(table, means, size, total):
            if (misfit := _misfit(table[parts], total)) is not None:
                found.append((misfit, Composition(parts=[names[part] for part in parts], total=total)))
    compositions: list[Composition] = []
    for _, candidate in sorted(found, key=lambda pair: pair[0]):
        if not any(set(candidate.parts) & set(other.parts) for other in compositions):
            compositions.append(candidate)
    return compositions


def _plausible_parts(table: Floats, means: Floats, size: int, total: float) -> Indices:
    """List the sets that might add up, judged by their means and a few samples: 30 properties give 600,000 sets."""
    sets = np.array(list(combinations(np.flatnonzero(means < total).tolist(), size)), np.intp).reshape(-1, size)
    sets = sets[np.abs(means[sets].sum(axis=1) - total) < 0.1 * total]
    fullest = table[:, np.argsort(np.isnan(table).sum(axis=0), kind="stable")[:20]]
    gaps = np.abs(sum(fullest[part] for part in sets.T) - total)
    return np.asarray(sets[(gaps > SLACK * total).mean(axis=1) <= 0.3])


def _misfit(parts: Floats, total: float) -> float | None:
    """Return the mean gap from the total. None unless the parts add up, and vary far more than their sum does."""
    parts = parts[:, np.isfinite(parts).all(axis=0)]
    if parts.shape[1] < FEWEST_SAMPLES:
        return None
    gaps = np.abs(parts.sum(axis=0) - total)
    if np.quantile(gaps, 0.9) > min(SLACK * total, parts.std(axis=1).max() / 2):
        return None
    return float(np.minimum(gaps, SLACK * total).mean())


def reconciled(estimates: Floats, errors: Floats, total: float, is_corrected: Mask | None = None) -> Floats:
    """Estimates that add up, both (parts, samples). Each part moves in proportion to its squared expected error.

    So an analysis, whose error is given as 0, never moves. A part that was corrected against the wet lab stays while
    others can move, since they still have the bias.
    """
    weights = errors**2
    if is_corrected is not None:
        weights = np.where(is_corrected[:, None] & (weights[~is_corrected].sum(axis=0) > 0), 0, weights)
    is_fixed = errors == 0
    left = np.maximum(total - np.where(is_fixed, estimates, 0).sum(axis=0), 0)
    with np.errstate(invalid="ignore"):  # where no part can move
        moved = estimates + (total - estimates.sum(axis=0)) * weights / weights.sum(axis=0)
    moved = np.where(is_fixed, 0, np.maximum(moved, 0))
    scaled = moved * left / np.maximum(moved.sum(axis=0), np.finfo(float).tiny)
    return np.asarray(np.where(is_fixed | ~np.isfinite(scaled).all(axis=0), estimates, scaled))


def parts_disagree(estimates: Floats, errors: Floats, total: float, most_gap: float) -> Mask:
    """Mark the samples whose parts miss the total by more than their errors explain."""
    return np.asarray(np.abs(estimates.sum(axis=0) - total) > most_gap * np.sqrt((errors**2).sum(axis=0)))
