"""The text that clients may give as names and ids."""

from typing import Annotated

from pydantic import AfterValidator, StringConstraints

from loamlight.readers import limits
from loamlight.readers.names import clean_id, printable

PRINTABLE = r"^[^\x00-\x1f\x7f-\x9f]+$"

# Of data sets, models and keys: safe as it stands in a URL's path.
Name = Annotated[str, StringConstraints(max_length=100, pattern=r"^\w([\w .+-]*[\w+-])?$")]
SampleId = Annotated[str, StringConstraints(max_length=limits.ID_CHARACTERS), AfterValidator(clean_id)]
ShortText = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=limits.NAME_CHARACTERS, pattern=PRINTABLE)
]
LongText = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=limits.TEXT_CHARACTERS, pattern=PRINTABLE)
]
# Of properties and metadata columns: spelled as the readers spell a table's headers.
ColumnName = Annotated[ShortText, AfterValidator(lambda name: " ".join(printable(name).lower().split()))]
