"""Strata and their areas."""

import re
from collections.abc import Mapping
from typing import Literal

import numpy as np

from loamlight.arrays import Floats
from loamlight.calibration.groups import plain
from loamlight.errors import InputError, listed
from loamlight.schemas.surveys import Strata
from loamlight.surveys.groups import Division
from loamlight.surveys.metadata import Table, check_commas, columns_like, factor_to, numbers_in, one_column

STRATUM = re.compile(r"(stratum|strata|estrato|strate)( (id|no|nr|number|name|code))?")
AREA = re.compile(r"((stratum|strata|field|parcel|paddock|zone) )?(area|fl(ä|ae)che|superficie)")


def strata_of(
    asked: Strata | Literal[False] | None, table: Table, sheet: Table, ids: list[str], campaigns: Division
) -> tuple[Division, Floats | None]:
    """The strata, and the area of each in hectares. Without strata, every sample is in one that has no name.

    `sheet` is the table with the samples that were filtered out or excluded, whose rows may hold an area.
    """
    undivided = Division.of(table, [], len(ids))
    if asked is False or (asked is None and not (columns_like(table, STRATUM) and columns_like(sheet, AREA))):
        return undivided, None
    asked = asked or Strata()
    hectares = factor_to("ha", asked.area_unit or "ha", "the areas", "Give it in `strata.area_unit`")
    _check_complete(campaigns, ids)
    if isinstance(asked.areas, float):
        if asked.column:
            raise InputError("One number is the area of the whole; give `strata.areas` for each stratum.")
        return undivided, np.array([asked.areas * hectares])

    strata = Division.of(table, [one_column(table, asked.column, "strata.column", STRATUM)], len(ids))
    _check_complete(strata, ids)
    for campaign in campaigns.groups():
        if absent := sorted(set(range(len(strata.labels))) - set(strata.numbers[campaign.rows].tolist())):
            raise InputError(
                f"The strata {listed(strata.names[number] for number in absent)} have no sample in {campaign.name}, so"
                " the campaigns cover different land; add those samples, or leave the strata out with `where`."
            )
    if isinstance(asked.areas, dict):
        return strata, hectares * for_each_stratum(strata, asked.areas, "strata.areas")
    return strata, _areas_in_column(asked.areas, asked.area_unit, table, sheet, ids, strata)


def _check_complete(division: Division, ids: list[str]) -> None:
    if division.columns and (lacking := np.array(ids)[division.numbers == len(division.labels)].tolist()):
        raise InputError(f"Samples {listed(lacking)} have no {division.columns[0]}; add it, or exclude them.")


def for_each_stratum(strata: Division, given: Mapping[str, float], field: str) -> Floats:
    """A request's table as one number for each stratum. It must name them all, and no other."""
    numbers, names = {plain(name): number for name, number in given.items()}, [plain(name) for name in strata.names]
    if len(numbers) < len(given) or set(numbers) != set(names):
        raise InputError(
            f"`{field}` names {listed(given, 20)}, but the strata that have samples are {listed(strata.names, 20)};"
            " name each of those once."
        )
    return np.array([numbers[name] for name in names])


def _areas_in_column(
    name: str | None, unit: str | None, table: Table, sheet: Table, ids: list[str], strata: Division
) -> Floats:
    """Read each stratum's area from any of its cells. A sample that is left out gives it only if no other does."""
    header = one_column(sheet, name, "strata.areas", AREA)
    typed = list(table.get(header, [""] * len(ids)))
    stated = {(plain(part), cell) for part, cell in zip(sheet[strata.columns[0]], sheet[header], strict=True) if cell}
    for stratum in strata.groups():
        if not any(typed[row] for row in stratum.rows):
            typed[stratum.rows[0]] = " / ".join(sorted(cell for part, cell in stated if part == plain(stratum.name)))
    check_commas(header, typed)
    cells, areas = numbers_in({header: typed}, header, ids, "ha", unit, "strata.area_unit"), []
    for stratum in strata.groups():
        found = np.unique(cells[stratum.rows])
        if len(found := found[np.isfinite(found)]) != 1 or found[0] <= 0:
            raise InputError(
                f"The stratum {stratum.name} needs one area above zero in the column {header!r}, and has:"
                f" {listed(f'{area:g} ha' for area in found)}. Correct that, or give a table in `strata.areas`."
            )
        areas.append(found[0])
    return np.array(areas)
