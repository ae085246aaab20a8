"""Showing the start of a table, and how each of its columns was read."""

import numpy as np

from loamlight.readers import limits
from loamlight.readers.state import ReadState
from loamlight.readers.tables.frame import Frame
from loamlight.readers.tables.rows import Table
from loamlight.schemas.mappings import MappedColumn, TablePreview
from loamlight.schemas.names import printable

TOP_ROWS, TOP_CELLS = 30, 6
ROWS, FIRST_BANDS, PLOTTED_BANDS = 8, 3, 400
CELL_CHARACTERS = 60
BAND = MappedColumn(role="band")


def opened(table: Table, state: ReadState) -> TablePreview | None:
    """Add the table to the upload's previews, if it wants another."""
    if state.previews is None or len(state.previews) >= limits.PREVIEWS:
        return None
    top = {row.number: [*map(_shown, row.cells[:TOP_CELLS])] for row in table.head(TOP_ROWS)}
    state.previews.append(TablePreview(table=table.name, sheet=table.sheet, sheets=[*table.sheets], top_rows=top))
    return state.previews[-1]


def fill(preview: TablePreview, frame: Frame) -> None:
    """Call before the values are converted to reflectance."""
    count, rows = len(frame.bands.indices), frame.rows[:ROWS]
    bands = sorted({*range(min(FIRST_BANDS, count)), count - 1}) if count else []
    preview.columns = frame.columns | {frame.all_keys[frame.bands.indices[band]]: BAND for band in bands}
    preview.order = list(preview.columns)
    spectra = frame.values[: sum(row.scanned for row in rows)]
    band_cells = ([f"{value:.6g}" for value in spectrum[bands]] for spectrum in spectra)
    preview.rows = [
        [*map(_shown, row.cells), *(next(band_cells) if row.scanned else [""] * len(bands))] for row in rows
    ]
    preview.sample_ids, preview.bands = [row.sample_id for row in rows], count
    plotted = frame.bands.positions.argsort()[:: 1 + count // PLOTTED_BANDS]
    preview.positions = frame.bands.positions[plotted].tolist()
    preview.spectra = [[value if np.isfinite(value) else None for value in row[plotted].tolist()] for row in spectra]
    # Of a folder of files that are alike, the first is enough. Every sheet of a workbook is shown.
    previews = frame.state.previews or []
    if not preview.sheet and any((other.order, other.bands) == (preview.order, count) for other in previews[:-1]):
        previews.pop()


def _shown(cell: str) -> str:
    return printable(cell[:CELL_CHARACTERS])
