"""The formats that can be read. A file is offered to each in turn, and is known by its content."""

from typing import Protocol

from loamlight.readers.instruments import asd, envi, jcamp, opus, sed, sig, unsupported, viewspec
from loamlight.readers.reading import Reading
from loamlight.readers.state import ReadState
from loamlight.readers.tables import delimited, workbook
from loamlight.schemas.readings import File


class FileFormat(Protocol):
    def recognises(self, file: File, state: ReadState) -> bool: ...

    def read(self, file: File, state: ReadState) -> Reading: ...


FORMATS: tuple[FileFormat, ...] = (
    asd,
    opus,
    envi,
    workbook,
    sed,
    sig,
    viewspec,
    jcamp,
    unsupported,
    delimited,  # last, since it tries anything
)
