"""Cross-validation folds, as one fold number for each sample."""

from collections.abc import Iterator

import numpy as np

from loamlight.arrays import Indices, Mask


def assign_folds(samples: int, folds: int | None, groups: Indices | None = None, seed: int = 0) -> Indices:
    """Shuffled folds of nearly equal size that keep each group whole. With `folds` None, each group is a fold."""
    group_of = np.arange(samples) if groups is None else np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(group_of)
    if folds is None or folds >= len(sizes):
        return group_of
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    fold_of, filled = np.empty(len(sizes), np.intp), np.zeros(folds, np.intp)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        fold_of[group] = filled.argmin()
        filled[fold_of[group]] += sizes[group]
    return fold_of[group_of]


def tuning_folds(samples: int, folds: int | None, groups: Indices | None) -> Indices:
    """Folds inside one fit, where a single group may be all that is left."""
    return assign_folds(samples, folds, groups if groups is not None and np.ptp(groups) else None)


def splits(fold_of: Indices) -> Iterator[tuple[Mask, Mask]]:
    """The training and held-out rows of each fold."""
    for fold in range(fold_of.max() + 1):
        yield fold_of != fold, fold_of == fold


def sampled_rows(rows: int, most: int) -> Indices:
    """All rows, or a reproducible random sample of `most`, in order."""
    return np.arange(rows) if rows <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
