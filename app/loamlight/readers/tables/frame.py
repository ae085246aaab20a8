"""A table once its layout is undone: one row for each sample or scan, with its spectrum kept apart."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from loamlight.arrays import Floats
from loamlight.readers.quantity import Mention
from loamlight.readers.tables.cells import is_number
from loamlight.readers.tables.lines import Table
from loamlight.schemas.readings import BandUnit, Quantity


class SampleRow(NamedTuple):
    number: int  # in the file, where it may be a column
    cells: list[str]  # one for each header
    scanned: bool

    @property
    def has_data(self) -> bool:
        return self.scanned or any(map(is_number, self.cells))


@dataclass
class Frame:
    table: Table
    headers: list[str]  # of the columns that are not bands
    keys: list[str]  # what a mapping calls them: no two alike, and none empty
    numbers: list[int]  # where they are in the file
    is_turned: bool  # so that its rows are the file's columns
    rows: list[SampleRow] = field(default_factory=list)
    units: dict[int, str] = field(default_factory=dict)  # by column, from rows below the header
    methods: dict[int, str] = field(default_factory=dict)
    band_keys: list[str] = field(default_factory=list)
    positions: Floats = field(default_factory=lambda: np.empty(0))
    values: Floats = field(default_factory=lambda: np.empty((0, 0)))  # a row for each scanned row
    unit: BandUnit | None = None
    quantity: Quantity | None = None  # where the cells state it
    mention: Mention | None = None  # what the headers call the band values
    number_samples: list[str] = field(default_factory=list)  # band cells, which show the decimal mark
    stated: set[int] = field(default_factory=set)  # the columns whose role a mapping settles beyond question
    notes: list[str] = field(default_factory=list)

    def column(self, index: int) -> list[str]:
        return [row.cells[index] for row in self.rows]

    def place(self, row: SampleRow) -> str:
        return f"{'column' if self.is_turned else 'row'} {row.number}"

    def unreadable(self, problem: str, row: SampleRow, column: int) -> str:
        position = (self.numbers[column], row.number) if self.is_turned else (row.number, self.numbers[column])
        return self.table.unreadable(problem, *position, row.cells[column])

    @cached_property
    def distinct_rows(self) -> list[SampleRow]:
        """The rows with data, if any has some. One that was entered twice, spectrum and all, counts once."""
        spectra = (hash(spectrum.tobytes()) for spectrum in self.values)
        with_data = [row for row in self.rows if row.has_data] or self.rows
        return list({(*row.cells, row.scanned and next(spectra, 0)): row for row in with_data}.values())
