"""The columns by which samples can be grouped: their metadata, and the prefixes of their ids."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from loamlight.arrays import Indices

Columns = Mapping[str, Sequence[str]]  # one cell a sample; empty where it has none
Metadata = Mapping[str, Mapping[str, str]]  # by sample id, then by column

ID_PREFIXES = {"id prefix": 1, "shorter id prefix": 2, "shortest id prefix": 3}  # how many parts are dropped
_PART = re.compile(r"[^\W\d_]+|\d+")


def plain(text: object) -> str:
    """A column's name or cell without differences of letter case and spacing."""
    return " ".join(str(text).split()).casefold()


def columns_of(rows: Sequence[Mapping[str, str]]) -> dict[str, list[str]]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {plain(name): [plain(row.get(name, "")) for row in rows] for name in names}


def cells(name: str, ids: Sequence[str], columns: Columns) -> Sequence[str]:
    """Each sample's group under a column or one of `ID_PREFIXES`, which for `N-12b` are `n 12` and `n`."""
    if name in columns:
        return columns[name]
    if name in ID_PREFIXES:
        return [" ".join(_PART.findall(plain(sample))[: -ID_PREFIXES[name]]) for sample in ids]
    return [""] * len(ids)


def numbered(groups: Sequence[str]) -> Indices:
    """Number the groups from 0 up. A sample with an empty cell is a group of its own."""
    numbers: dict[str | int, int] = {}
    return np.array([numbers.setdefault(group or row, len(numbers)) for row, group in enumerate(groups)], np.intp)


def counts_groups(values: Sequence[float | None]) -> bool:
    """Whether these are whole numbers in runs, as a sheet's profile numbers are and its analyses are not."""
    if not all(value is not None and value.is_integer() for value in values):
        return False
    runs = sum(1 for _ in groupby(values))
    return 1 < runs <= min(1.2 * len(set(values)), 0.8 * len(values))
