"""The first rows of a table, and how their numbers run."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from loamlight.readers.tables.bands import MANY
from loamlight.readers.tables.cells import is_missing, is_number
from loamlight.readers.tables.lines import Line, Table

HEAD_LINES = 150
HEAD_CHARACTERS = 2**22
SAMPLED_CELLS = 40
LONG_RUN = 100
SMOOTH = 0.05  # the usual bend from band to band, as a share of the level; results of unrelated samples bend more


class HeadRow:
    def __init__(self, table: Table, line: Line) -> None:
        self.table, self.line = table, line

    @cached_property
    def cells(self) -> list[str]:
        return self.table.cells(self.line.text)

    @cached_property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @cached_property
    def numbers(self) -> int:
        """At either end, which is enough to tell a header from data."""
        return sum(map(is_number, self.cells[:SAMPLED_CELLS] + self.cells[SAMPLED_CELLS:][-SAMPLED_CELLS:]))

    def cell(self, column: int) -> str:
        return self.table.cell(self.line.text, column)


def head_of(table: Table, count: int) -> list[HeadRow]:
    rows, length = [], 0
    for line in table.lines():
        rows.append(HeadRow(table, line))
        length += len(line.text)
        if len(rows) == count or (length > HEAD_CHARACTERS and len(rows) > MANY):
            break
    return rows


def are_smooth(rows: Sequence[HeadRow]) -> bool:
    values = _numbers(rows)
    return values is not None and bool(
        np.median(np.abs(np.diff(values, 2, axis=0))) <= SMOOTH * np.median(np.abs(values))
    )


def are_smooth_later(table: Table) -> bool:
    later = head_of(table, 5 * HEAD_LINES)[HEAD_LINES:]
    return len(later) > LONG_RUN and are_smooth([row for row in later if is_number(row.cell(0))])


def runs_down(rows: Sequence[HeadRow]) -> bool:
    """Whether values change less from row to row than from column to column."""
    values = _numbers(rows)
    if values is None or values.shape[1] < 2:
        return False
    return bool(0 < np.median(np.abs(np.diff(values, axis=0))) < np.median(np.abs(np.diff(values, axis=1))))


def _numbers(rows: Sequence[HeadRow]) -> np.ndarray | None:
    """The cells beside the first column, if they are all numbers."""
    cells = [row.cells[1:SAMPLED_CELLS] for row in rows if not all(map(is_missing, row.cells[1:SAMPLED_CELLS]))]
    try:
        values = np.array([[cell.replace(",", ".") for cell in row] for row in cells], float)
    except ValueError:
        return None
    return values if len(values) > 2 and (np.abs(values) < 1e30).all() else None
