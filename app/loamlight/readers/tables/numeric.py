"""Reading the block of a table that holds band values: at numpy's speed where it is clean, cell by cell where not."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from loamlight.arrays import Floats
from loamlight.readers.problems import Problems
from loamlight.readers.state import ReadState
from loamlight.readers.tables.cells import NO_DATA_CODES, is_missing, plain
from loamlight.readers.tables.lines import PADDING, Line, Table
from loamlight.schemas.names import quoted

BATCH_CHARACTERS = 2**19
STAND_IN = 0.5  # for a cell already reported, so that it is not reported again as a hole


class BlockRow(NamedTuple):
    line: Line
    others: list[str]  # the cells outside the block
    has_values: bool


class NumericBlock:
    def __init__(
        self, table: Table, header: Sequence[str], columns: Sequence[int], state: ReadState, problems: Problems
    ) -> None:
        self.table, self.header, self.columns, self.state, self.problems = table, header, columns, state, problems
        self.other_columns = sorted(set(range(len(header))).difference(columns))
        self._contiguous = bool(columns) and columns[-1] - columns[0] + 1 == len(columns)
        self.has_percent_signs = False  # such cells are read as fractions
        self._values = bytearray()  # grows in place, where joining arrays would hold everything twice

    @property
    def values(self) -> Floats:
        """A row for each `BlockRow` that has values."""
        return np.frombuffer(self._values).reshape(-1, max(1, len(self.columns)))

    def read(self, lines: Iterable[Line]) -> Iterator[BlockRow]:
        for batch in _batches(lines):
            self.state.band_values.check(len(self._values) // 8 + len(batch) * len(self.columns))
            self.state.other_cells.spend(len(batch) * len(self.other_columns))
            self.state.rows.spend(len(batch))
            rows = self._clean(batch) if self._contiguous else None
            yield from rows or filter(None, map(self._carefully, batch))

    def _clean(self, batch: Sequence[Line]) -> list[BlockRow] | None:
        with suppress(ValueError):
            others, texts = zip(*(self._split(line.text) for line in batch), strict=True)
            values = np.loadtxt(texts, delimiter=self.table.separator, comments=None, ndmin=2)
            if values.shape == (len(batch), len(self.columns)) and not np.isnan(values).all(axis=1).any():
                self._keep(values)
                return [BlockRow(line, cells, True) for line, cells in zip(batch, others, strict=True)]
        return None

    def _split(self, text: str) -> tuple[list[str], str]:
        """The other cells, and the block's as one text. Quotes may stand only before the block."""
        separator, before = self.table.separator, self.columns[0]
        after = len(self.header) - 1 - self.columns[-1]
        cells = []
        if '"' in text:
            end = text.index(separator, text.rindex('"'))
            cells, text = self.table.cells(text[:end] + separator + "end")[:-1], text[end + 1 :]
            if len(cells) > before:
                raise ValueError
        *leading, text = text.split(separator, before - len(cells))
        text, *trailing = text.rsplit(separator, after) if after else [text.rstrip(separator)]
        cells += [cell.strip(PADDING) for cell in leading + trailing]
        if len(cells) != before + after or not text or text.isspace():
            raise ValueError
        return cells, text if separator == "," else text.replace(",", ".")

    def _carefully(self, line: Line) -> BlockRow | None:
        cells, width = self.table.cells(line.text), len(self.header)
        place = f"{'column' if self.table.source_rows else 'row'} {line.number}"
        if len(cells) > width:
            self.problems.add(
                f"{place.capitalize()} has {len(cells)} cells and the header only {width}; give every column a header,"
                " and put quotes around cells that hold the separator."
            )
            return None
        if self.columns and len(cells) < width and (present := self.table.width(line.text)) <= self.columns[-1]:
            self.problems.add(
                f"{place.capitalize()} ends after {present} of {width} cells, as in a truncated file; complete or"
                " remove it."
            )
            return None
        cells += [""] * (width - len(cells))
        values = self._numbers([cells[column] for column in self.columns], line.number) if self.columns else None
        has_values = values is not None and not np.isnan(values).all()
        if values is not None and has_values:
            self._keep(values)
        return BlockRow(line, [cells[column] for column in self.other_columns], has_values)

    def _numbers(self, cells: list[str], row: int) -> Floats:
        numbers, faults = [], []
        for column, cell in zip(self.columns, cells, strict=True):
            try:
                number = float(plain(cell).replace(",", ".").replace("_", "?").removesuffix("%"))
                numbers.append(number / 100 if cell.endswith("%") else number)
                self.has_percent_signs |= cell.endswith("%")
            except ValueError:
                if is_missing(cell):
                    numbers.append(np.nan)
                else:
                    numbers.append(STAND_IN)
                    faults.append((column, cell))
        if faults:
            column, cell = faults[0]
            name = quoted(self.header[column]) if self.header[column] else column + 1
            more = f", and nor are {len(faults) - 1} more in that row" if faults[1:] else ""
            problem = f"row {row}, column {name}: {quoted(cell)} is not a number{more}; correct or remove it."
            self.problems.add(self.table.unreadable(problem, row, column + 1, cell))
        return np.array(numbers)

    def _keep(self, values: Floats) -> None:
        if not values.min() > max(NO_DATA_CODES):
            values[np.isin(values, NO_DATA_CODES)] = np.nan
        self._values += values.data


def _batches(lines: Iterable[Line]) -> Iterator[list[Line]]:
    batch, length = [], 0
    for line in lines:
        batch.append(line)
        if (length := length + len(line.text) + 100) > BATCH_CHARACTERS:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch
