"""A table once its layout is undone: one record for each sample or scan, with its spectrum kept apart."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from loamlight.arrays import Floats
from loamlight.readers.axis import BandUnit
from loamlight.readers.quantity import Mention


class Record(NamedTuple):
    place: str  # such as "row 7"
    cells: list[str]  # one for each header
    scanned: bool


@dataclass
class Frame:
    headers: list[str]  # of the columns that are not bands
    records: list[Record] = field(default_factory=list)
    units: dict[int, str] = field(default_factory=dict)  # by column, from rows below the header
    methods: dict[int, str] = field(default_factory=dict)
    positions: Floats = field(default_factory=lambda: np.empty(0))
    values: Floats = field(default_factory=lambda: np.empty((0, 0)))  # a row for each scanned record
    unit: BandUnit | None = None
    mention: Mention | None = None  # what the headers call the band values
    number_samples: list[str] = field(default_factory=list)  # band cells, which show the decimal mark
    notes: list[str] = field(default_factory=list)

    def column(self, index: int) -> list[str]:
        return [record.cells[index] for record in self.records]
