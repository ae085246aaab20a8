"""Sample ids from file names, and the rules for text that will be stored."""

import re

from loamlight.errors import InputError
from loamlight.readers import limits

_SUFFIXES = re.compile(r"(?<=.)(\.(asd|sco|ref|rad|sed|sig|sli|hdr|txt|csv|tsv|xlsx|xlsm|xlsb|xls|ods|gz))+$", re.I)
_UNSTORABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def base_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def stem(path: str) -> str:
    """A file's name without its known suffixes. A numeric extension is a scan number, and stays."""
    return _SUFFIXES.sub("", base_name(path)).strip()


def printable(text: str) -> str:
    return _UNSTORABLE.sub(" ", text).strip()


def quoted(text: str) -> str:
    """A cell as a message shows it."""
    return repr(text if len(text) <= 40 else text[:40] + "...")


def checked_id(text: str) -> str:
    if not text:
        raise InputError("A sample id is empty; give every sample one.")
    if len(text) > limits.ID_CHARACTERS:
        raise InputError(f"The id {quoted(text)} has more than {limits.ID_CHARACTERS} characters; shorten it.")
    if _UNSTORABLE.search(text):
        raise InputError(f"The id {quoted(text)} holds a line break or another control character; remove it.")
    return text
