"""Tables in text files, whatever their separator and encoding."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby, islice

from bs4.dammit import EncodingDetector

from loamlight.errors import InputError
from loamlight.readers import limits
from loamlight.readers.decoding import encoding_of, lines_of
from loamlight.readers.names import stem
from loamlight.readers.options import ReadOptions
from loamlight.readers.reading import Reading
from loamlight.readers.state import ReadState
from loamlight.readers.tables.headers import is_export
from loamlight.readers.tables.rows import SPACES, Table
from loamlight.readers.tables.table import read_table
from loamlight.schemas.readings import File

DELIMITERS = "\t;,|"  # the comma is late, since it may be a decimal mark
SAMPLED_LINES, SAMPLED_CHARACTERS = 120, 2**17
UNKNOWN = (
    "This is not a known format; export the data as CSV, a workbook or JCAMP-DX, or send the instrument's ASD, Spectral"
    " Evolution, SVC, ENVI or OPUS file. If it is a text table, name its code page in the `encoding` field."
)
_CONTROLS = re.compile(rb"[\x00-\x08\x0e-\x19]")
_SPACED_NUMBER = re.compile(r"\S +-?\d*\.\d")
_COMMA_NUMBER = re.compile(r" *-?\d+(,\d+)?([eE][-+]?\d+)? *")
_QUOTED = re.compile(r'"[^"]*"')


def recognises(file: File, state: ReadState) -> bool:
    return True


def read(file: File, state: ReadState) -> Reading:
    table = text_table(file, state.options)
    reading = read_table(table, stem(file.name), state)
    if not (state.options.encoding or table.encoding.startswith("utf")):
        reading.notes.append(f"The text was read as {table.encoding}; if letters look wrong, set the `encoding` field.")
    return reading


def text_table(file: File, options: ReadOptions) -> Table:
    content = file.content
    if not options.encoding and _is_binary(content[:4096]):
        raise InputError(UNKNOWN)
    encoding = encoding_of(content, options.encoding)
    limits.enforce(max(content.count(b"\n"), content.count(b"\r")), limits.ROWS, "table rows")  # before reading any
    sample, length = [], 0
    for line in islice(lines_of(content, encoding), SAMPLED_LINES):  # whole, since their cells are counted
        sample.append(line)
        if (length := length + len(line)) > SAMPLED_CHARACTERS and len(sample) > 3:
            break
    start = "".join(line[:200] for line in sample)
    exported = is_export(start.split(","))  # its text may hold any other separator, unquoted
    return Table(file.name, "text table", content, encoding, "," if exported else _delimiter_of(sample))


def _is_binary(start: bytes) -> bool:
    """Random bytes are 8% control characters. Some programs pad their text with NUL, and UTF-16 is half NUL."""
    has_byte_order_mark = EncodingDetector.strip_byte_order_mark(start)[1]
    return not has_byte_order_mark and len(_CONTROLS.findall(start.rstrip(b"\0") or start)) > len(start) / 25


def _delimiter_of(sample: Sequence[str]) -> str:
    """The one that runs through the most lines in a row. `csv.Sniffer` is misled by titles and decimal commas."""
    lines = [_QUOTED.sub("", line) if '"' in line else line for line in sample]
    last = [line for line in lines if line.strip()][-3:]
    undelimited = not any(delimiter in line for line in last for delimiter in DELIMITERS)
    if undelimited and any(map(_SPACED_NUMBER.search, last)):
        return SPACES
    # No title outweighs lines that hold nothing but numbers with decimal commas.
    for delimiter in (";", "\t", SPACES):
        if sum(_are_comma_numbers(line, delimiter) for line in lines) > len(lines) / 2:
            return delimiter

    def score(delimiter: str) -> int:
        counts = [line.count(delimiter) for line in lines if line.strip()]
        return _longest_run(map(bool, counts)) + _longest_run(counts)

    scores = {delimiter: score(delimiter) for delimiter in DELIMITERS if any(delimiter in line for line in lines)}
    best = max(scores.values(), default=0)
    return next((delimiter for delimiter, score in scores.items() if score >= best - 1), ",")


def _are_comma_numbers(line: str, delimiter: str) -> bool:
    cells = [cell for cell in line[:200].split(delimiter) if cell.strip()][:3]
    return len(cells) > 1 and "," in cells[1] and all(map(_COMMA_NUMBER.fullmatch, cells))


def _longest_run(values: Iterable[int]) -> int:
    return max((len(list(run)) for value, run in groupby(values) if value), default=0)
