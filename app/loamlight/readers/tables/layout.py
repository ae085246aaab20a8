"""Where a table starts, below any titles, and which way it runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from loamlight.errors import InputError
from loamlight.readers import limits
from loamlight.readers.axis import SHORTEST_NM, why_not_wavelengths
from loamlight.readers.problems import NoTableError
from loamlight.readers.tables import headers
from loamlight.readers.tables.bands import MANY, Bands, bands_in, families_in
from loamlight.readers.tables.cells import is_missing, is_number
from loamlight.readers.tables.headers import says
from loamlight.readers.tables.lines import SPACES, Line, Table

HEAD_LINES = 150
TITLE_CHARACTERS = 500  # of a line
HEAD_CHARACTERS = 2**22
SAMPLED_CELLS = 40
SEARCHED_CELLS = 200
FEWEST_UNNAMED_BANDS = 6
LONG_RUN = 100
NARROW_NM = 200
SMOOTH = 0.05  # the usual bend from band to band, as a share of the level; results of unrelated samples bend more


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


class _Row:
    def __init__(self, table: Table, line: Line) -> None:
        self.table, self.line = table, line

    @cached_property
    def cells(self) -> list[str]:
        return self.table.cells(self.line.text)

    @cached_property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @cached_property
    def numbers(self) -> int:
        """At either end, which is enough to tell a header from data."""
        return sum(map(is_number, self.cells[:SAMPLED_CELLS] + self.cells[SAMPLED_CELLS:][-SAMPLED_CELLS:]))

    def cell(self, column: int) -> str:
        return self.table.cell(self.line.text, column)


def layout_of(table: Table, id_column: str | None) -> Layout:
    rows = _head(table, HEAD_LINES)
    if not rows:
        raise NoTableError("The file holds no table; export it again.")
    if headers.is_export(rows[0].cells):
        return Layout("samples in rows", rows[0].cells, rows[0].line.number)
    layout = _of_spectra(rows) or _with_unnamed_axis(rows, id_column) or _of_results(rows, id_column)
    above = [row.line.text[:TITLE_CHARACTERS] for row in rows if row.line.number < layout.header_line]
    if layout.shape == "spectra in columns":  # a second row of the header, or one of units
        beside = (row for row in rows if 0 <= row.line.number - layout.header_line <= 1 and not row.numbers)
        above += [row.line.text[:TITLE_CHARACTERS] for row in beside if row.cells != layout.header]
    return replace(layout, title=" ".join(above))


def _head(table: Table, count: int) -> list[_Row]:
    rows, length = [], 0
    for line in table.lines():
        rows.append(_Row(table, line))
        length += len(line.text)
        if len(rows) == count or (length > HEAD_CHARACTERS and len(rows) > MANY):
            break
    return rows


def _of_spectra(rows: Sequence[_Row]) -> Layout | None:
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
                and _runs_down([below[i] for i in down.indices])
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


def _titles(rows: Sequence[_Row], index: int, axis_column: int) -> list[str]:
    """Where every column is headed `Reflectance`, the samples are named in the row above."""
    titles, above = rows[index].cells, rows[index - 1].cells
    generic = all(says(headers.SPECTRUM, title) for column, title in enumerate(titles) if column != axis_column)
    if index and generic and len(above) == len(titles) > 2:
        return [*above[:axis_column], titles[axis_column], *above[axis_column + 1 :]]
    return titles


def _with_unnamed_axis(rows: Sequence[_Row], id_column: str | None) -> Layout | None:
    """A first column of 350, 351, 352 is either wavelengths or sample numbers. The values beside it tell which."""
    down = _bands_down(rows, 0)
    if not down or len(down.indices) < FEWEST_UNNAMED_BANDS:
        return None
    first, above = rows[down.indices[0]], rows[: down.indices[0]]
    wide = [row for row in above if len(row.cells) == len(first.cells) and row.filled >= first.filled - 1]
    named = [row for row in wide if headers.names_samples(row.cells[0]) or not row.cells[0]]
    header = named[0] if named else wide[-1] if wide and not wide[-1].numbers else None
    names = header.cells if header else [""] * len(first.cells)
    if (id_column and _names_ids(names[0], id_column)) or any(map(_is_property, names[1:])):
        return None
    # Samples have whole numbers, while a scan may start with hundreds of bands of noise.
    fractional = len(down.indices) >= LONG_RUN and down.positions.min() >= SHORTEST_NM and (down.positions % 1).any()
    if not (fractional or _are_smooth([rows[index] for index in down.indices]) or _are_smooth_later(first.table)):
        return None
    return Layout("spectra in columns", names, header.line.number if header else first.line.number - 1, 0, down.affixes)


def _are_smooth(rows: Sequence[_Row]) -> bool:
    values = _numbers(rows)
    return values is not None and bool(
        np.median(np.abs(np.diff(values, 2, axis=0))) <= SMOOTH * np.median(np.abs(values))
    )


def _are_smooth_later(table: Table) -> bool:
    later = _head(table, 5 * HEAD_LINES)[HEAD_LINES:]
    return len(later) > LONG_RUN and _are_smooth([row for row in later if is_number(row.cell(0))])


def _refuse_misnumbered_bands(rows: Sequence[_Row]) -> None:
    """A first column that is headed as bands, but holds no wavelengths."""
    for index, row in enumerate(rows[: -2 * MANY]):
        if row.filled > 1 and (says(headers.WAVELENGTH, row.cell(0)) or says(headers.BAND_NUMBER, row.cell(0))):
            down = _misnumbered([below.cell(0) for below in _head(row.table, limits.BANDS)[index + 1 :]])
            if down and not any(map(headers.names_samples, row.cells)):
                raise InputError(why_not_wavelengths(down.positions))
            return


def _misnumbered(labels: list[str]) -> Bands | None:
    return next((family for family in families_in(tuple(labels)) if family.is_misnumbered), None)


def _of_results(rows: Sequence[_Row], id_column: str | None) -> Layout:
    """The header is the fullest row that names the ids, or else the fullest row of text above the numbers."""
    _refuse_misnumbered_bands(rows)
    widest = max(row.filled for row in rows)
    if widest < 2:
        raise NoTableError(
            "There is only one column; give sample ids and their values, separated by commas, semicolons or tabs."
        )
    full = [index for index, row in enumerate(rows) if row.filled > max(1, widest / 2)]
    naming = [i for i in full if any(_names_ids(cell, id_column) for cell in rows[i].cells[:SEARCHED_CELLS])]
    found = max(naming, key=lambda index: (rows[index].filled, not rows[index].numbers), default=None)
    if found is None:
        start = next((i for i in full if rows[i].numbers and rows[i].filled >= widest - 1), len(rows))
        found = max((i for i in full if i < start), key=lambda index: rows[index].filled, default=start)
        if found == start and not _is_header_of_numbers(rows[start]):
            across = [_misnumbered(row.cells) for row in rows[start : start + 2]]
            if across[0] and across[1:] == [None]:  # a smooth spectrum can rise evenly too, but then so does the next
                raise InputError(why_not_wavelengths(across[0].positions))
            raise InputError(
                f"Row {rows[start].line.number} holds numbers where the header should be; add a first row with"
                " `sample_id` and the names of the properties, or the wavelengths in nm."
            )
    if found + 1 < len(rows) and _continues_header(rows[found], rows[found + 1]):
        return _in_rows(rows, found + 1)
    if _lists_properties(rows[found], rows[found + 1 :]):
        return Layout("results in columns", rows[found].cells, rows[found].line.number)
    return _in_rows(rows, found)


def _is_header_of_numbers(row: _Row) -> bool:
    """A few bare numbers are a row of data, such as a wavelength and its value, even where they could be bands."""
    if all(map(is_number, row.cells)) and len(row.cells) < MANY:
        return False
    return bands_in(tuple(row.cells)) is not None or says(headers.PROPERTY, row.cell(0))


def _continues_header(upper: _Row, lower: _Row) -> bool:
    """As when one cell is merged over the names of several properties."""
    return not lower.numbers and not lower.cells[0] and len(lower.cells) > len(upper.cells)


def _in_rows(rows: Sequence[_Row], index: int) -> Layout:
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


def _names_ids(cell: str, id_column: str | None) -> bool:
    return headers.names_samples(cell) or (id_column is not None and headers.words(cell) == headers.words(id_column))


def _is_property(name: str) -> bool:
    if says(headers.SPECTRUM, name):
        return False
    return says(headers.COMMON_PROPERTY, name.partition("(")[0]) or headers.property_in(name).unit is not None


def _lists_properties(header: _Row, below: Sequence[_Row]) -> bool:
    """Whether the first column names properties, and the header samples."""
    names = header.cells[1:SAMPLED_CELLS]
    if any(headers.names_samples(name) or headers.is_literal(name) or _is_property(name) for name in names):
        return False
    if header.table.transposed or any(says(headers.VALUE, name) for name in names):
        return False
    labels = [row.cell(0) for row in below[:MANY]]
    return says(headers.PROPERTY, header.cells[0]) or sum(map(_is_property, labels)) > len(labels) / 2


def _bands_down(rows: Sequence[_Row], column: int) -> Bands | None:
    try:
        return bands_in(tuple(row.cell(column) for row in rows), partial=True)
    except InputError:  # sample ids such as A101 and B101
        return None


def _runs_down(rows: Sequence[_Row]) -> bool:
    """Whether values change less from row to row than from column to column."""
    values = _numbers(rows)
    if values is None or values.shape[1] < 2:
        return False
    return bool(0 < np.median(np.abs(np.diff(values, axis=0))) < np.median(np.abs(np.diff(values, axis=1))))


def _numbers(rows: Sequence[_Row]) -> np.ndarray | None:
    """The cells beside the first column, if they are all numbers."""
    cells = [row.cells[1:SAMPLED_CELLS] for row in rows if not all(map(is_missing, row.cells[1:SAMPLED_CELLS]))]
    try:
        values = np.array([[cell.replace(",", ".") for cell in row] for row in cells], float)
    except ValueError:
        return None
    return values if len(values) > 2 and (np.abs(values) < 1e30).all() else None
