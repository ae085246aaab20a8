"""Excel and OpenDocument workbooks.

Calamine aborts its whole process when it cannot allocate, and two cells far apart make it ask for gigabytes. So a
child process turns the sheets into text, which is then read like any other table.
"""

import json
import signal
import subprocess
import sys
from contextlib import nullcontext, suppress
from pathlib import Path

from loamlight.errors import InputError, TooLargeError, listed
from loamlight.readers import archives, limits
from loamlight.readers.merging import merged, refuse_false_joins
from loamlight.readers.names import stem
from loamlight.readers.problems import NoTableError, Problems, in_doubt
from loamlight.readers.reading import Reading
from loamlight.readers.state import ReadState
from loamlight.readers.tables import workbook_child
from loamlight.readers.tables.proposal.legends import legends_among
from loamlight.readers.tables.rows import Table
from loamlight.readers.tables.table import read_table
from loamlight.schemas.names import printable, quoted
from loamlight.schemas.readings import File

OLD_EXCEL = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
CHILD_BYTES, CELL_BYTES = 2**28, 200  # of memory, for Python itself and for each cell


def recognises(file: File, state: ReadState) -> bool:
    return archives.is_zip(file) or file.content.startswith(OLD_EXCEL)  # other zip files were unpacked


def read(file: File, state: ReadState) -> Reading:
    sheets, problems = _sheets(file, state), Problems()
    legends, readings = legends_among(sheets, state.id_headers), {}
    # A sheet without a table is skipped, unless it is the only one.
    skipping = suppress(NoTableError) if len(sheets) > 1 else nullcontext()
    for name, table in sheets.items():
        state.allowed.unpacked_bytes.spend(len(table.content))
        if name not in legends:
            with problems.gathering(f"sheet {quoted(name)}"), skipping:
                title = stem(file.name) + (f" {printable(name)}" if len(sheets) > 1 else "")
                readings[name] = read_table(table, title, state)
    problems.raise_any()
    if not (parts := [(f"sheet {quoted(name)}", part) for name, part in readings.items()]):
        raise InputError("No sheet holds a table of spectra or of reference values; give it a header row and ids.")
    try:
        _refuse_copies(parts)
        refuse_false_joins(parts)
    except InputError:
        if len(parts := [(name, part) for name, part in parts if part.sheet_was_chosen]) != 1:
            raise
        parts[0][1].notes.append(f"Only {parts[0][0]} was read, as remembered.")
    reading = parts[0][1] if len(parts) == 1 else merged(parts, state.is_control)
    if skipped := [quoted(name) for name in sheets if name not in readings]:
        reading.notes.append(f"Sheets without a table of samples were skipped: {listed(skipped)}.")
    return reading


def _sheets(file: File, state: ReadState) -> dict[str, Table]:
    allowed, wanted = state.allowed, state.options.sheet
    allowed.workbooks.spend(1)
    request = {
        "sheet": wanted,
        "memory": min(limits.WORKBOOK_MEMORY, CHILD_BYTES + CELL_BYTES * allowed.workbook_cells.left),
        "cells": allowed.workbook_cells.left,
        "characters": allowed.unpacked_bytes.left,
    }
    too_large = TooLargeError(
        f"The workbook is damaged, or its sheets span more than {allowed.workbook_cells.limit:,} cells; clear any cells"
        " far from the table, or save the table as CSV."
    )
    command = [sys.executable, "-P", str(Path(workbook_child.__file__)), json.dumps(request)]
    try:
        child = subprocess.run(command, input=file.content, capture_output=True, timeout=limits.WORKBOOK_SECONDS)
    except subprocess.TimeoutExpired:
        raise too_large from None
    if child.returncode in (workbook_child.TOO_LARGE, -signal.SIGABRT):
        raise too_large
    if child.returncode == workbook_child.UNKNOWN_PERCENTAGES:
        raise InputError("The workbook has cells in percent format, which cannot be told in .xlsb; save it as .xlsx.")
    if child.returncode:
        raise InputError("The workbook is damaged or protected by a password; save it again without one, or as CSV.")
    reply = json.loads(child.stdout)
    names = reply["names"]
    if wanted and not reply["sheets"]:
        choice = listed(map(quoted, names))
        raise InputError(f"There is no sheet {quoted(wanted)} with cells in it; set `sheet` to one of {choice}.")
    allowed.workbook_cells.spend(reply["cells"])
    return {
        name: Table(f"{file.name}/{printable(name)}", "workbook", text.encode(), "utf-8", "\t", points, name, names)
        for name, (text, points) in reply["sheets"].items()
    }


def _refuse_copies(parts: list[tuple[str, Reading]]) -> None:
    """A second sheet about the same samples is more often a copy or a transformation than a repeat."""
    first_sheet: dict[tuple[str, str | None], str] = {}
    for sheet, part in parts:
        keys: list[tuple[str, str | None]] = [(scan.name, None) for scan in part.scans]
        for key in keys + [(reference.sample_id, reference.property) for reference in part.references]:
            if first_sheet.setdefault(key, sheet) != sheet:
                both = f"Both {first_sheet[key]} and {sheet} hold {key[1] or 'a spectrum'} for {quoted(key[0])}"
                raise InputError(in_doubt(f"{both}; name the one to read in the `sheet` field.", "sheet"))
