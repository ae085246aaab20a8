"""A table as rows of text. A row is split into cells only where needed, since a spectrum has thousands."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from loamlight.errors import InputError, Message
from loamlight.readers import limits
from loamlight.readers.decoding import lines_of
from loamlight.readers.tables.cells import is_number
from loamlight.schemas.names import printable, quoted

SPACES = " "  # as a delimiter: any run of them
PADDING = " \t\n\0\x1a\xa0\u3000\ufeff\u200b"
HEAD_CHARACTERS, FEWEST_HEAD_ROWS = 2**22, 11
SAMPLED_CELLS = 40


@dataclass(frozen=True)
class Table:
    name: str  # its file's, and after a slash its sheet's
    format: str
    content: bytes
    encoding: str
    delimiter: str
    points_are_decimal: bool = False  # in a number such as 1.234, because a workbook stored it as a number
    sheet: str | None = None
    sheets: Sequence[str] = ()  # all in its workbook
    source_rows: Sequence[int] = ()  # if it was turned, the sender's row for each of its columns
    corrections: Mapping[int, Mapping[int | None, str]] = field(default_factory=dict)  # by row, then column

    @property
    def separator(self) -> str:
        """What lies between the cells in the text of a `Row`."""
        return "\t" if self.delimiter == SPACES else self.delimiter

    @property
    def ends_with_newline(self) -> bool:
        return self.content[-4:].rstrip(b"\0\x1a").endswith((b"\n", b"\r"))

    def place(self, row: int) -> str:
        """As the sender sees it."""
        return f"{'column' if self.source_rows else 'row'} {row}"

    def unreadable(self, problem: object, row: int, index: int, cell: str, header: str = "") -> Message:
        """A problem that the `cells` field can settle, placed as the sender sees it."""
        row, column = (self.source_rows[index], row) if self.source_rows else (row, index + 1)
        place = f"row {row}, column {quoted(header) if header and not self.source_rows else column}"
        return Message(f"{place}: {problem}", "unreadable_cell", table=self.name, row=row, column=column, cell=cell)

    def rows(self) -> Iterator["Row"]:
        """Those that are not empty, as corrected. One with a line break inside quotes is a single row."""
        lines, empty = enumerate(lines_of(self.content, self.encoding), 1), PADDING + self.delimiter + '"'
        for number, text in lines:
            limits.enforce(number, limits.ROWS, "table rows")
            if '"' in text and text.count('"') % 2:
                text = self._whole_row(number, text, (following for _, following in lines))
            if self.delimiter == SPACES:
                text = "\t".join(re.findall(r'"[^"]*"|\S+', text))
            if corrected := self.corrections.get(number):
                cells = [] if None in corrected else enumerate(self.split(text), 1)  # without a column, it is skipped
                text = self.separator.join(self.written(corrected.get(column, cell)) for column, cell in cells)
            if text.lstrip(empty):
                yield Row(self, number, text)

    def head(self, count: int) -> list["Row"]:
        rows, length = [], 0
        for row in self.rows():
            rows.append(row)
            length += len(row.text)
            if len(rows) == count or (length > HEAD_CHARACTERS and len(rows) >= FEWEST_HEAD_ROWS):
                break
        return rows

    def split(self, text: str) -> list[str]:
        limits.enforce(text.count(self.separator), limits.COLUMNS, "columns in a table")
        if '"' not in text:
            return text.split(self.separator)
        try:
            return next(csv.reader([text], delimiter=self.separator, skipinitialspace=True))
        except csv.Error:
            raise InputError("A cell is far too long, or its quotation marks do not pair up; correct it.") from None

    def written(self, cell: str) -> str:
        """The cell as it stands in the text of a row."""
        is_plain = cell.isprintable() and self.separator not in cell and '"' not in cell
        return cell if is_plain else '"' + printable(cell).replace('"', '""') + '"'

    def _whole_row(self, number: int, text: str, following: Iterator[str]) -> str:
        """The lines that `csv` takes to finish a row."""
        taken = io.StringIO()

        def offered() -> Iterator[str]:
            for line in chain([text], following):
                taken.write(line + "\n")
                if taken.tell() > limits.LINE_CHARACTERS:
                    break
                yield line + "\n"
            raise csv.Error  # it asks for more only inside quotes

        try:
            next(csv.reader(offered(), delimiter=self.delimiter, skipinitialspace=True))
        except csv.Error:
            raise InputError(
                f"A quotation mark in row {number} is never closed, as in a truncated file; close or remove it."
            ) from None
        return taken.getvalue().removesuffix("\n")


@dataclass
class Row:
    table: Table
    number: int
    text: str

    @cached_property
    def cells(self) -> list[str]:
        """Trimmed, and without the empty ones at the end."""
        cells = [cell.strip(PADDING) for cell in self.table.split(self.text)]
        while cells and not cells[-1]:
            cells.pop()
        return cells

    @cached_property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @cached_property
    def numbers(self) -> int:
        """At either end, which is enough to tell a header from data."""
        return sum(map(is_number, self.cells[:SAMPLED_CELLS] + self.cells[SAMPLED_CELLS:][-SAMPLED_CELLS:]))

    def cell(self, index: int) -> str:
        cells = self.cells if '"' in self.text else self.text.split(self.table.separator, index + 1)
        return cells[index].strip(PADDING) if index < len(cells) else ""

    def fitted(self, width: int, needed: int = 0) -> list[str]:
        """The cells, padded to the header's `width`. A row that is longer, or ends before `needed`, is refused."""
        place = self.table.place(self.number).capitalize()
        if len(self.cells) > width:
            raise InputError(
                f"{place} has {len(self.cells)} cells and the header only {width}; give every column a header, and put"
                " quotes around cells that hold the separator."
            )
        if len(self.cells) < needed and (count := len(self.table.split(self.text))) < needed:
            raise InputError(f"{place} ends after {count} of {width} cells, as in a truncated file; complete it.")
        return self.cells + [""] * (width - len(self.cells))
