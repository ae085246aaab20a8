"""Tables in text files, whatever their separator and encoding."""

import math
import re
from itertools import islice

import charset_normalizer

from loamlight.errors import InputError
from loamlight.readers import limits
from loamlight.readers.context import Context
from loamlight.readers.names import stem
from loamlight.readers.options import ReadOptions
from loamlight.readers.reading import Reading
from loamlight.readers.tables.lines import Table, delimiter_of, physical_lines
from loamlight.readers.tables.table import read_table
from loamlight.schemas.readings import File

# Likeliest first. The detector ranks by prose: in tables of numbers it finds Chinese, or prefers cp1252 to valid UTF-8.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
MOST_CHAOS = 0.2  # the detector's usual bound; more of it in cp1252 means another code page
SAMPLED_LINES = 120
SAMPLED_CHARACTERS = 2**17
UNKNOWN = (
    "This is not a known format; send an ASD, Spectral Evolution, SVC, ENVI or OPUS file, a table, a workbook, or a"
    " zip or gzip archive of these. If it is a text table, name its code page in the `encoding` field."
)
_CONTROLS = re.compile("[\x00-\x08\x0e-\x19]")


def recognises(file: File, context: Context) -> bool:
    return True


def read(file: File, context: Context) -> Reading:
    table = text_table(file.content, context.options)
    reading = read_table(table, stem(file.name), context)
    if table.encoding == "cp1252" and not context.options.encoding:
        reading.notes.append("The text was read as Windows-1252; if letters look wrong, set the `encoding` field.")
    return reading


def encoding_of(content: bytes, options: ReadOptions) -> str:
    if options.encoding:
        return options.encoding
    matches = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf)
    match = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if match is None or (match.encoding == "cp1252" and match.chaos > MOST_CHAOS):
        raise InputError(UNKNOWN)
    return match.encoding


def text_table(content: bytes, options: ReadOptions) -> Table:
    encoding = encoding_of(content, options)
    sample, length = [], 0
    for line in islice(physical_lines(content, encoding), SAMPLED_LINES):
        sample.append(line)
        if (length := length + len(line)) > SAMPLED_CHARACTERS and len(sample) > 3:
            break
    else:  # the lines are short, so there may be too many to read in good time
        limits.enforce(max(content.count(b"\n"), content.count(b"\r")), limits.ROWS, "table rows")
    start = "".join(line[:200] for line in sample)
    if len(_CONTROLS.findall(start)) > len(start) / 10:
        raise InputError(UNKNOWN)
    return Table("text table", content, encoding, delimiter_of(sample))
