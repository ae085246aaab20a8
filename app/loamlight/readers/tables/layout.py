"""Where a table starts, below any titles, and which way it runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from loamlight.errors import InputError
from loamlight.readers.axis import SHORTEST_NM
from loamlight.readers.problems import NoTableError
from loamlight.readers.tables import headers
from loamlight.readers.tables.bands import MANY, Bands, bands_in
from loamlight.readers.tables.cells import is_number
from loamlight.readers.tables.faults import are_split_numbers, refuse_misnumbered_bands, why_no_header
from loamlight.readers.tables.head import (
    HEAD_LINES,
    LONG_RUN,
    SAMPLED_CELLS,
    HeadRow,
    are_smooth,
    are_smooth_later,
    head_of,
    runs_down,
)
from loamlight.readers.tables.headers import says
from loamlight.readers.tables.lines import SPACES, Table

TITLE_CHARACTERS = 500  # of a line
SEARCHED_CELLS = 200
FEWEST_UNNAMED_BANDS = 6
NARROW_NM = 200


@dataclass(frozen=True)
class Layout:
    shape: Literal["samples in rows", "spectra in columns", "results in columns"]
    header: list[str]
    header_line: int  # the table's cells come after it
    axis_column: int = 0  # for spectra in columns
    affixes: str = ""  # of the wavelengths in that column
    title: str = ""  # the text around the header

    @property
    def has_bands(self) -> bool:
        in_header = self.shape == "samples in rows" and bands_in(tuple(self.header)) is not None
        return in_header or self.shape == "spectra in columns"


def layout_of(table: Table, id_headers: Sequence[str], header_row: int | None = None) -> Layout:
    """`id_headers` and `header_row` are as the sender states them."""
    rows = head_of(table, HEAD_LINES)
    if header_row:
        return _below(header_row, [row for row in rows if row.line.number >= header_row], id_headers)
    if not rows:
        raise NoTableError("The file holds no table; export it again.")
    if headers.is_export(rows[0].cells):
        return Layout("samples in rows", rows[0].cells, rows[0].line.number)
    layout = _of_spectra(rows) or _with_unnamed_axis(rows, id_headers) or _of_results(rows, id_headers)
    above = [row.line.text[:TITLE_CHARACTERS] for row in rows if row.line.number < layout.header_line]
    if layout.shape == "spectra in columns":  # a second row of the header, or one of units
        beside = (row for row in rows if 0 <= row.line.number - layout.header_line <= 1 and not row.numbers)
        above += [row.line.text[:TITLE_CHARACTERS] for row in beside if row.cells != layout.header]
    return replace(layout, title=" ".join(above))


def _below(header_row: int, rows: Sequence[HeadRow], id_headers: Sequence[str]) -> Layout:
    if not rows or rows[0].line.number != header_row:
        raise InputError(f"Row {header_row} is empty, or too far down for a header; correct or clear `header_row`.")
    layout = _of_spectra(rows) or _with_unnamed_axis(rows, id_headers)
    if layout and layout.shape == "spectra in columns":
        return replace(layout, header=rows[0].cells, header_line=header_row)
    if _lists_properties(rows[0], rows[1:]):
        return Layout("results in columns", rows[0].cells, header_row)
    return _in_rows(rows, 0)


def _of_spectra(rows: Sequence[HeadRow]) -> Layout | None:
    """A header that holds many bands, or names a column of them."""
    data_rows = 0
    for index, row in enumerate(rows):
        below = rows[index + 1 :]
        across = bands_in(tuple(row.cells)) if row.filled >= MANY else None
        if across and len(across.indices) >= MANY and not _lists_properties(row, below):
            # Samples may be numbered 1001, 1002 and so on, along either edge.
            plain = across.are_usual and headers.names_samples(row.cells[0]) and np.ptp(across.positions) > NARROW_NM
            down = None if 0 in across.indices else _bands_down(below, 0)
            if (
                down
                and len(down.indices) >= (LONG_RUN if plain else MANY)
                and runs_down([below[i] for i in down.indices])
            ):
                return Layout("spectra in columns", row.cells, row.line.number, 0, down.affixes)
            return _in_rows(rows, index)
        for column in (*range(min(3, len(row.cells))), len(row.cells) - 1):
            named = row.filled > 1 and says(headers.WAVELENGTH, row.cells[column])
            if named and (down := _bands_down(below, column)):
                return Layout("spectra in columns", _titles(rows, index, column), row.line.number, column, down.affixes)
        if row.numbers >= MANY:
            data_rows += 1
        if data_rows > MANY:
            break
    return None


def _titles(rows: Sequence[HeadRow], index: int, axis_column: int) -> list[str]:
    """Where every column is headed `Reflectance`, the samples are named in the row above."""
    titles, above = rows[index].cells, rows[index - 1].cells
    generic = all(says(headers.SPECTRUM, title) for column, title in enumerate(titles) if column != axis_column)
    if index and generic and len(above) == len(titles) > 2:
        return [*above[:axis_column], titles[axis_column], *above[axis_column + 1 :]]
    return titles


def _with_unnamed_axis(rows: Sequence[HeadRow], id_headers: Sequence[str]) -> Layout | None:
    """A first column of 350, 351, 352 is either wavelengths or sample numbers. The values beside it tell which."""
    down = _bands_down(rows, 0)
    if not down or len(down.indices) < FEWEST_UNNAMED_BANDS:
        return None
    first, above = rows[down.indices[0]], rows[: down.indices[0]]
    wide = [row for row in above if len(row.cells) == len(first.cells) and row.filled >= first.filled - 1]
    named = [row for row in wide if headers.names_samples(row.cells[0]) or not row.cells[0]]
    header = named[0] if named else wide[-1] if wide and not wide[-1].numbers else None
    names = header.cells if header else [""] * len(first.cells)
    if (id_headers and _names_ids(names[0], id_headers)) or any(map(_is_property, names[1:])):
        return None
    if not header and are_split_numbers([rows[index] for index in down.indices]):
        raise InputError(
            "Commas seem to be both the decimal mark and the separator; save the file with semicolons or tabs."
        )
    # Samples have whole numbers, while a scan may start with hundreds of bands of noise.
    fractional = len(down.indices) >= LONG_RUN and down.positions.min() >= SHORTEST_NM and (down.positions % 1).any()
    if headers.names_samples(names[0]):
        fractional = False
    if not (fractional or are_smooth([rows[index] for index in down.indices]) or are_smooth_later(first.table)):
        return None
    return Layout("spectra in columns", names, header.line.number if header else first.line.number - 1, 0, down.affixes)


def _of_results(rows: Sequence[HeadRow], id_headers: Sequence[str]) -> Layout:
    """The header is the fullest row that names the ids, or else the fullest row of text above the numbers."""
    refuse_misnumbered_bands(rows)
    widest = max(row.filled for row in rows)
    if widest < 2:
        raise NoTableError(
            "There is only one column; give sample ids and their values, separated by commas, semicolons or tabs."
        )
    full = [index for index, row in enumerate(rows) if row.filled > max(1, widest / 2)]
    naming = [i for i in full if any(_names_ids(cell, id_headers) for cell in rows[i].cells[:SEARCHED_CELLS])]
    found = max(naming, key=lambda index: (rows[index].filled, not rows[index].numbers), default=None)
    if found is None:
        start = next((i for i in full if rows[i].numbers and rows[i].filled >= widest - 1), len(rows))
        found = max((i for i in full if i < start), key=lambda index: rows[index].filled, default=start)
        if found == start and not _is_header_of_numbers(rows[start]):
            raise InputError(why_no_header(rows[start:]))
    if found + 1 < len(rows) and _continues_header(rows[found], rows[found + 1]):
        return _in_rows(rows, found + 1)
    if _lists_properties(rows[found], rows[found + 1 :]):
        if not any(row.numbers for row in rows[found + 1 :]):
            raise NoTableError("The table lists properties without any result, as a legend does; leave it out.")
        return Layout("results in columns", rows[found].cells, rows[found].line.number)
    return _in_rows(rows, found)


def _is_header_of_numbers(row: HeadRow) -> bool:
    """A few bare numbers are a row of data, such as a wavelength and its value, even where they could be bands."""
    if all(map(is_number, row.cells)) and len(row.cells) < MANY:
        return False
    return bands_in(tuple(row.cells)) is not None or says(headers.PROPERTY, row.cell(0))


def _continues_header(upper: HeadRow, lower: HeadRow) -> bool:
    """As when one cell is merged over the names of several properties."""
    return not lower.numbers and not lower.cells[0] and len(lower.cells) > len(upper.cells)


def _in_rows(rows: Sequence[HeadRow], index: int) -> Layout:
    row, names = rows[index], list(rows[index].cells)
    if row.line.text.startswith("# ") or (names[0] == "#" and row.table.delimiter == SPACES):  # as numpy writes it
        names[:1] = [names[0][2:]] if row.table.delimiter != SPACES else []
    if index and (above := rows[index - 1]).filled > 1 and above.line.number == row.line.number - 1:
        # A cell merged over both rows of a header has its text in the upper one.
        names = [name or above.cell(column) for column, name in enumerate(names)]
    below = rows[index + 1 : index + 4]
    by_r = row.table.separator != "," and row.line.text.startswith('"')
    if by_r and below and all(len(data.cells) == len(names) + 1 for data in below):
        names.insert(0, "")  # R's write.table gives its row names no header
    return Layout("samples in rows", names, row.line.number)


def _names_ids(cell: str, id_headers: Sequence[str]) -> bool:
    return headers.names_samples(cell) or any(headers.words(cell) == headers.words(name) for name in id_headers)


def _is_property(name: str) -> bool:
    if says(headers.SPECTRUM, name):
        return False
    return says(headers.COMMON_PROPERTY, name.partition("(")[0]) or headers.property_in(name).unit is not None


def _lists_properties(header: HeadRow, below: Sequence[HeadRow]) -> bool:
    """Whether the first column names properties, and the header samples."""
    names = header.cells[1:SAMPLED_CELLS]
    if any(headers.names_samples(name) or headers.is_literal(name) or _is_property(name) for name in names):
        return False
    if header.table.source_rows or any(says(headers.VALUE, name) for name in names):
        return False
    labels = [row.cell(0) for row in below[:MANY]]
    return says(headers.PROPERTY, header.cells[0]) or sum(map(_is_property, labels)) > len(labels) / 2


def _bands_down(rows: Sequence[HeadRow], column: int) -> Bands | None:
    try:
        return bands_in(tuple(row.cell(column) for row in rows), partial=True)
    except InputError:  # sample ids such as A101 and B101
        return None
