"""Turning the bytes of a file into text."""

import io
import logging
from collections.abc import Iterator
from typing import cast

from bs4 import UnicodeDammit

from loamlight.errors import InputError
from loamlight.readers import limits

ASCII_FORMAT = "latin-1"  # for formats in which only the ASCII matters: it takes any byte in their comments

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns of every binary file, which is refused anyway


def encoding_of(content: bytes, stated: str | None) -> str:
    """As the sender states, or else Unicode or Windows-1252. Tables hold too few words to tell code pages apart."""
    return stated or cast(str, UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).original_encoding)


def lines_of(content: bytes, encoding: str) -> Iterator[str]:
    """Decode lines without their ends, one at a time, since a table can be most of the memory in use."""
    stream = io.TextIOWrapper(io.BytesIO(content), encoding)
    try:
        while line := stream.readline(limits.LINE_CHARACTERS + 1):
            limits.enforce(len(line), limits.LINE_CHARACTERS, "characters in a line")
            yield line.removesuffix("\n").lstrip("\ufeff")
    except UnicodeError:
        raise InputError(f"The text is not in {encoding}; name its code page in the `encoding` field.") from None
