"""Sheets that explain a workbook instead of holding its samples."""

import re
from contextlib import suppress

from loamlight.errors import InputError
from loamlight.readers.tables import headers
from loamlight.readers.tables.cells import is_number
from loamlight.readers.tables.proposal.layout import layout_of
from loamlight.readers.tables.rows import Table

SAMPLED_ROWS, SAMPLED_COLUMNS = 100, 20
_PROSE_NAME = re.compile(
    r"read ?_?me|notes?|info(rmation)?|about|legende?|instructions?|cover|(data )?dictionary|code ?book|glossary",
    re.IGNORECASE,
)


def legends_among(sheets: dict[str, Table], id_headers: list[str]) -> set[str]:
    """Those named as prose, and those that list another sheet's headers with words beside them."""
    if len(sheets) < 2:
        return set()
    sheets_with: dict[str, set[str]] = {}
    for name, table in sheets.items():
        with suppress(InputError):
            layout = layout_of(table, id_headers)
            for header in layout.header if layout.label_column is None else ():
                if header and not is_number(header):
                    sheets_with.setdefault(headers.term(header), set()).add(name)
    return {name for name in sheets if _PROSE_NAME.fullmatch(name) or _explains(name, sheets[name], sheets_with)}


def _explains(name: str, table: Table, sheets_with: dict[str, set[str]]) -> bool:
    rows = [row.cells[:SAMPLED_COLUMNS] for row in table.head(SAMPLED_ROWS)]
    for column in range(3):  # a number or a sheet's name may come first
        entries = [row[column:] for row in rows if len(row) > column + 1]
        known = [entry for entry in entries if sheets_with.get(headers.term(entry[0]), set()) - {name}]
        beside = [cell for entry in known for cell in entry[1:] if cell]
        if len(known) >= max(2, len(entries) / 3) and 2 * sum(map(is_number, beside)) < len(beside):
            return True
    return False
