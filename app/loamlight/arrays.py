"""The array types used throughout, finding rows by key, and working on rows in blocks."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Tensors = dict[str, NDArray[Any]]

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


def rows_by(keys: Sequence[K]) -> dict[K, list[int]]:
    """The positions of each key."""
    return by_key(range(len(keys)), keys.__getitem__)


def by_key(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """Group the items, keeping their order."""
    found: dict[K, list[T]] = {}
    for item in items:
        found.setdefault(key(item), []).append(item)
    return found


def in_blocks(function: Callable[[Floats], Floats], X: Floats, rows: int) -> Floats:
    """Apply a function that gives one number a row to so many rows at a time, which bounds its memory."""
    result = np.empty(len(X))
    for start in range(0, len(X), rows):
        result[start : start + rows] = function(X[start : start + rows])
    return result
