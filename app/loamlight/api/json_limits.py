"""Bounds on JSON that are checked before it is parsed. Parsed, and above all faulty, it takes many times its size."""

import re
from typing import NamedTuple

from loamlight.errors import InputError, TooLargeError
from loamlight.readers import limits

_ALL_BUT_STRUCTURE = bytes(set(range(256)) - set(b'"{}:'))
_TOKEN = re.compile(rb'"[^"]*"?|:+|[{}]')


class JsonLimits(NamedTuple):
    values: int
    strings: int  # the names of fields included
    containers: int  # objects and lists
    fields: int  # of all objects
    fields_of_one: int = 1_000  # each unknown one is a fault

    def enforce(self, content: bytes) -> None:
        """Refuse JSON that is past these limits.

        Commas and brackets inside strings count too, and the limits leave room for that.
        """
        containers = content.count(b"[") + content.count(b"{")
        _enforce(content.count(b",") + containers, self.values, "values")
        _enforce(containers, self.containers, "objects and lists")
        structure = content.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _ALL_BUT_STRUCTURE)
        _enforce(structure.count(b'"') // 2, self.strings, "strings")
        _enforce(_count_fields(structure, self.fields_of_one), self.fields, "fields")


REQUEST = JsonLimits(values=250_000, strings=250_000, containers=10_000, fields=20_000)
SPECTRA = JsonLimits(values=25_000_000, strings=3_000_000, containers=500_000, fields=1_500_000)
REFERENCES = JsonLimits(
    values=7 * limits.ROWS, strings=10 * limits.ROWS, containers=limits.ROWS + 10_000, fields=6 * limits.ROWS
)
MODEL_FILE = JsonLimits(
    values=10_000_000, strings=6_000_000, containers=1_000_000, fields=3_000_000, fields_of_one=limits.SCANS
)


def _enforce(count: int, most: int, things: str) -> None:
    if count > most:
        raise TooLargeError(f"This request's JSON may hold at most {most:,} {things}; send it in smaller parts.")


def _count_fields(structure: bytes, most_of_one: int) -> int:
    """Count fields from JSON's quotes, braces and colons alone, and refuse an object that has too many."""
    in_all, in_open_objects = 0, []
    for match in _TOKEN.finditer(structure.replace(b'""', b"")):
        if (token := match[0]) == b"{":
            in_open_objects.append(0)
        elif token.startswith(b'"'):
            continue
        elif not in_open_objects:
            break  # malformed, so the parser stops here too
        elif token == b"}":
            in_all += in_open_objects.pop()
        else:
            in_open_objects[-1] += len(token)
            if in_open_objects[-1] > most_of_one:
                raise InputError(f"The JSON is not usable: an object has more than {most_of_one:,} fields.")
    return in_all + sum(in_open_objects)
