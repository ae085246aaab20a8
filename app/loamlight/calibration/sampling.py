"""Kennard-Stone selection: start from the farthest pair, then keep adding the sample farthest from those chosen."""

import numpy as np

from loamlight.arrays import Floats, Indices

BLOCK_ROWS = 256
MOST_GRAM_ROWS = 4_000  # up to here, one matrix product beats a product for each choice
MOST_PAIR_PRODUCTS = 10**8  # bounds the search for the farthest pair on data with no extremes


def kennard_stone(X: Floats, count: int | None = None) -> Indices:
    """The first `count` rows in order of selection. Time is linear in rows x count, and memory in rows."""
    count = len(X) if count is None else min(count, len(X))
    if len(X) < 2:
        return np.arange(count)
    X = X - X.mean(axis=0)
    norms = np.vecdot(X, X)
    gram = X @ X.T if len(X) <= min(MOST_GRAM_ROWS, 20 * count) else None
    order, nearest = list(_farthest_pair(X, norms)), np.full(len(X), np.inf)
    for position in range(count - 1):
        row = order[position]
        np.minimum(nearest, norms + norms[row] - 2 * (X @ X[row] if gram is None else gram[row]), out=nearest)
        nearest[row] = -np.inf
        if position:
            order.append(int(nearest.argmax()))
    return np.array(order[:count], np.intp)


def _farthest_pair(X: Floats, norms: Floats) -> tuple[int, int]:
    """Two rows lie no farther apart than the sum of their distances from the centre, which rules out most pairs."""
    outward = np.argsort(-norms, kind="stable")
    radii = np.sqrt(norms[outward])
    longest, pair, products = -1.0, (int(outward[0]), int(outward[1])), 0
    for start in range(0, len(X) - 1, BLOCK_ROWS):
        reach = int(np.count_nonzero(radii + radii[start] > np.sqrt(max(longest, 0))))
        if reach <= start + 1 or products > MOST_PAIR_PRODUCTS:
            break
        rows, partners = outward[start : start + BLOCK_ROWS], outward[start:reach]
        others = (X[rows] @ X.T)[:, partners] if len(partners) > len(X) / 4 else X[rows] @ X[partners].T
        squared = norms[rows, None] + norms[partners] - 2 * others
        np.fill_diagonal(squared, -np.inf)
        products += squared.size
        if squared.max() > longest:
            first, second = np.unravel_index(squared.argmax(), squared.shape)
            longest, pair = float(squared.max()), (int(rows[first]), int(partners[second]))
    return min(pair), max(pair)
