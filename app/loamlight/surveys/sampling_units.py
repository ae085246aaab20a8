"""Sampling units: the cores, points or sites whose samples were not taken independently."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from loamlight.arrays import Floats, Indices
from loamlight.calibration.groups import ID_PREFIXES, cells, counts_groups, numbered, plain
from loamlight.calibration.training.group_search import FEWEST_GROUPS
from loamlight.readers.tables.headers import LAYER, REMARK, says
from loamlight.surveys.coordinates import Places
from loamlight.surveys.metadata import Table, columns_like, span_in

Levels = dict[str, Indices]  # each sample's unit, by the column that names it

_NAMED = r"(soil |sampl(e|ing) )?({}) ?(id|no|nr|num|number|name|code)?"
CORE = re.compile(_NAMED.format("core|profile|profil|perfil|pit|pedon|borehole|auger"))
POINT = re.compile(_NAMED.format("point|punkt|punto|station"))
SITE = re.compile(_NAMED.format("site|plot|location|standort"))
LAND = re.compile(_NAMED.format("farm|field|paddock|parcel|schlag|site|standort|plot|transect"))

FEWEST_MEASURED, LARGEST_MEASURED = 8, 12  # units, and their mean size; larger ones are more likely kinds of soil
CHANCE = 0.001


class Level(NamedTuple):
    column: str | None  # None where each core or sample is a unit
    units: Indices


def units_in(table: Table, header: str) -> Indices:
    """Number a column's units. Cores and points are often numbered anew in each field, so fields part them too."""
    units = numbered([plain(cell) for cell in table[header]])
    if header in (*columns_like(table, CORE), *columns_like(table, POINT)):
        for land in columns_like(table, LAND):
            units = crossed(units, units_in(table, land)) if all(table[land]) else units
    return units


def count(units: Indices) -> int:
    return len(np.unique(units))


def crossed(first: Indices, second: Indices) -> Indices:
    """Number the pairs of the two from 0 up."""
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def holds_whole(outer: Indices, inner: Indices) -> bool:
    return count(crossed(inner, outer)) == count(inner)


def named_levels(table: Table, places: Places) -> Levels:
    """Find sampling units by header or shared coordinates. A few sites are an area's parts, not a sample of it."""
    levels: Levels = {}
    for pattern, fewest in ((CORE, 1), (POINT, FEWEST_GROUPS), (SITE, FEWEST_GROUPS)):
        found = {header: units_in(table, header) for header in columns_like(table, pattern)}
        levels |= {header: units for header, units in found.items() if fewest <= count(units) < len(units)}
    spots = numbered(["" if np.isnan(x) else f"{x} {y}" for x, y in places.points.tolist()])
    return levels | ({"coordinates": spots} if FEWEST_GROUPS <= count(spots) < len(spots) else {})


def measured_levels(table: Table, ids: Sequence[str], values: Floats, validated_by: str | None) -> Levels:
    """Find sampling units under any header: training's groups, and small groups that are alike beyond chance."""
    columns = {header: [plain(cell) for cell in column] for header, column in table.items()}
    known, levels = np.isfinite(values), {}
    for name in (*columns, *ID_PREFIXES):
        column = cells(name, ids, columns)
        if says(LAYER, name) or says(REMARK, name) or count(units := numbered(column)) == len(ids):
            continue
        is_small = count(units) >= max(FEWEST_MEASURED, len(ids) / LARGEST_MEASURED)
        if name == validated_by or (is_small and not _are_amounts(column) and _are_alike(values[known], units[known])):
            levels[name] = units
    return levels


def coarsest(levels: Levels, groups: Indices) -> Level | None:
    """Return the coarsest of the levels that divide these groups further."""
    for name in sorted(levels, key=lambda name: count(levels[name])):
        if count(groups) == 1 or not holds_whole(levels[name], groups):
            return Level(name, levels[name])
    return None


def _are_amounts(column: Sequence[str]) -> bool:
    spans = [span_in(cell) for cell in column if cell]
    numbers = [span.low for span in spans if span and span.low == span.high and not span.unit]
    return len(numbers) == len(spans) and not counts_groups(numbers)


def _are_alike(values: Floats, units: Indices) -> bool:
    """Whether a unit's values are alike beyond chance, by an analysis of variance on ranks."""
    ranks, units = stats.rankdata(values), np.unique(units, return_inverse=True)[1]
    between, within = count(units) - 1, len(units) - count(units)
    left = np.sum((ranks - (np.bincount(units, ranks) / np.bincount(units))[units]) ** 2) + 1e-9
    explained = len(ranks) * ranks.var() - left
    return min(between, within) > 0 and bool(
        stats.f.sf(explained / between / (left / within), between, within) < CHANCE
    )
