"""Sample ids from file names."""

import re

_SUFFIXES = re.compile(
    r"(?<=.)(\.(asd|sco|ref|rad|sed|sig|sli|hdr|jdx|dx|jcm|jcamp|txt|csv|tsv|xlsx|xlsm|xlsb|xls|ods|gz)){1,5}$",
    re.IGNORECASE,
)


def base_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def stem(path: str) -> str:
    """A file's name without its known suffixes. A numeric extension is a scan number, and stays."""
    return without_suffixes(base_name(path))


def without_suffixes(name: str) -> str:
    return _SUFFIXES.sub("", name).strip()
