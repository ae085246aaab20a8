"""Addresses, which may hold a password or a token."""

import re
from urllib.parse import urlsplit

_QUERY_VALUE = re.compile(r"(?<==)[^&]+|^[^=@]+$")
# Up to the last @, since an unescaped #, / or ? in a password makes a parser take the rest of it for another part.
_CREDENTIALS = re.compile(r"^(\w+://(?:[^/?#@:]*:(?!@))?).*(?=@)")


def without_secrets(url: str) -> str:
    """Show an address with `***` for each value of its query, and for its password or a token in that place."""
    parts = urlsplit(url)
    return _CREDENTIALS.sub(r"\1***", parts._replace(query=_QUERY_VALUE.sub("***", parts.query)).geturl())
