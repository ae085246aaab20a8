"""The text that clients may give as names and ids."""

from typing import Annotated

from pydantic import StringConstraints

from loamlight.readers import limits

PRINTABLE = r"^[^\x00-\x1f\x7f-\x9f]+$"

# Of data sets, models and keys: safe as it stands in a URL's path.
Name = Annotated[str, StringConstraints(max_length=100, pattern=r"^\w([\w .+-]*[\w+-])?$")]
SampleId = Annotated[str, StringConstraints(strip_whitespace=True, max_length=limits.ID_CHARACTERS, pattern=PRINTABLE)]
ShortText = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=limits.NAME_CHARACTERS, pattern=PRINTABLE)
]
LongText = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=limits.TEXT_CHARACTERS, pattern=PRINTABLE)
]
# Of properties and metadata columns, which ignore letter case.
ColumnName = Annotated[
    str, StringConstraints(strip_whitespace=True, to_lower=True, max_length=limits.NAME_CHARACTERS, pattern=PRINTABLE)
]
