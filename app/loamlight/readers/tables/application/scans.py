"""The scans of a table, with what its columns say of each."""

import re
from datetime import datetime
from typing import cast

from loamlight.errors import InputError, listed
from loamlight.readers.problems import Problems, in_doubt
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


def facts_of(frame: Frame, ids: list[str], problems: Problems | None) -> list[ScanFacts]:
    """Without `problems`, as for a prediction, a fact that cannot be read is left out."""
    facts, names = [], {column: headers.column_name(frame.headers[column]) for column in frame.having("scan")}
    for row, sample_id in zip(frame.rows, ids, strict=True):
        if row.scanned:
            facts.append(ScanFacts(sample_id, place=frame.place(row)))
            if names:
                with (problems or Problems()).gathering(frame.place(row)):
                    cells = {name: from_text(row.cells[column]) for column, name in names.items()}
                    facts[-1] = _described(sample_id, frame.place(row), cells)
    return facts


def refuse_backgrounds(frame: Frame, ids: list[str], problems: Problems) -> None:
    """Some instruments export the raw signals of the background and of the sample as two rows under one id."""
    if len(set(ids)) == len(ids):
        return
    for column in set(range(len(frame.headers))) - frame.stated.keys():
        cells = frame.column(column)
        marks = {cell for cell in set(cells) if headers.BACKGROUND.fullmatch(cell.lower())}
        backgrounds = {name: cell for name, cell in zip(ids, cells, strict=True) if cell in marks}
        if mixed := [name for name, cell in zip(ids, cells, strict=True) if name in backgrounds and cell not in marks]:
            problem = (
                f"By the column {quoted(frame.keys[column])}, {quoted(mixed[0])} has a background scan"
                f" ({quoted(backgrounds[mixed[0]])}) among its own, as in an export of raw signal. Export reflectance,"
                " or skip such rows in `cells`; if they are replicates, say in `columns` that the column is metadata."
            )
            problems.add(in_doubt(problem))


def _described(sample_id: str, place: str, cells: dict[str, str]) -> ScanFacts:
    splices, time = cells.get("splices", ""), cells.get("taken_at", "")
    try:
        wavelengths = [float(splice) for splice in re.split(r"[ ;,/|]+", splices) if splice][:MOST_SPLICES]
    except ValueError:
        raise InputError(f"The splices {quoted(splices)} are not wavelengths; write them as `1000 1800`.") from None
    try:
        taken_at = datetime.fromisoformat(time).replace(tzinfo=None) if time else None
    except ValueError:
        raise InputError(f"`taken_at` is {quoted(time)}; write it as `2024-05-17T09:30:00`, or clear it.") from None
    warnings = at_most(TEXT_CHARACTERS, printable(cells.get("scan_warnings", "")))
    return ScanFacts(
        name=clean_id(cells.get("scan_name") or sample_id),
        sample_id=sample_id,
        place=place,
        splices=wavelengths,
        instrument=at_most(NAME_CHARACTERS, printable(cells.get("instrument", ""))) or None,
        taken_at=taken_at,
        warnings=tuple(filter(None, warnings.split(WARNING_SEPARATOR))),
    )
