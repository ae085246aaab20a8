"""What a survey reads of its samples, besides the pools."""

from dataclasses import replace

from loamlight.calibration.groups import plain
from loamlight.errors import InputError, listed
from loamlight.lab.datasets import scans
from loamlight.lab.datasets.selection import Selection, Where, selected
from loamlight.readers.tables.headers import LAYER, says
from loamlight.schemas.names import heading
from loamlight.spectra.scan import Scan
from loamlight.surveys.groups import Division, tells_time
from loamlight.surveys.metadata import column_named


def table_of(selection: Selection) -> dict[str, list[str]]:
    """The metadata, and the other properties under a header with their unit: a bulk density is stored as one."""
    members = selection.members
    names = dict.fromkeys(name for member in members for name in member.attributes)
    table = {plain(name): [member.attributes.get(name, "") for member in members] for name in names}
    others = {
        heading(name, unit): ["" if value is None else f"{value:.15g}" for value in values]
        for (name, unit), values in selection.other_properties(members).items()
    }
    return others | table


def sheet_of(selection: Selection) -> dict[str, list[str]]:
    """The table of all the data set's scanned samples, whether or not they are filtered out or excluded."""
    every = selected(selection.db, selection.dataset.name)
    return table_of(replace(every, members=[*every.members, *every.excluded]))


def check_areas_hold(selection: Selection, where: Where, strata: Division) -> None:
    """Refuse a filter that keeps only part of a stratum's land, for which its column of areas would be too large."""
    unfiltered = table_of(selected(selection.db, selection.dataset.name))
    same_land = {
        name: wanted
        for name, wanted in where.items()
        if says(LAYER, name) or tells_time(name, unfiltered[column_named(unfiltered, name)])
    }
    cells = table_of(selected(selection.db, selection.dataset.name, where=same_land))[strata.columns[0]]
    kept = {plain(name) for name in strata.names}
    if sum(plain(cell) in kept for cell in cells) > len(selection.members):
        raise InputError(
            f"The filter on {listed(name for name in where if name not in same_land)} keeps only part of a stratum, so"
            " the column of areas does not hold. Give that part's areas in `strata.areas`, name the column in `by`"
            " instead, or run it with `strata=false`."
        )


def scans_of(selection: Selection) -> list[Scan]:
    """Each replicate, with what its file said, in the members' order."""
    grid, members = scans.grid_of(selection.dataset), selection.members
    stored = scans.whole_rows(selection.db, [member.id for member in members])
    return [scans.as_scan(row, member.name, grid) for member in members for row in stored[member.id]]
