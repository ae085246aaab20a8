"""Turning bytes into text. Nothing else in the readers does."""

import io
import logging
from collections.abc import Iterator

from bs4 import UnicodeDammit

from loamlight.errors import InputError
from loamlight.readers import limits

WINDOWS = "cp1252"
ASCII_FORMAT = "latin-1"  # for formats in which only the ASCII matters: it takes any byte in their comments

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns of every binary file, which is refused anyway


def encoding_of(content: bytes) -> str:
    """Unicode, or else Windows-1252. Statistical detectors misread tables, which hold too few words for them."""
    return UnicodeDammit(content, user_encodings=["utf-8", WINDOWS]).original_encoding or "utf-8"


def lines_of(content: bytes, encoding: str) -> Iterator[str]:
    """Decode lines without their ends, one at a time, since a table can be most of the memory in use."""
    stream = io.TextIOWrapper(io.BytesIO(content), encoding)
    try:
        while line := stream.readline(limits.LINE_CHARACTERS + 1):
            limits.enforce(len(line), limits.LINE_CHARACTERS, "characters in a line")
            yield line.removesuffix("\n").lstrip("\ufeff")
    except UnicodeError:
        raise InputError(f"The text is not in {encoding}; name its code page in the `encoding` field.") from None
