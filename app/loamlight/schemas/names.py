"""The text that users may give as names and ids."""

import re
import unicodedata
from typing import Annotated

from pydantic import AfterValidator, StringConstraints

from loamlight.errors import InputError
from loamlight.patterns import NAME, ONE_LINE

ID_CHARACTERS = 200
NAME_CHARACTERS = 100  # of a property, unit, method, instrument or metadata column
TEXT_CHARACTERS = 2_000  # of a metadata value

_UNSTORABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    return _composed(_UNSTORABLE.sub(" ", text))


def quoted(text: str) -> str:
    """A cell as a message shows it."""
    return repr(text if len(text) <= 40 else text[:40] + "...")


def clean_id(text: str) -> str:
    """A sample id as it is stored: trimmed, and spelled the same from every keyboard and file system."""
    text = _composed(text)
    if not text:
        raise InputError("The sample id is empty; give every sample one.")
    if _UNSTORABLE.search(text):
        raise InputError(f"The id {quoted(text)} holds a line break or another control character; remove it.")
    if {".", ".."}.intersection(text.split("/")):
        raise InputError(f"In an address, the id {quoted(text)} would lead elsewhere; give the sample another.")
    return at_most(ID_CHARACTERS, text)


def at_most(characters: int, text: str) -> str:
    if len(text) > characters:
        raise InputError(f"{quoted(text)} has more than {characters:,} characters; shorten it.")
    return text


def _composed(text: str) -> str:
    # macOS writes the accents of file names as separate characters.
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()


# Of data sets, models and keys: safe as it stands in a URL's path.
Name = Annotated[str, StringConstraints(max_length=100, pattern=NAME)]
SampleId = Annotated[str, StringConstraints(max_length=ID_CHARACTERS), AfterValidator(clean_id)]
ShortText = Annotated[str, StringConstraints(strip_whitespace=True, max_length=NAME_CHARACTERS, pattern=ONE_LINE)]
LongText = Annotated[str, StringConstraints(strip_whitespace=True, max_length=TEXT_CHARACTERS, pattern=ONE_LINE)]
# Of properties and metadata columns: spelled as the readers spell a table's headers.
ColumnName = Annotated[ShortText, AfterValidator(lambda name: " ".join(printable(name).lower().split()))]

_NOT_IN_KEYWORDS = re.compile(r"[^a-zA-Z0-9_+.-]")  # SENAITE drops these from a header before matching it


def keyword_from(name: str) -> str:
    return _NOT_IN_KEYWORDS.sub("", name)


def _keyword(text: str) -> str:
    if not text or text == "end" or text[0] in "+-" or keyword_from(text) != text:
        raise ValueError(
            "a SENAITE keyword has only letters a-z, digits and _ . + -, starts with none of + -, and is not `end`"
        )
    return text


Keyword = Annotated[ShortText, AfterValidator(_keyword)]


def heading(name: str, unit: str | None) -> str:
    return f"{name} ({unit})" if unit else name


def names_client(column: str) -> bool:
    return bool(re.fullmatch(r"(client|customer|cliente|kunde|klant)([ _]?(name|id))?", column, re.IGNORECASE))
