"""Tables with a row for each sample or scan."""

import re
from collections.abc import Iterator, Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace

import numpy as np

from loamlight.errors import InputError, Message, listed
from loamlight.readers import limits
from loamlight.readers.axis import SHORTEST_NM, why_not_wavelengths
from loamlight.readers.problems import Problems
from loamlight.readers.quantity import Mention, mention_in
from loamlight.readers.state import ReadState
from loamlight.readers.tables import headers, units
from loamlight.readers.tables.bands import MANY, Bands, bands_in, families_in, label_in, unit_in
from loamlight.readers.tables.cells import is_missing, is_number
from loamlight.readers.tables.frame import Frame, SampleRow
from loamlight.readers.tables.headers import says
from loamlight.readers.tables.layout import Layout
from loamlight.readers.tables.lines import Line, Table
from loamlight.readers.tables.numeric import NumericBlock
from loamlight.schemas.mappings import MappedColumn
from loamlight.schemas.names import quoted

REMARK_CHARACTERS = 500
NEAR_NM = 100
SLIP_CHARACTERS = 8
STEP = 0.25  # from one band to the next, at most, as a share of the level
SHOWN_STRAYS = 200


def frame_of(
    table: Table, layout: Layout, stated: Mapping[str, MappedColumn], state: ReadState, problems: Problems
) -> Frame:
    keys = headers.keys_of(tuple(layout.header))
    bands = _bands(layout.header, keys, stated)
    block = NumericBlock(table, layout.header, bands.indices if bands else [], state, problems)
    kept = {at: column for at, column in enumerate(block.other_columns) if not (bands and column in bands.ignored)}
    numbers = table.source_rows or range(1, len(keys) + 1)
    frame = Frame(
        table,
        headers=[layout.header[column] for column in kept.values()],
        keys=[keys[column] for column in kept.values()],
        numbers=[numbers[column] for column in kept.values()],
        is_turned=bool(table.source_rows),
    )
    most = limits.EXPORTED_COLUMNS if headers.is_export(frame.headers) else limits.OTHER_COLUMNS
    if not (bands and state.spectra_only):
        # With few columns, the preview can still show them, so that they are given their roles.
        with problems.gathering() if len(kept) <= SHOWN_STRAYS else nullcontext():
            _refuse_stray_bands(
                [layout.header[column] for column in kept.values() if keys[column] not in stated], bands
            )
    limits.enforce(len(kept), most, "columns that are not bands")

    last: Line | None = None
    for row in block.read(_data_lines(table, layout, frame, list(kept.values()))):
        frame.rows.append(SampleRow(row.line.number, [row.others[at] for at in kept], row.has_values))
        if bands and last is None and row.has_values:
            frame.number_samples = [table.cell(row.line.text, column) for column in bands.indices[:3]]
        last = row.line
    if last and not table.ends_with_newline and table.width(last.text) < len(layout.header):
        problems.add(f"The last row, {last.number}, is short of cells, as in a truncated file; complete or remove it.")

    if bands:
        frame.band_keys = [keys[column] for column in bands.indices]
        frame.positions, frame.values = bands.positions, block.values
        for at, column in enumerate(kept.values()):
            if keys[column] not in stated and _is_mislabelled_band(frame, at, column, bands):
                problem = (
                    f"Column {column + 1} stands beside the bands, but its header {quoted(layout.header[column])} is"
                    " not like theirs; give it its wavelength or the name of a property, in the file or in `columns`."
                )
                problems.add(Message(problem, "in_doubt", field="columns"))
        frame.unit = unit_in(bands.affixes) or next(map(unit_in, filter(_names_axis, frame.headers[:1])), None)
        frame.quantity = "reflectance" if block.has_percent_signs else None
        frame.mention = mention_in(bands.affixes) or _mention_beside(frame)
        if bands.ignored:
            first = quoted(layout.header[min(bands.ignored)])
            frame.notes.append(f"A second set of bands, from {first}, runs past the near infrared and was skipped.")
    return frame


def _bands(header: list[str], keys: list[str], stated: Mapping[str, MappedColumn]) -> Bands | None:
    """Those that the headers show, less the columns that a mapping gives another role, and with those that it adds."""
    if not stated:
        return bands_in(tuple(header))
    roles = {column: stated[key] for column, key in enumerate(keys) if key in stated}
    found = bands_in(tuple("" if c in roles and roles[c].role != "band" else text for c, text in enumerate(header)))
    if not (added := {column: about for column, about in roles.items() if about.role == "band"}):
        return found
    positions = dict(zip(found.indices, found.positions.tolist(), strict=True)) if found else {}
    for column, about in added.items():
        if not (position := about.wavelength or positions.get(column) or (label_in(header[column]) or ("", 0))[1]):
            raise InputError(f"The band {quoted(keys[column])} has no wavelength; give it one in `columns`.")
        positions[column] = position
    indices = sorted(positions)
    return replace(
        found or Bands([], np.empty(0), ""), indices=indices, positions=np.array([positions[i] for i in indices])
    )


