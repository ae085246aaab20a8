"""The columns of a spectra table that describe a scan rather than its sample."""

import re
from datetime import datetime
from typing import cast

from loamlight.errors import InputError
from loamlight.readers.problems import Problems
from loamlight.readers.quantity import NAMES
from loamlight.readers.scans import ScanFacts
from loamlight.readers.tables import headers
from loamlight.readers.tables.cells import from_text
from loamlight.readers.tables.frame import Frame
from loamlight.schemas.names import NAME_CHARACTERS, TEXT_CHARACTERS, at_most, clean_id, printable, quoted
from loamlight.schemas.readings import Quantity

WARNING_SEPARATOR = " | "
MOST_SPLICES = 8


def scan_columns(frame: Frame, id_column: int | None) -> dict[str, int]:
    names = map(headers.column_name, frame.headers)
    found = {name: column for column, name in enumerate(names) if name in headers.SCAN_COLUMNS and column != id_column}
    if "quantity" in found and not {cell.lower() for cell in frame.column(found["quantity"])} <= {"", *NAMES}:
        del found["quantity"]  # an amount of something
    return found


def stated_quantity(frame: Frame, columns: dict[str, int]) -> Quantity | None:
    stated = {cell.lower() for cell in frame.column(columns["quantity"]) if cell} if "quantity" in columns else set()
    if len(stated) > 1:
        raise InputError(f"The column `quantity` mixes {' and '.join(sorted(stated))}; send a table for each.")
    return cast(Quantity, stated.pop()) if stated else None


def labels_of(
    frame: Frame, ids: list[str], columns: dict[str, int], problems: Problems, lenient: bool
) -> list[ScanFacts]:
    labels = []
    for record, sample_id in zip(frame.records, ids, strict=True):
        if record.scanned:
            labels.append(ScanFacts(sample_id, place=record.place))
            if columns:
                with (Problems() if lenient else problems).gathering(record.place):
                    cells = {name: from_text(record.cells[column]) for name, column in columns.items()}
                    labels[-1] = _described(sample_id, record.place, cells)
    return labels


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
