"""Showing the start of a table, and how each of its columns was read."""

from collections.abc import Sequence

import numpy as np

from loamlight.readers.tables.frame import Frame
from loamlight.readers.tables.head import head_of
from loamlight.readers.tables.lines import Table
from loamlight.schemas.mappings import MappedColumn, TablePreview
from loamlight.schemas.names import printable

TOP_ROWS, TOP_CELLS = 30, 6
ROWS, FIRST_BANDS, PLOTTED_BANDS = 8, 3, 400
CELL_CHARACTERS = 60
BAND = MappedColumn(role="band")


def opened(table: Table) -> TablePreview:
    top = {row.line.number: [*map(_shown, row.cells[:TOP_CELLS])] for row in head_of(table, TOP_ROWS)}
    return TablePreview(table=table.name, sheet=table.sheet, sheets=[*table.sheets], top_rows=top)


def fill(preview: TablePreview, frame: Frame, columns: Sequence[MappedColumn], ids: Sequence[str]) -> None:
    """Call before the values are converted to reflectance."""
    count, rows = len(frame.positions), frame.rows[:ROWS]
    bands = sorted({*range(min(FIRST_BANDS, count)), count - 1}) if frame.band_keys else []
    preview.columns = dict(zip(frame.keys, columns, strict=True)) | {frame.band_keys[band]: BAND for band in bands}
    preview.order = list(preview.columns)
    spectra = frame.values[: sum(row.scanned for row in rows)]
    band_cells = ([f"{value:.6g}" for value in spectrum[bands]] for spectrum in spectra)
    preview.rows = [
        [*map(_shown, row.cells), *(next(band_cells) if row.scanned else [""] * len(bands))] for row in rows
    ]
    preview.sample_ids, preview.bands = list(ids[:ROWS]), count
    plotted = frame.positions.argsort()[:: 1 + count // PLOTTED_BANDS]
    preview.positions = frame.positions[plotted].tolist()
    preview.spectra = [[value if np.isfinite(value) else None for value in row[plotted].tolist()] for row in spectra]


def _shown(cell: str) -> str:
    return printable(cell[:CELL_CHARACTERS])
