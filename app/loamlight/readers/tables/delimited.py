"""Tables in text files, whatever their separator and encoding."""

import codecs
import re
from itertools import islice

from loamlight.errors import InputError
from loamlight.readers import limits
from loamlight.readers.decoding import WINDOWS, encoding_of, lines_of
from loamlight.readers.names import stem
from loamlight.readers.options import ReadOptions
from loamlight.readers.reading import Reading
from loamlight.readers.state import ReadState
from loamlight.readers.tables.headers import is_export
from loamlight.readers.tables.lines import Table, delimiter_of
from loamlight.readers.tables.table import read_table
from loamlight.schemas.readings import File

SAMPLED_LINES = 120
SAMPLED_CHARACTERS = 2**17
UNKNOWN = (
    "This is not a known format; export the data as CSV, a workbook or JCAMP-DX, or send the instrument's ASD, Spectral"
    " Evolution, SVC, ENVI or OPUS file. If it is a text table, name its code page in the `encoding` field."
)
UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_CONTROLS = re.compile(rb"[\x00-\x08\x0e-\x19]")


def recognises(file: File, state: ReadState) -> bool:
    return True


def read(file: File, state: ReadState) -> Reading:
    table = text_table(file, state.options)
    reading = read_table(table, stem(file.name), state)
    if table.encoding == WINDOWS and not state.options.encoding:
        reading.notes.append("The text was read as Windows-1252; if letters look wrong, set the `encoding` field.")
    return reading


def text_table(file: File, options: ReadOptions) -> Table:
    content = file.content
    if not options.encoding and not content.startswith(UTF16_MARKS) and _is_binary(content[:4096]):
        raise InputError(UNKNOWN)
    encoding = options.encoding or encoding_of(content)
    sample, length = [], 0
    for line in islice(lines_of(content, encoding), SAMPLED_LINES):
        sample.append(line)
        if (length := length + len(line)) > SAMPLED_CHARACTERS and len(sample) > 3:
            break
    else:  # the lines are short, so there may be too many to read in good time
        limits.enforce(max(content.count(b"\n"), content.count(b"\r")), limits.ROWS, "table rows")
    start = "".join(line[:200] for line in sample)
    exported = is_export(start.split(","))  # its text may hold any other separator, unquoted
    return Table(file.name, "text table", content, encoding, "," if exported else delimiter_of(sample))


def _is_binary(start: bytes) -> bool:
    """Random bytes are 8% control characters. Some programs pad their text with NUL."""
    return len(_CONTROLS.findall(start.rstrip(b"\0") or start)) > len(start) / 25
