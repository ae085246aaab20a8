"""Kennard-Stone selection: start from the farthest pair, then keep adding the sample farthest from those chosen."""

import numpy as np

from loamlight.arrays import Floats, Indices

BLOCK_ROWS = 256
MOST_PAIR_PRODUCTS = 10**8  # bounds the search for the farthest pair on data with no extremes


def kennard_stone(X: Floats, count: int | None = None) -> Indices:
    """The first `count` rows in order of selection. Time is linear in rows x count, and memory in rows."""
    count = len(X) if count is None else min(count, len(X))
    if len(X) < 2:
        return np.arange(count)
    X = X - X.mean(axis=0)
    norms, nearest = np.vecdot(X, X), np.full(len(X), np.inf)
    order = latest = list(_farthest_pair(X, norms))
    while len(order) < count:
        np.minimum(nearest, norms + (norms[latest] - 2 * (X @ X[latest].T)).min(axis=1), out=nearest)
        nearest[latest] = -np.inf
        latest = _next_choices(X, norms, nearest)
        order = order + latest
    return np.array(order[:count], np.intp)


def _next_choices(X: Floats, norms: Floats, nearest: Floats) -> list[int]:
    """Choose among the leading rows alone for as long as they beat all others, whose distances can only fall.

    The order is the textbook's, but one pass over X then serves many choices.
    """
    ranked = np.argsort(-nearest, kind="stable")
    leaders, bar = np.sort(ranked[:BLOCK_ROWS]), nearest[ranked[BLOCK_ROWS:]].max(initial=-np.inf)
    rows, distances, choices = X[leaders], nearest[leaders], []
    between = norms[leaders, None] + norms[leaders] - 2 * (rows @ rows.T)
    while distances[best := distances.argmax()] >= bar and distances[best] > -np.inf:
        choices.append(int(leaders[best]))
        np.minimum(distances, between[best], out=distances)
        distances[best] = -np.inf
    return choices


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
