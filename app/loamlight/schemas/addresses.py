"""Addresses, which may hold a password or a token."""

import re
from urllib.parse import urlsplit

# A value after its name, or else a whole part, which may be a bare token that is padded with =.
_QUERY_VALUE = re.compile(r"(?<![^&])(?:([^&=]+=)[^&=][^&]*|[^&@]+(?![^&]))")
# Up to the last @, since an unescaped #, / or ? in a password makes a parser take the rest of it for another part.
_CREDENTIALS = re.compile(r"^(\w+://(?:[^/?#@:]*:(?!@))?).*(?=@)")


def without_secrets(url: str) -> str:
    """Show an address with `***` for each value of its query, and for its password or a token in that place."""
    parts = urlsplit(url)
    return _CREDENTIALS.sub(r"\1***", parts._replace(query=_QUERY_VALUE.sub(r"\1***", parts.query)).geturl())
