"""All that a survey's request and metadata settle before any training, so that a fault is refused at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from natsort import natsorted

from loamlight.arrays import Floats, Indices, rows_by
from loamlight.calibration.groups import plain
from loamlight.errors import InputError, TooLargeError, listed
from loamlight.schemas.surveys import Stock
from loamlight.surveys import units
from loamlight.surveys.coordinates import Places, places_of
from loamlight.surveys.metadata import Table, column_named
from loamlight.surveys.stocks import Layers, layers_of

MOST_GROUPS = 500


@dataclass(frozen=True, eq=False)
class Plan:
    ids: list[str]
    values: Floats  # NaN where not analysed
    table: Table
    unit: str | None
    level: float
    by: str | None
    names: list[str]  # of the groups
    groups: Indices  # each sample's place in `names`; one past the end if it has none
    pairs: list[tuple[int, int]]
    levels: units.Levels
    seeks_units: bool
    places: Places
    stock: Stock | None
    layers: Layers | None

    def group_of(self, row: int) -> str | None:
        return self.names[self.groups[row]] if self.groups[row] < len(self.names) else None


def plan_of(
    ids: list[str],
    values: Floats,
    table: Table,
    *,
    by: str | None,
    differences: Sequence[Sequence[str]] | None,
    sampling_unit: str | Literal[False] | None,
    stock: Stock | None,
    unit: str | None,
    level: float,
) -> Plan:
    if not 0 < level < 1:
        raise InputError(f"The level must lie between 0 and 1, such as 0.9; it is {level:g}.")
    by = column_named(table, by) if by else None
    names, groups = _groups(table[by] if by else [""] * len(ids))
    places = places_of(table, ids)
    layers = layers_of(stock, table, ids, groups, unit) if stock else None

    levels = units.named_levels(table, places) if sampling_unit is None else {}
    if sampling_unit:
        header = column_named(table, sampling_unit)
        levels = {header: units.units_in(table, header)}
    if layers:
        levels = {name: own for name, own in levels.items() if units.holds_whole(own, layers.cores)}
        if sampling_unit and not levels:
            raise InputError(f"The sampling unit {sampling_unit!r} divides a core; name the cores or their sites.")
        levels |= {layers.column: units.units_in(table, layers.column)}
    pairs = _pairs(names, differences, by)
    return Plan(
        ids, values, table, unit, level, by, names, groups, pairs, levels, sampling_unit is None, places, stock, layers
    )


def _groups(cells: Sequence[str]) -> tuple[list[str], Indices]:
    """Each group is named as it was first spelled."""
    rows = rows_by([plain(cell) for cell in cells])
    keys = natsorted(set(rows) - {""})
    if len(keys) > MOST_GROUPS:
        raise TooLargeError(f"A survey takes at most {MOST_GROUPS} groups, not {len(keys)}; choose some with `where`.")
    groups = np.full(len(cells), len(keys))
    for number, key in enumerate(keys):
        groups[rows[key]] = number
    return [cells[rows[key][0]] for key in keys], groups


def _pairs(names: list[str], differences: Sequence[Sequence[str]] | None, by: str | None) -> list[tuple[int, int]]:
    if differences is None:
        return [(0, 1)] if len(names) == 2 else []
    if differences and not by:
        raise InputError("A difference is between two groups; name their column in `by`.")
    numbers = {plain(name): number for number, name in enumerate(names)}
    if unknown := [name for pair in differences for name in pair if plain(name) not in numbers]:
        raise InputError(f"No sample's {by} is {listed(unknown)}; there are: {listed(names)}.")
    if any(len(pair) != 2 or plain(pair[0]) == plain(pair[1]) for pair in differences):
        raise InputError("Each difference needs the names of two different groups.")
    return [(numbers[plain(first)], numbers[plain(second)]) for first, second in differences]
