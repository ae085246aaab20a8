"""What one upload may hold. A library of 50,000 spectra of 2,151 bands is about 1 GB of text and 108 million cells."""

from loamlight.errors import TooLargeError

BODY_BYTES = 2**30
FILES = 100_000  # those in archives included
UNPACKED_BYTES = 2 * 2**30  # of all archives and workbooks together
ARCHIVE_DEPTH = 3
WORKBOOK_BYTES = 2**29  # one workbook, unpacked: it is held whole, at several times this size
WORKBOOK_CELLS = 20_000_000  # of one sheet's rectangle, empty ones included
BANDS = 20_000
SCANS = 200_000
ROWS = 500_000  # of one table
COLUMNS = 100_000  # of one table
OTHER_COLUMNS = 1_000  # those of one table that are not bands
CELLS = 150_000_000  # band values of the whole upload
OTHER_CELLS = 5_000_000  # reference values and metadata of the whole upload
LINE_CHARACTERS = 2**22
ID_CHARACTERS = 200
NAME_CHARACTERS = 100  # of a property, unit, method, instrument or metadata column
TEXT_CHARACTERS = 2_000  # of a metadata value
PROBLEMS = 50  # listed in one refusal
NOTES = 50  # listed in one reading


def enforce(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise TooLargeError(f"There are more than {limit:,} {things}; send the data in smaller parts.")
