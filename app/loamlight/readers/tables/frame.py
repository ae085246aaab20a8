"""A table below its header: a row for each sample or scan, with its spectrum kept apart, and each column's role."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from loamlight.readers.problems import Problems, in_doubt
from loamlight.readers.state import ReadState
from loamlight.readers.tables import headers
from loamlight.readers.tables.bands import Bands
from loamlight.readers.tables.cells import is_number
from loamlight.readers.tables.rows import Table
from loamlight.schemas.mappings import ColumnRole, MappedColumn


@dataclass(slots=True)
class SampleRow:
    number: int  # in the file, where it may be a column
    cells: list[str]  # one for each of the frame's columns
    scanned: bool
    sample_id: str = ""  # once the mapping is applied

    @property
    def has_data(self) -> bool:
        return self.scanned or any(map(is_number, self.cells))


class Frame:
    """Its columns are those that are not bands. An `index` counts all of the table's."""

    def __init__(
        self,
        table: Table,
        header: list[str],
        bands: Bands,
        stated: Mapping[str, MappedColumn],
        state: ReadState,
        problems: Problems,
    ) -> None:
        self.state, self.problems = state, problems
        self.table, self.bands, self.all_keys = table, bands, headers.keys_of(tuple(header))
        self.indices = sorted(set(range(len(header))).difference(bands.indices, bands.ignored))
        self.headers = [header[index] for index in self.indices]
        self.keys = [self.all_keys[index] for index in self.indices]  # what a mapping calls them
        self.is_export = headers.is_export(self.headers)
        self.stated = {column: stated[key] for column, key in enumerate(self.keys) if key in stated}
        self.mapping = dict(self.stated)  # the proposal adds the other columns
        self.rows: list[SampleRow] = []
        self.values = np.empty((0, 0))  # a spectrum for each scanned row
        self.has_percent_signs = False  # in band cells, which are then read as fractions
        self.band_cells: list[str] = []  # a few, which show the decimal mark
        self.units: dict[int, str] = {}  # by column, from rows below the header
        self.methods: dict[int, str] = {}
        self.notes: list[str] = []

    def column(self, column: int) -> list[str]:
        return [row.cells[column] for row in self.rows]

    def place(self, row: SampleRow) -> str:
        return self.table.place(row.number)

    def refuse_cell(self, problem: object, row: SampleRow, column: int) -> None:
        cell, key = row.cells[column], self.keys[column]
        self.problems.add(self.table.unreadable(problem, row.number, self.indices[column], cell, key))

    def ask(self, question: str) -> None:
        """Refuse the table until `columns` answers."""
        self.problems.add(in_doubt(question))

    @cached_property
    def distinct_rows(self) -> list[SampleRow]:
        """The rows with data, if any has some. One that was entered twice, spectrum and all, counts once."""
        spectra = (hash(spectrum.tobytes()) for spectrum in self.values)
        with_data = [row for row in self.rows if row.has_data] or self.rows
        return list({(*row.cells, row.scanned and next(spectra, 0)): row for row in with_data}.values())

    @property
    def columns(self) -> dict[str, MappedColumn]:
        """The mapping, as the field `columns` would give it."""
        return {key: self.mapping[column] for column, key in enumerate(self.keys)}

    def having(self, *roles: ColumnRole) -> list[int]:
        return sorted(column for column, about in self.mapping.items() if about.role in roles)

    def free(self) -> dict[int, str]:
        """The headers of the columns that have no role yet, less those that spell theirs out."""
        unmapped = ((column, header) for column, header in enumerate(self.headers) if column not in self.mapping)
        return {column: header for column, header in unmapped if not headers.is_literal(header)}

    def saying(self, pattern: re.Pattern[str]) -> list[int]:
        """The free columns with such a header, which may also have a unit."""
        spellings = {column: (headers.words(text), headers.term(text)) for column, text in self.free().items()}
        return [column for column, texts in spellings.items() if any(map(pattern.fullmatch, texts))]

    def propose(self, columns: Iterable[int], role: ColumnRole) -> None:
        for column in columns:
            self.mapping[column] = MappedColumn(role=role, name=getattr(self.stated.get(column), "name", None))
