"""The scans of a table, with what its columns say of each."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import cast

from loamlight.errors import InputError, listed
from loamlight.readers.instruments.text import LOCAL_TIMES, time_of
from loamlight.readers.names import stem
from loamlight.readers.problems import Problems
from loamlight.readers.scans import ScanFacts
from loamlight.readers.tables import headers
from loamlight.readers.tables.cells import from_text
from loamlight.readers.tables.frame import Frame
from loamlight.schemas.names import NAME_CHARACTERS, TEXT_CHARACTERS, at_most, clean_id, printable, quoted
from loamlight.schemas.readings import Quantity

WARNING_SEPARATOR = " | "
MOST_SPLICES = 8


def stated_quantity(frame: Frame) -> Quantity | None:
    columns = [column for column in frame.having("scan") if headers.column_name(frame.headers[column]) == "quantity"]
    stated = {cell.lower() for column in columns[:1] for cell in frame.column(column) if cell}
    if len(stated) > 1 or not stated <= set(headers.QUANTITIES):
        raise InputError(f"The column `quantity` mixes {listed(map(quoted, sorted(stated)))}; send a table for each.")
    return "reflectance" if frame.has_percent_signs else cast(Quantity | None, next(iter(stated), None))


def facts_of(frame: Frame) -> Iterator[ScanFacts]:
    """For a prediction, facts that cannot be read are left out."""
    names = {column: headers.column_name(frame.headers[column]) for column in frame.having("scan")}
    for row in (row for row in frame.rows if row.scanned):
        facts = ScanFacts(row.sample_id, place=frame.place(row))
        if names:
            with (Problems() if frame.state.spectra_only else frame.problems).gathering(frame.place(row)):
                facts = _described(facts, {name: from_text(row.cells[column]) for column, name in names.items()})
        yield facts


def list_replicates(frame: Frame) -> None:
    """Keep the sample of each file, from a table that lists both."""
    for cell, row in zip(frame.column(frame.having("scan")[0]), frame.rows, strict=True):
        file = stem(printable(from_text(cell)))
        if file and (other := frame.state.sample_of_file.setdefault(file, row.sample_id)) != row.sample_id:
            both = f"{quoted(other)} and {quoted(row.sample_id)}"
            frame.problems.add(f"{frame.place(row)}: {quoted(file)} is listed for both {both}; keep one.")


def refuse_backgrounds(frame: Frame) -> None:
    """Some instruments export the raw signals of the background and of the sample as two rows under one id."""
    ids = [row.sample_id for row in frame.rows]
    if len(set(ids)) == len(ids):
        return
    for column in set(range(len(frame.headers))) - frame.stated.keys():
        cells = frame.column(column)
        marks = {cell for cell in set(cells) if headers.BACKGROUND.fullmatch(cell.lower())}
        backgrounds = {name: cell for name, cell in zip(ids, cells, strict=True) if cell in marks}
        if mixed := [name for name, cell in zip(ids, cells, strict=True) if name in backgrounds and cell not in marks]:
            frame.ask(
                f"By the column {quoted(frame.keys[column])}, {quoted(mixed[0])} has a background scan"
                f" ({quoted(backgrounds[mixed[0]])}) among its own, as in an export of raw signal. Export reflectance,"
                " or skip such rows in `cells`; if they are replicates, say in `columns` that the column is metadata."
            )


def _described(facts: ScanFacts, cells: dict[str, str]) -> ScanFacts:
    splices, time = cells.get("splices", ""), cells.get("taken_at", "")
    try:
        wavelengths = [float(splice) for splice in re.split(r"[ ;,/|]+", splices) if splice][:MOST_SPLICES]
    except ValueError:
        raise InputError(f"The splices {quoted(splices)} are not wavelengths; write them as `1000 1800`.") from None
    try:
        taken_at = datetime.fromisoformat(time).replace(tzinfo=None) if time else None
    except ValueError:  # a spreadsheet saves it in its own way
        if not (taken_at := time_of(time, *LOCAL_TIMES)):
            raise InputError(f"`taken_at` is {quoted(time)}; write it as `2024-05-17T09:30:00`, or clear it.") from None
    warnings = at_most(TEXT_CHARACTERS, printable(cells.get("scan_warnings", "")))
    return ScanFacts(
        name=clean_id(cells.get("scan_name") or facts.name),
        sample_id=facts.name,
        place=facts.place,
        splices=wavelengths,
        instrument=at_most(NAME_CHARACTERS, printable(cells.get("instrument", ""))) or None,
        taken_at=taken_at,
        warnings=tuple(filter(None, warnings.split(WARNING_SEPARATOR))),
    )