def _mention_beside(frame: Frame) -> Mention | None:
    """In the table's corner, or all the way down a column such as `Mode`."""
    for column in range(len(frame.headers)):
        first = frame.rows[0].cells[column] if frame.rows else ""
        if len(first) > 3 and says(headers.SPECTRUM, first) and set(frame.column(column)) == {first}:
            return mention_in(first)
    corner = frame.headers[0] if frame.headers else ""
    return (
        None if headers.is_literal(corner) or _are_fractional(frame.column(0) if corner else []) else mention_in(corner)
    )


def _is_mislabelled_band(frame: Frame, at: int, column: int, bands: Bands) -> bool:
    """By a header that is lost or nearly a wavelength, above values that continue the spectra, as sodium's do not."""
    header, neighbours = frame.headers[at], [near for near in (column - 1, column + 1) if near in bands.indices]
    if not neighbours or not _are_fractional(frame.column(at)):
        return False
    if is_missing(header) or header.lower() in ("inf", "infinity") or header.startswith("#"):
        cells = [row.cells[at].replace(",", ".") for row in frame.rows[:MANY] if row.scanned]
        beside = zip(cells, frame.values[:, bands.indices.index(neighbours[0])].tolist(), strict=False)
        with suppress(ValueError):
            return len(neighbours) == 2 or all(abs(float(cell) - value) < STEP * abs(value) for cell, value in beside)
    affixes, number = label_in(header) or ("", 0)
    lowest, highest = max(SHORTEST_NM, bands.positions.min() - NEAR_NM), bands.positions.max() + NEAR_NM
    # A long name such as `oc_usda.c729_w.pct` holds its number by chance.
    return (len(affixes) <= SLIP_CHARACTERS or affixes[:4] == bands.affixes[:4]) and bool(lowest <= number <= highest)


def _are_fractional(cells: list[str]) -> bool:
    return any(is_number(cell) and not cell.isdigit() for cell in cells[:MANY])


def _names_axis(header: str) -> bool:
    return says(headers.WAVELENGTH, header)


def _refuse_stray_bands(names: list[str], bands: Bands | None) -> None:
    """Otherwise they would be stored as properties."""
    for family in families_in(tuple(names)):
        if not family.affixes or (len(family.indices) >= 2 * MANY and not bands):
            if not bands and family.is_misnumbered:
                raise InputError(why_not_wavelengths(family.positions))
            examples = listed((quoted(names[index]) for index in family.indices), 3)
            raise InputError(
                f"The headers {examples} are neither wavelengths nor names of properties. Head each band with its"
                " wavelength in nm" + ("." if bands else ", in a row above the first spectrum.")
            )


def _data_lines(table: Table, layout: Layout, frame: Frame, columns: list[int]) -> Iterator[Line]:
    """Leaves out footnotes and repeats of the header, and moves rows of units or methods into the frame."""
    exported = started = headers.is_export(frame.headers)
    header_text, remarks = None, []
    for line in table.lines():
        if line.number == layout.header_line:
            header_text = line.text
        if line.number <= layout.header_line or line.text == header_text:
            continue
        if not exported and _is_remark(table, line.text):
            remarks.append(line.number)
        elif started or not _annotates(table.cells(line.text), frame, columns):
            started = True
            yield line
    if remarks:
        frame.notes.append(f"Rows that hold only a remark were skipped: {listed(remarks)}.")


def _is_remark(table: Table, text: str) -> bool:
    if len(text := text.rstrip(table.separator)) > REMARK_CHARACTERS:
        return False
    cells = table.cells(text)
    if len(cells) == 2 and cells[0].endswith(":") and not is_number(cells[1]):  # such as `Analyst:`
        return True
    return len(cells) == 1 and (cells[0].startswith(("#", "*", "```")) or len(cells[0].split()) > 2)


def _annotates(cells: list[str], frame: Frame, columns: list[int]) -> bool:
    label = next((cell for cell in cells if cell), "")
    found = {
        at: cells[column]
        for at, column in enumerate(columns)
        if column < len(cells) and not is_missing(cells[column]) and not says(headers.UNIT, cells[column])
    }
    if says(headers.DETECTION_LIMIT, label):
        return True
    if says(headers.METHOD, label):
        frame.methods = found
        return True
    if any(map(is_number, cells)):
        return False
    filled = [text for cell in cells if not is_missing(text := cell.strip("()[]"))]
    usual = sum(bool(re.fullmatch(units.UNIT, text, re.IGNORECASE)) for text in filled)
    unit_like = all(map(units.is_unit, filled)) or 2 * usual >= len(filled)  # the rest continue their headers
    if unit_like or says(headers.UNIT, label):
        frame.units = {at: cell[1:-1] if cell[0] + cell[-1] in ("()", "[]") else cell for at, cell in found.items()}
        return True
    return False
