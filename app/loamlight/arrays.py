"""The array types used throughout, and finding rows by key."""

from collections.abc import Hashable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Tensors = dict[str, NDArray[Any]]

K = TypeVar("K", bound=Hashable)


def rows_by(keys: Sequence[K]) -> dict[K, list[int]]:
    rows: dict[K, list[int]] = {}
    for row, key in enumerate(keys):
        rows.setdefault(key, []).append(row)
    return rows
