"""Where a table's header is, below any titles, and which way its samples run."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from loamlight.arrays import Floats
from loamlight.errors import InputError
from loamlight.readers import limits
from loamlight.readers.axis import SHORTEST_NM, why_not_wavelengths
from loamlight.readers.problems import NoTableError
from loamlight.readers.quantity import Mention, mention_in
from loamlight.readers.tables import headers
from loamlight.readers.tables.bands import MANY, Bands, bands_in, misnumbered_in, unit_in
from loamlight.readers.tables.cells import is_missing, is_number
from loamlight.readers.tables.headers import says
from loamlight.readers.tables.rows import SAMPLED_CELLS, SPACES, Row, Table
from loamlight.schemas.readings import BandUnit

HEAD_ROWS, LONG_RUN = 150, 100
TITLE_CHARACTERS = 500  # of a row
SEARCHED_CELLS = 200
FEWEST_UNNAMED_BANDS = 6
NARROW_NM = 200
SMOOTH = 0.05  # the usual bend from band to band, as a share of the level; results of unrelated samples bend more


@dataclass(frozen=True)
class Layout:
    header: list[str]
    header_row: int  # the table's cells come after it
    label_column: int | None = None  # where samples run in columns, the one that labels the rows
    affixes: str | None = None  # of the wavelengths among those labels, if there are any
    unit: BandUnit | None = None  # as the table's corner states it
    mention: Mention | None = None  # what the text around the header calls the band values
    passed_over: Sequence[str] = ()  # the titles of columns beside the spectra, such as their counts


def layout_of(table: Table, id_headers: Sequence[str], header_row: int | None = None) -> Layout:
    """`id_headers` and `header_row` are as the sender states them."""
    head = table.head(HEAD_ROWS)
    rows = [row for row in head if row.number >= (header_row or 0)]
    if header_row and (not rows or rows[0].number != header_row):
        raise InputError(f"Row {header_row} is empty, or too far down for a header; correct or clear `header_row`.")
    if not rows:
        raise NoTableError("The file holds no table; export it again.")
    if headers.is_export(rows[0].cells):
        return Layout(rows[0].cells, rows[0].number)
    layout = _of_spectra(rows) or _with_unnamed_axis(rows, id_headers)
    if header_row and layout and layout.affixes is not None:
        layout = replace(layout, header=rows[0].cells, header_row=header_row)
    elif header_row or not layout:
        layout = _below(rows, 0 if header_row else _header_of_results(rows, id_headers))

    is_turned, at = layout.label_column is not None, layout.header_row
    around = [row for row in head if row.number < at or (is_turned and row.number <= at + 1 and not row.numbers)]
    title = " ".join(row.text[:TITLE_CHARACTERS] for row in around if row.cells != layout.header)
    corner = "".join(layout.header[layout.label_column or 0 :][:1])
    unit = unit_in(corner) if is_turned or says(headers.WAVELENGTH, corner) else None
    return replace(layout, unit=unit, mention=mention_in(title))


def _of_spectra(rows: Sequence[Row]) -> Layout | None:
    """A header that holds many bands, or names a column of them."""
    data_rows = 0
    for index, row in enumerate(rows):
        below = rows[index + 1 :]
        across = bands_in(tuple(row.cells)) if row.filled >= MANY else None
        if across and len(across.indices) >= MANY and not _lists_properties(row, below):
            # Samples may be numbered 1001, 1002 and so on, along either edge.
            plain = across.are_usual and headers.names_samples(row.cells[0]) and np.ptp(across.positions) > NARROW_NM
            down = None if 0 in across.indices else _bands_down(below, 0)
            if down and len(down.indices) >= (LONG_RUN if plain else MANY) and _runs_down(below, down):
                return Layout(row.cells, row.number, 0, down.affixes)
            return _below(rows, index)
        for column in (*range(min(3, len(row.cells))), len(row.cells) - 1):
            if row.filled > 1 and says(headers.WAVELENGTH, row.cells[column]) and (down := _bands_down(below, column)):
                return Layout(_titles(rows, index, column), row.number, column, down.affixes)
        data_rows += row.numbers >= MANY
        if data_rows > MANY:
            break
    return None


def _titles(rows: Sequence[Row], index: int, axis_column: int) -> list[str]:
    """Where every column is headed `Reflectance`, the samples are named in the row above."""
    titles, above = rows[index].cells, rows[index - 1].cells
    generic = all(says(headers.SPECTRUM, title) for column, title in enumerate(titles) if column != axis_column)
    if index and generic and len(above) == len(titles) > 2:
        return [*above[:axis_column], titles[axis_column], *above[axis_column + 1 :]]
    return titles


def _with_unnamed_axis(rows: Sequence[Row], id_headers: Sequence[str]) -> Layout | None:
    """A first column of 350, 351, 352 is either wavelengths or sample numbers. The values beside it tell which."""
    down = _bands_down(rows, 0)
    if not down or len(down.indices) < FEWEST_UNNAMED_BANDS:
        return None
    bands, first = [rows[index] for index in down.indices], rows[down.indices[0]]
    above = rows[: down.indices[0]]
    wide = [row for row in above if len(row.cells) == len(first.cells) and row.filled >= first.filled - 1]
    named = [row for row in wide if headers.names_samples(row.cells[0]) or not row.cells[0]]
    header = named[0] if named else wide[-1] if wide and not wide[-1].numbers else None
    names = header.cells if header else [""] * len(first.cells)
    if (id_headers and _names_ids(names[0], id_headers)) or any(map(_is_property, names[1:])):
        return None
    are_split = all(len(row.cells) in (3, 4) and "".join(row.cells).replace("-", "").isdigit() for row in bands)
    if not header and are_split and first.table.delimiter == ",":  # as in `350,00,15,738`
        raise InputError("Commas seem to be both the decimal mark and the separator; save the file with semicolons.")
    # Samples have whole numbers, while a scan may start with hundreds of bands of noise.
    fractional = len(bands) >= LONG_RUN and down.positions.min() >= SHORTEST_NM and (down.positions % 1).any()
    if not ((fractional and not headers.names_samples(names[0])) or _are_smooth(bands)):
        later = [row for row in first.table.head(5 * HEAD_ROWS)[HEAD_ROWS:] if is_number(row.cell(0))]
        if len(later) <= LONG_RUN or not _are_smooth(later):
            return None
    return Layout(names, header.number if header else first.number - 1, 0, down.affixes)


def _header_of_results(rows: Sequence[Row], id_headers: Sequence[str]) -> int:
    """The fullest row that names the ids, or else the fullest row of text above the numbers."""
    widest = max(row.filled for row in rows)
    if widest < 2:
        raise NoTableError("There is only one column; give ids and values, separated by commas, semicolons or tabs.")
    full = [index for index, row in enumerate(rows) if row.filled > max(1, widest / 2)]
    naming = [i for i in full if any(_names_ids(cell, id_headers) for cell in rows[i].cells[:SEARCHED_CELLS])]
    found = max(naming, key=lambda index: (rows[index].filled, not rows[index].numbers), default=None)
    if found is None:
        start = next((i for i in full if rows[i].numbers and rows[i].filled >= widest - 1), len(rows))
        found = max((i for i in full if i < start), key=lambda index: rows[index].filled, default=start)
        _refuse_other_than_header(rows[found:], is_data=found == start)
    upper, lower = rows[found], rows[min(found + 1, len(rows) - 1)]
    # One cell may be merged over the names of several properties.
    return found + (not lower.numbers and not lower.cell(0) and len(lower.cells) > len(upper.cells))


def _refuse_other_than_header(rows: Sequence[Row], is_data: bool) -> None:
    """Spectra on an axis that is not in wavelengths, or numbers without a header. `is_data` if the first has some."""
    first, corner = rows[0], rows[0].cell(0)
    is_bare = all(map(is_number, first.cells)) and len(first.cells) < MANY  # even if they could be bands
    is_missed = is_data and (is_bare or not (bands_in(tuple(first.cells)) or says(headers.PROPERTY, corner)))
    misnumbered = None
    if says(headers.WAVELENGTH, corner) or says(headers.BAND_NUMBER, corner) or (is_missed and _are_smooth(rows)):
        misnumbered = misnumbered_in([row.cell(0) for row in first.table.head(limits.BANDS)])
    if is_missed and rows[1:] and not misnumbered_in(rows[1].cells):  # a smooth spectrum can rise evenly too
        misnumbered = misnumbered_in(first.cells) or misnumbered
    if misnumbered:
        raise InputError(why_not_wavelengths(misnumbered.positions))
    if is_missed:
        raise InputError(
            f"Row {first.number} holds numbers where the header should be; add a first row with `sample_id` and the"
            " names of the properties, or the wavelengths in nm. If there is one, name it in `header_row`."
        )


def _below(rows: Sequence[Row], index: int) -> Layout:
    """The layout of a table with this header, and no wavelengths down a column."""
    row, names, below = rows[index], list(rows[index].cells), rows[index + 1 :]
    if _lists_properties(row, below):
        if not any(data.numbers for data in below):
            raise NoTableError("The table lists properties without any result, as a legend does; leave it out.")
        return Layout(names, row.number, 0)
    if row.text.startswith("# ") or (names[:1] == ["#"] and row.table.delimiter == SPACES):  # as numpy writes it
        names[:1] = [names[0][2:]] if row.table.delimiter != SPACES else []
    if index and (above := rows[index - 1]).filled > 1 and above.number == row.number - 1:
        # A cell merged over both rows of a header has its text in the upper one.
        names = [name or above.cell(column) for column, name in enumerate(names)]
    by_r = row.table.separator != "," and row.text.startswith('"')
    if by_r and below and all(len(data.cells) == len(names) + 1 for data in below[:3]):
        names.insert(0, "")  # R's write.table gives its row names no header
    return Layout(names, row.number)


def _names_ids(cell: str, id_headers: Sequence[str]) -> bool:
    return headers.names_samples(cell) or any(headers.words(cell) == headers.words(name) for name in id_headers)


def _is_property(name: str) -> bool:
    is_known = says(headers.COMMON_PROPERTY, name.partition("(")[0]) or headers.property_in(name).unit is not None
    return is_known and not says(headers.SPECTRUM, name)


def _lists_properties(header: Row, below: Sequence[Row]) -> bool:
    """Whether the first column names properties, and the header samples."""
    for name in header.cells[1:SAMPLED_CELLS]:
        if headers.names_samples(name) or headers.is_literal(name) or _is_property(name) or says(headers.VALUE, name):
            return False
    labels = [row.cell(0) for row in below[:MANY]]
    return says(headers.PROPERTY, header.cell(0)) or sum(map(_is_property, labels)) > len(labels) / 2


def _bands_down(rows: Sequence[Row], column: int) -> Bands | None:
    try:
        return bands_in(tuple(row.cell(column) for row in rows), partial=True)
    except InputError:  # sample ids such as A101 and B101
        return None


def _are_smooth(rows: Sequence[Row]) -> bool:
    values = _numbers(rows)
    return bool(values.size and np.median(np.abs(np.diff(values, 2, axis=0))) <= SMOOTH * np.median(np.abs(values)))


def _runs_down(rows: Sequence[Row], down: Bands) -> bool:
    """Whether values change less from row to row than from column to column."""
    values = _numbers([rows[index] for index in down.indices])
    return values.shape[1] > 1 and bool(0 < np.median(abs(np.diff(values, axis=0))) < np.median(abs(np.diff(values))))


def _numbers(rows: Sequence[Row]) -> Floats:
    """The cells beside the first column. Empty unless they are all numbers."""
    cells = [row.cells[1:SAMPLED_CELLS] for row in rows if not all(map(is_missing, row.cells[1:SAMPLED_CELLS]))]
    with suppress(ValueError):
        values = np.array([[cell.replace(",", ".") for cell in row] for row in cells], float)
        if len(values) > 2 and (np.abs(values) < 1e30).all():
            return values
    return np.empty((0, 0))
