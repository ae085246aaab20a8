"""Sample ids from file names, and the rules for text that will be stored."""

import re
import unicodedata

from loamlight.errors import InputError
from loamlight.readers import limits

_SUFFIXES = re.compile(
    r"(?<=.)(\.(asd|sco|ref|rad|sed|sig|sli|hdr|txt|csv|tsv|xlsx|xlsm|xlsb|xls|ods|gz)){1,5}$", re.IGNORECASE
)
_UNSTORABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def base_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def stem(path: str) -> str:
    """A file's name without its known suffixes. A numeric extension is a scan number, and stays."""
    return without_suffixes(base_name(path))


def without_suffixes(name: str) -> str:
    return _SUFFIXES.sub("", name).strip()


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
    return at_most(limits.ID_CHARACTERS, text)


def at_most(characters: int, text: str) -> str:
    if len(text) > characters:
        raise InputError(f"{quoted(text)} has more than {characters:,} characters; shorten it.")
    return text


def _composed(text: str) -> str:
    # macOS writes the accents of file names as separate characters.
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()
