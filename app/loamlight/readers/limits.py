"""What one upload may hold. A library of 50,000 spectra of 2,151 bands is about 1 GB of text and 108 million values."""

from dataclasses import dataclass

from loamlight.errors import TooLargeError

BODY_BYTES = 2**30
FILES = 100_000  # those in archives included

UNPACKED_BYTES = 2 * 2**30  # of all archives and workbooks together
UNPACKED_RATIO = 100  # to the bytes sent; spectra pack about threefold
UNPACKED_FREELY = 64 * 2**20  # whatever the ratio
ARCHIVE_DEPTH = 3

WORKBOOKS = 1_000  # each takes a process of its own
WORKBOOK_CELLS = 20_000_000  # in the rectangles of a workbook's sheets, empty ones included
WORKBOOK_MEMORY = 2 * 2**30
WORKBOOK_SECONDS = 120
INSTRUMENT_TEXT_BYTES = 16 * 2**20  # of a .sed, .sig or .hdr file, or of a text export's headers
JCAMP_BYTES = 64 * 2**20

BANDS = 20_000
SCANS = 200_000
BAND_VALUES = 150_000_000
ROWS = 1_100_000  # of all tables; just more than a full sheet in Excel
COLUMNS = 100_000
OTHER_COLUMNS = 1_000  # those of one table that are not bands
EXPORTED_COLUMNS = 5 * OTHER_COLUMNS  # in an export, each property has columns for its unit and method
OTHER_CELLS = 5_000_000  # in such columns, in all tables
LINE_CHARACTERS = 4 * 2**20
JSON_METADATA = 50  # entries of one spectrum

PROBLEMS = 50  # listed in one refusal
NOTES = 50  # listed in one reading


def enforce(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise TooLargeError(f"There are more than {limit:,} {things}; send the data in smaller parts.")


@dataclass
class Allowance:
    """A limit that the files of an upload share."""

    limit: int
    things: str
    spent: int = 0

    @property
    def left(self) -> int:
        return self.limit - self.spent

    def check(self, count: int) -> None:
        enforce(self.spent + count, self.limit, self.things)

    def spend(self, count: int) -> None:
        self.check(count)
        self.spent += count
