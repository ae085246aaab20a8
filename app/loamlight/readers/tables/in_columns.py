"""Tables with a column for each sample or scan."""

import csv
import io
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from loamlight.errors import InputError
from loamlight.readers import limits
from loamlight.readers.names import without_suffixes
from loamlight.readers.problems import Problems
from loamlight.readers.quantity import Mention, mention_in
from loamlight.readers.state import ReadState
from loamlight.readers.tables import headers
from loamlight.readers.tables.bands import label_in, ungrouped, unit_in
from loamlight.readers.tables.cells import is_number
from loamlight.readers.tables.frame import Frame, SampleRow
from loamlight.readers.tables.headers import says
from loamlight.readers.tables.layout import Layout
from loamlight.readers.tables.lines import Line, Table
from loamlight.readers.tables.numeric import NumericBlock
from loamlight.schemas.names import quoted


def frame_of(table: Table, layout: Layout, name: str, state: ReadState, problems: Problems) -> Frame:
    """Rows that are labelled with a wavelength hold the spectra, and any others hold reference values or metadata."""
    columns = _spectrum_columns(layout)
    attributes: dict[int, list[str]] = {}  # by row
    block = NumericBlock(table, layout.header, columns, state, problems)
    at = block.other_columns.index(layout.axis_column)
    positions, has_values = [], []
    for row in block.read(_band_lines(table, layout, attributes, state, problems)):
        if label := label_in(row.others[at]):
            positions.append(label[1])
            has_values.append(row.has_values)
        limits.enforce(len(positions), limits.BANDS, "bands in a spectrum")

    state.band_values.check(len(columns) * len(positions))
    values = np.full((len(columns), len(positions)), np.nan)
    values[:, np.array(has_values, bool)] = block.values.T
    scanned = ~np.isnan(values).all(axis=1)
    titles = [layout.header[column] for column in columns]
    names = [headers.EXPORTED_ID, *(cells[layout.axis_column] for cells in attributes.values())]
    frame = Frame(
        table,
        headers=names,
        keys=headers.keys_of(tuple(names)),
        numbers=[layout.header_line, *attributes],
        is_turned=True,
        quantity="reflectance" if block.has_percent_signs else None,
        positions=ungrouped(np.array(positions)),
        values=values if scanned.all() else values[scanned],
        unit=unit_in(layout.affixes) or unit_in(layout.header[layout.axis_column]),
        mention=_mention(titles) or mention_in(layout.header[layout.axis_column]),
    )
    for column, title, has_scan in zip(columns, titles, scanned.tolist(), strict=True):
        if title or has_scan:
            unnamed = not title or (titles[0] == titles[-1] and says(headers.SPECTRUM, title))
            sample_id = (name if len(columns) == 1 else f"{name} column {column + 1}") if unnamed else title
            cells = [
                without_suffixes(sample_id),
                *(row[column] if column < len(row) else "" for row in attributes.values()),
            ]
            frame.rows.append(SampleRow(column + 1, cells, has_scan))
    if len(columns) == 1 and len(layout.header) > 2 and says(headers.SPECTRUM, titles[0]):
        frame.notes.append(f"Only the column {quoted(titles[0])} was read as a spectrum.")
    return frame


def transposed(table: Table, layout: Layout, state: ReadState) -> Table:
    """A table of results with its samples in rows."""
    rows = {layout.header_line: ["sample_id", *layout.header[1:]]}
    for line in table.lines():
        if line.number > layout.header_line and len(cells := table.cells(line.text)) > 1:
            rows[line.number] = cells
            limits.enforce(len(rows), limits.OTHER_COLUMNS, "properties")
            state.other_cells.check(len(rows) * max(len(cells), len(layout.header)))
    text = io.StringIO()
    csv.writer(text, delimiter=table.separator).writerows(zip_longest(*rows.values(), fillvalue=""))
    content = text.getvalue().encode(errors="replace")
    return replace(table, content=content, encoding="utf_8", delimiter=table.separator, source_rows=list(rows))


def _spectrum_columns(layout: Layout) -> list[int]:
    titles = {column: title for column, title in enumerate(layout.header) if column != layout.axis_column}
    axis = headers.words(layout.header[layout.axis_column]).split()[:1]
    in_pairs = any(
        says(headers.WAVELENGTH, title) and headers.words(title).split()[:1] == axis for title in titles.values()
    )
    has_counts = any(says(headers.COUNTS, title) for title in titles.values())  # of which `Sample` is then one
    has_samples = len(titles) > 1 and any(map(headers.names_samples, titles.values()))
    if in_pairs or (has_samples and not has_counts):
        raise InputError(
            "The wavelengths are listed again for each sample; give them once, with a column for each spectrum, or"
            " as headers, with a row for each."
        )
    columns = [
        column
        for column, title in titles.items()
        if not says(headers.BAND_NUMBER, title)
        and not says(headers.REMARK, title)
        and not (column < layout.axis_column and says(headers.ROW_NUMBER, title))
    ]
    if not columns:
        raise InputError("There are wavelengths but no spectra beside them; export the table again.")
    # Beside a column called Reflectance stand its counts, its error or its absorbance, not other samples.
    named = [
        column
        for column in columns
        if says(headers.SPECTRUM, titles[column]) and (has_counts or len(headers.words(titles[column])) > 6)
    ]
    for quantity in ("reflectance", "absorbance"):
        if of_quantity := [column for column in named if mention_in(titles[column]) == quantity]:
            return of_quantity
    if len(named) == 1:
        return named
    if has_samples:
        raise InputError("The columns hold raw counts, and none reflectance; export the scan as reflectance.")
    return columns


def _mention(titles: list[str]) -> Mention | None:
    """What all of the titles call their values, as `A1 absorbance` and `A2 absorbance` do."""
    mentions = {mention_in(title) for title in titles if title}
    return mentions.pop() if len(mentions) == 1 else None


def _band_lines(
    table: Table, layout: Layout, attributes: dict[int, list[str]], state: ReadState, problems: Problems
) -> Iterator[Line]:
    """The other lines go to `attributes`, if they come first or hold text."""
    started = False
    for line in table.lines():
        if line.number <= layout.header_line:
            continue
        text = table.cell(line.text, layout.axis_column)
        if (label := label_in(text)) and label[0] == layout.affixes:
            started = True
            yield line
        elif len(cells := table.cells(line.text)) > max(1, layout.axis_column) and not says(headers.SUMMARY, text):
            if started and (not text or is_number(text) or (label and label[1] >= 100)):
                problem = f"row {line.number}: {quoted(text)} is not a wavelength like those above it; correct it."
                problems.add(table.unreadable(problem, line.number, layout.axis_column + 1, text))
            elif text and not says(headers.UNIT, text) and not says(headers.WAVELENGTH, text):
                attributes[line.number] = cells
                state.other_cells.spend(len(layout.header))
                limits.enforce(len(attributes), limits.OTHER_COLUMNS, "rows that are not bands")
