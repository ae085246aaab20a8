"""A table as lines of text. Lines are split into cells only where needed, since a spectrum has thousands."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby
from typing import NamedTuple

from loamlight.errors import InputError, Message
from loamlight.readers import limits
from loamlight.readers.decoding import lines_of
from loamlight.schemas.names import printable

DELIMITERS = "\t;,|"  # the comma is late, since it may be a decimal mark
SPACES = " "  # as a delimiter: any run of them
PADDING = " \t\n\0\x1a\xa0\u3000\ufeff\u200b"
_SPACED_NUMBER = re.compile(r"\S +-?\d*\.\d")
_COMMA_NUMBER = re.compile(r" *-?\d+(,\d+)?([eE][-+]?\d+)? *")
_QUOTED = re.compile(r'"[^"]*"')


class Line(NamedTuple):
    number: int
    text: str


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
    source_rows: Sequence[int] = ()  # if it was transposed, the sender's row for each of its columns
    corrections: Mapping[int, Mapping[int | None, str]] = field(default_factory=dict)  # by row, then column

    @property
    def separator(self) -> str:
        """What lies between the cells of the lines that `lines` gives."""
        return "\t" if self.delimiter == SPACES else self.delimiter

    @property
    def ends_with_newline(self) -> bool:
        return self.content[-4:].rstrip(b"\0\x1a").endswith((b"\n", b"\r"))

    def unreadable(self, problem: str, row: int, column: int, cell: str) -> Message:
        """A problem that the `cells` field can settle."""
        return Message(problem, "unreadable_cell", table=self.name, row=row, column=column, cell=cell)

    def lines(self) -> Iterator[Line]:
        """The rows that are not empty. One with a line break inside quotes is a single `Line`."""
        physical, empty = enumerate(lines_of(self.content, self.encoding), 1), PADDING + self.delimiter + '"'
        for number, text in physical:
            limits.enforce(number, limits.ROWS, "table rows")
            if '"' in text and text.count('"') % 2:
                text = self._whole_row(number, text, (following for _, following in physical))
            if self.delimiter == SPACES:
                text = "\t".join(re.findall(r'"[^"]*"|\S+', text))
            if number in self.corrections and not self.source_rows:
                text = self._corrected(text, self.corrections[number])
            if text.lstrip(empty):
                yield Line(number, text)

    def _corrected(self, text: str, corrections: Mapping[int | None, str]) -> str:
        """A correction without a column skips the row."""
        cells = [
            printable(corrections[at]) if at in corrections else cell for at, cell in enumerate(self._split(text), 1)
        ]
        line = io.StringIO()
        csv.writer(line, delimiter=self.separator).writerow([] if None in corrections else cells)
        return line.getvalue().removesuffix("\r\n")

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

    def cells(self, text: str) -> list[str]:
        """Trimmed, and without the empty ones at the end."""
        cells = [cell.strip(PADDING) for cell in self._split(text)]
        while cells and not cells[-1]:
            cells.pop()
        return cells

    def cell(self, text: str, column: int) -> str:
        cells = self._split(text) if '"' in text else text.split(self.separator, column + 1)
        return cells[column].strip(PADDING) if column < len(cells) else ""

    def width(self, text: str) -> int:
        return len(self._split(text))

    def _split(self, text: str) -> list[str]:
        limits.enforce(text.count(self.separator), limits.COLUMNS, "columns in a table")
        if '"' not in text:
            return text.split(self.separator)
        try:
            return next(csv.reader([text], delimiter=self.separator, skipinitialspace=True))
        except csv.Error:
            raise InputError("A cell is far too long, or its quotation marks do not pair up; correct it.") from None


def delimiter_of(sample: Sequence[str]) -> str:
    """The one that runs through the most lines in a row. `csv.Sniffer` is misled by titles and decimal commas."""
    lines = [_QUOTED.sub("", line) if '"' in line else line for line in sample]
    last = [line for line in lines if line.strip()][-3:]
    undelimited = not any(delimiter in line for line in last for delimiter in DELIMITERS)
    if undelimited and any(map(_SPACED_NUMBER.search, last)):
        return SPACES
    # No title outweighs lines that hold nothing but numbers with decimal commas.
    for delimiter in (";", "\t", SPACES):
        if sum(_are_comma_numbers(line, delimiter) for line in lines) > len(lines) / 2:
            return delimiter

    def score(delimiter: str) -> int:
        counts = [line.count(delimiter) for line in lines if line.strip()]
        return _longest_run(map(bool, counts)) + _longest_run(counts)

    scores = {delimiter: score(delimiter) for delimiter in DELIMITERS if any(delimiter in line for line in lines)}
    best = max(scores.values(), default=0)
    return next((delimiter for delimiter, score in scores.items() if score >= best - 1), ",")


def _are_comma_numbers(line: str, delimiter: str) -> bool:
    cells = [cell for cell in line[:200].split(delimiter) if cell.strip()][:3]
    return len(cells) > 1 and "," in cells[1] and all(map(_COMMA_NUMBER.fullmatch, cells))


def _longest_run(values: Iterable[int]) -> int:
    return max((len(list(run)) for value, run in groupby(values) if value), default=0)
