"""What the text formats of field spectrometers have in common: `key: value` lines above columns of numbers."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

import numpy as np

from loamlight.arrays import Floats
from loamlight.errors import InputError
from loamlight.readers import limits
from loamlight.readers.decoding import ASCII_FORMAT, lines_of
from loamlight.schemas.names import NAME_CHARACTERS, printable, quoted

TRUNCATED = "The file is truncated: {}; copy it from the instrument again."
# As computers in different countries write them. A 12-hour clock is taken to mean month first.
_DATES = ("%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%Y-%m-%d", "%Y/%m/%d", "%d %b %Y")
LOCAL_TIMES = ("%m/%d/%Y %I:%M:%S %p", *(f"{date} {time}" for date in _DATES for time in ("%H:%M:%S", "%H:%M")))


def header_and_data(content: bytes, separator: str) -> tuple[dict[str, str], list[tuple[int, str]]]:
    """The header by lower-case key, and the numbered lines after its last key, `data`."""
    limits.enforce(len(content), limits.INSTRUMENT_TEXT_BYTES, "bytes in the file of one scan")
    limits.enforce(content.count(b"\n") + content.count(b"\r"), 4 * limits.BANDS, "lines in the file of one scan")
    lines = [(number, line.strip()) for number, line in enumerate(lines_of(content, ASCII_FORMAT), 1)]
    header: dict[str, str] = {}
    for number, line in lines:
        key, _, value = line.partition(separator)
        if key.strip().lower() == "data":
            return header, [(number, line) for number, line in lines[number:] if line.strip("\0\x1a")]
        header[key.strip().lower()] = value.strip()
    raise InputError(TRUNCATED.format("it ends before its data"))


def columns_of(lines: Sequence[tuple[int, str]], width: int) -> Floats:
    """(columns, bands). Of two bands at the same wavelength, the lower detector's is kept."""
    if len(lines) < 2:
        raise InputError(TRUNCATED.format("it has no bands"))
    rows = [line.replace(",", ".").split() for _, line in lines]
    # The software writes a fixed number of decimals, so fewer mean that the last number was cut.
    last, before = (len(row[-1].partition(".")[2]) if row else 0 for row in (rows[-1], rows[-2]))
    if len(rows[-1]) < width or last < min(before, len("".join(rows[0][-1:]).partition(".")[2])):
        raise InputError(TRUNCATED.format(f"line {lines[-1][0]} is incomplete"))
    numbers = []
    for (number, line), row in zip(lines, rows, strict=True):
        try:
            numbers.append([float(cell) for cell, _ in zip(row, range(width), strict=True)])
        except ValueError:
            raise InputError(f"Line {number}, {quoted(line)}, is not {width} numbers; export the scan again.") from None
    columns = np.array(numbers).T
    return columns.compress([True, *(columns[0, 1:] != columns[0, :-1])], axis=1)


def of_target(pair: str) -> str:
    """Headers give the white reference's value, then the target's."""
    return pair.rpartition(",")[2].strip()


def time_of(text: str, *layouts: str) -> datetime | None:
    """None unless the layouts that fit agree, as they do not on whether 05/06 is in May."""
    found = set()
    for layout in layouts:
        with suppress(ValueError):
            found.add(datetime.strptime(re.sub(r"(?<=:\d\d)\.\d+", "", text), layout))  # noqa: DTZ007
    return found.pop() if len(found) == 1 else None


def instrument(make: str, serial: object) -> str | None:
    return printable(f"{make} {serial}")[:NAME_CHARACTERS] if serial else None
