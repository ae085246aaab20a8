"""Turning bytes into text. Nothing else in the readers does."""

import io
import logging
import re
from collections.abc import Iterator

from bs4 import UnicodeDammit

from loamlight.errors import InputError
from loamlight.readers import limits

WINDOWS = "cp1252"
ASCII_FORMAT = "latin-1"  # for formats in which only the ASCII matters: it takes any byte in their comments
UNKNOWN = (
    "This is not a known format; send an ASD, Spectral Evolution, SVC, ENVI, OPUS or JCAMP-DX file, a table, a"
    " workbook, or a zip or gzip archive of these. If it is a text table, name its code page in the `encoding` field."
)
_FOREIGN_WORD = re.compile(rb"[\xa1-\xff]{4}")  # no Western language has four accented letters in a row

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns of every binary file, which is refused anyway


def encoding_of(content: bytes, code_page: str = WINDOWS) -> str:
    """Unicode, or else the code page. Statistical detectors misread tables, which hold too few words for them."""
    found = UnicodeDammit(content, user_encodings=["utf-8", code_page]).original_encoding or "utf-8"
    if not found.startswith(("utf", code_page.lower())) or (found == WINDOWS and _FOREIGN_WORD.search(content)):
        raise InputError(UNKNOWN)
    return found


def lines_of(content: bytes, encoding: str) -> Iterator[str]:
    """Without their line ends, and one at a time, since a table can be most of the memory in use."""
    stream = io.TextIOWrapper(io.BytesIO(content), encoding)
    try:
        while line := stream.readline(limits.LINE_CHARACTERS + 1):
            limits.enforce(len(line), limits.LINE_CHARACTERS, "characters in a line")
            yield line.removesuffix("\n").lstrip("\ufeff")
    except UnicodeError:
        raise InputError(f"The text is not in {encoding}; name its code page in the `encoding` field.") from None
