"""Kennard-Stone selection: start from the farthest pair, then keep adding the sample farthest from those chosen."""

import numpy as np

from loamlight.arrays import Floats, Indices

BLOCK_ROWS = 256
BLOCKS_AT_ONCE = 8
MOST_PAIR_PRODUCTS = 10**8  # bounds the search for the farthest pair on data with no extremes


class _Centred:
    """Rows less their mean, which keeps distances exact. A library's rows are never all copied for that."""

    def __init__(self, X: Floats) -> None:
        self._X, self._mean = X, X.mean(axis=0)
        blocks = (self[start : start + BLOCK_ROWS] for start in range(0, len(X), BLOCK_ROWS))
        self.norms = np.concatenate([np.vecdot(block, block) for block in blocks])

    def __getitem__(self, rows: slice | Indices) -> Floats:
        return np.asarray(self._X[rows] - self._mean)

    def between(self, rows: Indices, others: Indices) -> Floats:
        """Squared distances, (rows, others)."""
        return np.asarray(self.norms[rows, None] + self.norms[others] - 2 * (self[rows] @ self[others].T))

    def to_nearest(self, chosen: Indices) -> Floats:
        """Each row's squared distance from the nearest of the chosen."""
        targets = -2 * self[chosen].T
        offsets, step = self.norms[chosen] - self._mean @ targets, BLOCKS_AT_ONCE * BLOCK_ROWS
        blocks = (self._X[start : start + step] @ targets + offsets for start in range(0, len(self._X), step))
        return np.asarray(self.norms + np.concatenate([block.min(axis=1) for block in blocks]))


def kennard_stone(X: Floats, count: int | None = None) -> Indices:
    """The first `count` rows in order of selection. Time is linear in rows x count, and memory in rows."""
    count = len(X) if count is None else min(count, len(X))
    if len(X) < 2:
        return np.arange(count)
    centred, nearest = _Centred(X), np.full(len(X), np.inf)
    order = latest = list(_farthest_pair(centred))
    while len(order) < count:
        np.minimum(nearest, centred.to_nearest(np.array(latest)), out=nearest)
        nearest[latest] = -np.inf
        latest = _next_choices(centred, nearest)
        order = order + latest
    return np.array(order[:count], np.intp)


def _next_choices(centred: _Centred, nearest: Floats) -> list[int]:
    """Choose among the leading rows alone for as long as they beat all others, whose distances can only fall.

    The order is the textbook's, but one pass over X then serves many choices.
    """
    ranked = np.argsort(-nearest, kind="stable")
    leaders, bar = np.sort(ranked[:BLOCK_ROWS]), nearest[ranked[BLOCK_ROWS:]].max(initial=-np.inf)
    between, distances, choices = centred.between(leaders, leaders), nearest[leaders], []
    while distances[best := distances.argmax()] >= bar and distances[best] > -np.inf:
        choices.append(int(leaders[best]))
        np.minimum(distances, between[best], out=distances)
        distances[best] = -np.inf
    return choices


def _farthest_pair(centred: _Centred) -> tuple[int, int]:
    """Find the two rows farthest apart. The sum of their distances from the centre rules out most pairs."""
    outward = np.argsort(-centred.norms, kind="stable")
    radii = np.sqrt(centred.norms[outward])
    longest, pair, products = -1.0, (int(outward[0]), int(outward[1])), 0
    for start in range(0, len(radii) - 1, BLOCK_ROWS):
        reach = int(np.count_nonzero(radii + radii[start] > np.sqrt(max(longest, 0))))
        if reach <= start + 1 or products > MOST_PAIR_PRODUCTS:
            break
        rows = outward[start : start + BLOCK_ROWS]
        for partners in np.array_split(outward[start:reach], (reach - start) // (BLOCKS_AT_ONCE * BLOCK_ROWS) + 1):
            squared = np.where(rows[:, None] == partners, -np.inf, centred.between(rows, partners))
            products += squared.size
            if squared.max() > longest:
                first, second = np.unravel_index(squared.argmax(), squared.shape)
                longest, pair = float(squared.max()), (int(rows[first]), int(partners[second]))
    return min(pair), max(pair)
