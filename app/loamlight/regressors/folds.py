"""Cross-validation folds, as one fold number for each sample."""

from collections.abc import Iterator

import numpy as np

from loamlight.arrays import Floats, Indices, Mask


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
    return assign_folds(samples, folds, tuning_groups(groups))


def splits(fold_of: Indices) -> Iterator[tuple[Mask, Mask]]:
    """The training and held-out rows of each fold."""
    for fold in range(fold_of.max(initial=-1) + 1):
        yield fold_of != fold, fold_of == fold


def sampled_rows(rows: int, most: int) -> Indices:
    """All rows, or a reproducible random sample of `most`, in order."""
    return np.arange(rows) if rows <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def tuning_groups(groups: Indices | None, rows: Indices | slice = slice(None)) -> Indices | None:
    """The groups of these rows, or None if keeping them whole would change nothing or leave nothing."""
    return groups[rows] if groups is not None and 1 < len(np.unique(groups[rows])) < len(groups[rows]) else None


def rows_of_groups(groups: Indices) -> list[Indices]:
    """One (groups, rows) array for each size of group, so that groups of a size can be solved together."""
    order = np.argsort(groups, kind="stable")
    _, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    return [order[starts[sizes == size, None] + np.arange(size)] for size in np.unique(sizes)]


def weighted_blocks(vectors: Floats, weights: Floats) -> Floats:
    """V diag(w) V' for each group and each row of weights: (groups, rows, k), (w, k) -> (w, groups, rows, rows)."""
    if (rows := vectors.shape[1]) < len(weights):  # the same sums, in fewer passes over the vectors
        columns = [np.tensordot(weights, vectors * vectors[:, [row]], (1, 2)) for row in range(rows)]
        return np.stack(columns, axis=-1)
    return np.stack([(vectors * row) @ vectors.mT for row in weights])
