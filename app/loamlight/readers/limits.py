"""What one upload may hold. A library of 50,000 spectra of 2,151 bands is about 1 GB of text and 108 million values."""

from dataclasses import dataclass

from loamlight.errors import TooLargeError

BODY_BYTES = 2**30
FILES = 100_000  # those in archives included

UNPACKED_BYTES = 2 * 2**30  # of all archives and workbooks together
ARCHIVE_DEPTH = 3

WORKBOOKS = 1_000  # each takes a process of its own
WORKBOOK_CELLS = 20_000_000  # in the rectangles of all sheets, empty ones included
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

PREVIEWS = 10  # tables shown
PROBLEMS = 50  # listed in one refusal
NOTES = 50  # listed in one reading

IN_PARTS = "send the data in smaller parts"
OUT_OF_PROPORTION = "measurements never fit in so few bytes, so look for copies, or send the data unpacked and as text"


def enforce(count: int, limit: int, things: str, remedy: str = IN_PARTS) -> None:
    if count > limit:
        raise TooLargeError(f"There are more than {limit:,} {things}; {remedy}.")


@dataclass
class Allowance:
    """A limit that the files of an upload share."""

    limit: int
    things: str
    remedy: str
    spent: int = 0

    @property
    def left(self) -> int:
        return self.limit - self.spent

    def check(self, count: int) -> None:
        enforce(self.spent + count, self.limit, self.things, self.remedy)

    def spend(self, count: int) -> None:
        self.check(count)
        self.spent += count


class Allowances:
    """Each is its limit, or less for a small upload, so that work and storage stay in proportion to the bytes sent."""

    def __init__(self, bytes_sent: int) -> None:
        def allowance(things: str, limit: int, free: int, per_byte: float) -> Allowance:
            scaled = free + int(per_byte * bytes_sent)
            return Allowance(min(limit, scaled), things, OUT_OF_PROPORTION if scaled < limit else IN_PARTS)

        self.unpacked_bytes = allowance("bytes once unpacked", UNPACKED_BYTES, 2**24, 100)  # spectra pack threefold
        self.files = allowance("files", FILES, 1_000, 0.05)
        self.workbooks = allowance("workbooks", WORKBOOKS, 10, 0.001)
        self.workbook_cells = allowance("cells in workbooks", WORKBOOK_CELLS, 500_000, 20)
        self.scans = allowance("scans", SCANS, 5_000, 0.2)
        self.band_values = allowance("band values", BAND_VALUES, 1_000_000, 10)
        self.references = allowance("reference values", OTHER_CELLS, 10_000, 2)
        self.rows = allowance("table rows", ROWS, 50_000, 1)
        self.other_cells = allowance("cells that are not band values", OTHER_CELLS, 100_000, 20)
