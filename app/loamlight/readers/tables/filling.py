"""Reading the rows below a header into a frame: at numpy's speed where the bands are clean, else cell by cell."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np

from loamlight.arrays import Floats
from loamlight.errors import listed
from loamlight.readers.tables import headers
from loamlight.readers.tables.cells import NO_DATA_CODES, UNIT, is_missing, is_number, plain
from loamlight.readers.tables.frame import Frame, SampleRow
from loamlight.readers.tables.headers import says
from loamlight.readers.tables.rows import PADDING, Row
from loamlight.schemas.names import quoted
from loamlight.schemas.units import is_unit

BATCH_CELLS = 2**15
REMARK_CHARACTERS = 500
STAND_IN = 0.5  # for a cell already reported, so that it is not reported again as a hole

Parsed = tuple[Row, list[str], Floats | None]  # a row, its cells, and its spectrum if it has one


def fill(frame: Frame, header_row: int) -> None:
    table, bands, width = frame.table, frame.bands.indices, len(frame.all_keys)
    values, last = bytearray(), None  # it grows in place, where joining arrays would hold everything twice
    rows, allowed = _sample_rows(frame, header_row), frame.state.allowed
    while batch := list(islice(rows, 1 + BATCH_CELLS // max(1, width))):
        allowed.band_values.check(len(values) // 8 + len(batch) * len(bands))
        allowed.other_cells.spend(len(batch) * (width - len(bands)))
        allowed.rows.spend(len(batch))
        for last, cells, spectrum in _quickly(frame, batch) or _carefully(frame, batch):
            kept = [cells[index].strip(PADDING) for index in frame.indices]
            frame.rows.append(SampleRow(last.number, kept, spectrum is not None))
            if spectrum is not None:
                frame.band_cells = frame.band_cells or [last.cell(index) for index in bands[:3]]
                values += spectrum.data
    if last and not table.ends_with_newline and len(table.split(last.text)) < width:
        frame.problems.add(f"The last row, {last.number}, lacks cells, as in a truncated file; complete or remove it.")
    frame.values = np.frombuffer(values).reshape(-1, max(1, len(bands)))
    if values and not frame.values.min() > max(NO_DATA_CODES):
        frame.values[np.isin(frame.values, NO_DATA_CODES)] = np.nan


def _sample_rows(frame: Frame, header_row: int) -> Iterator[Row]:
    """Leaves out footnotes and repeats of the header, and moves rows of units or methods into the frame."""
    started, header_text, remarks = frame.is_export, None, []
    for row in frame.table.rows():
        if row.number == header_row:
            header_text = row.text
        if row.number <= header_row or row.text == header_text:
            continue
        if not frame.is_export and _is_remark(row):
            remarks.append(frame.table.place(row.number))
        elif started or not _annotates(row.cells, frame):
            started = True
            yield row
    if remarks:
        frame.notes.append(f"Skipped for holding only a remark: {listed(remarks)}.")


def _is_remark(row: Row) -> bool:
    if len(row.text.rstrip(row.table.separator)) > REMARK_CHARACTERS:
        return False
    cells = row.cells
    if len(cells) == 2 and cells[0].endswith(":") and not is_number(cells[1]):  # such as `Analyst:`
        return True
    return len(cells) == 1 and (cells[0].startswith(("#", "*", "```")) or len(cells[0].split()) > 2)


def _annotates(cells: list[str], frame: Frame) -> bool:
    label = next(filter(None, cells), "")
    found = {
        column: cells[index]
        for column, index in enumerate(frame.indices)
        if index < len(cells) and not is_missing(cells[index]) and not says(headers.UNIT, cells[index])
    }
    if says(headers.METHOD, label):
        frame.methods = found
    elif not says(headers.DETECTION_LIMIT, label):
        if any(map(is_number, cells)) or not (says(headers.UNIT, label) or _are_units(cells)):
            return False
        frame.units = {at: cell[1:-1] if cell[0] + cell[-1] in ("()", "[]") else cell for at, cell in found.items()}
    return True


def _are_units(cells: list[str]) -> bool:
    """Up to half may continue their headers instead."""
    filled = [text for cell in cells if not is_missing(text := cell.strip("()[]"))]
    usual = sum(bool(re.fullmatch(UNIT, text, re.IGNORECASE)) for text in filled)
    return all(map(is_unit, filled)) or 2 * usual >= len(filled)


def _quickly(frame: Frame, batch: Sequence[Row]) -> list[Parsed] | None:
    """None unless the bands stand side by side, and hold nothing but numbers."""
    if (bands := frame.bands.indices) and bands[-1] - bands[0] + 1 == len(bands):
        with suppress(ValueError):
            cells, texts = zip(*(_around_bands(row, bands, len(frame.all_keys)) for row in batch), strict=True)
            values = np.loadtxt(texts, delimiter=frame.table.separator, comments=None, ndmin=2)
            if values.shape == (len(batch), len(bands)) and not np.isnan(values).all(axis=1).any():
                return list(zip(batch, cells, values, strict=True))
    return None


def _around_bands(row: Row, bands: Sequence[int], width: int) -> tuple[list[str], str]:
    """The cells with those of the bands left empty, and the bands as one text. Quotes may stand only before them."""
    text, separator, before, after = row.text, row.table.separator, bands[0], width - 1 - bands[-1]
    with_quotes = []
    if '"' in text:
        end = text.index(separator, text.rindex('"'))
        with_quotes, text = row.table.split(text[:end]), text[end + 1 :]
    *leading, text = text.split(separator, max(0, before - len(with_quotes)))
    text, *trailing = text.rsplit(separator, after) if after else [text.rstrip(separator)]
    if len(with_quotes + leading) != before or len(trailing) != after or not text or text.isspace():
        raise ValueError
    return with_quotes + leading + [""] * len(bands) + trailing, text if separator == "," else text.replace(",", ".")


def _carefully(frame: Frame, batch: Sequence[Row]) -> Iterator[Parsed]:
    bands = frame.bands.indices
    for row in batch:
        with frame.problems.gathering():
            cells = row.fitted(len(frame.all_keys), bands[-1] + 1 if bands else 0)
            yield row, cells, _spectrum(frame, row, cells) if bands else None


def _spectrum(frame: Frame, row: Row, cells: list[str]) -> Floats | None:
    numbers, faults = [], []
    for index in frame.bands.indices:
        cell = cells[index]
        try:
            number = float(plain(cell).replace(",", ".").replace("_", "?").removesuffix("%"))
            numbers.append(number / 100 if cell.endswith("%") else number)
            frame.has_percent_signs |= cell.endswith("%")
        except ValueError:
            numbers.append(np.nan if is_missing(cell) else STAND_IN)
            if not is_missing(cell):
                faults.append(index)
    if faults:
        index = faults[0]
        more = f", and nor are {len(faults) - 1} more of that spectrum" if faults[1:] else ""
        problem = f"{quoted(cells[index])} is not a number{more}; correct or remove it."
        frame.problems.add(frame.table.unreadable(problem, row.number, index, cells[index], frame.all_keys[index]))
    return None if np.isnan(numbers).all() else np.array(numbers)
