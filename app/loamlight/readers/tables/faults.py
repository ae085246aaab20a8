"""Why a table that looks like spectra has no usable axis or header."""

from collections.abc import Sequence

from loamlight.errors import InputError
from loamlight.readers import limits
from loamlight.readers.axis import why_not_wavelengths
from loamlight.readers.tables import headers
from loamlight.readers.tables.bands import MANY, Bands, families_in
from loamlight.readers.tables.head import HeadRow, are_smooth, head_of
from loamlight.readers.tables.headers import says


def refuse_misnumbered_bands(rows: Sequence[HeadRow]) -> None:
    """A first column that is headed as bands, but holds no wavelengths."""
    for index, row in enumerate(rows[: -2 * MANY]):
        if row.filled > 1 and (says(headers.WAVELENGTH, row.cell(0)) or says(headers.BAND_NUMBER, row.cell(0))):
            down = _misnumbered([below.cell(0) for below in head_of(row.table, limits.BANDS)[index + 1 :]])
            if down and not any(map(headers.names_samples, row.cells)):
                raise InputError(why_not_wavelengths(down.positions))
            return


def why_no_header(rows: Sequence[HeadRow]) -> str:
    across = [_misnumbered(row.cells) for row in rows[:2]]
    if across[0] and across[1:] == [None]:  # a smooth spectrum can rise evenly too, but then so does the next
        return why_not_wavelengths(across[0].positions)
    down = _misnumbered([row.cell(0) for row in head_of(rows[0].table, limits.BANDS)])
    if down and are_smooth(rows):
        return why_not_wavelengths(down.positions)
    return (
        f"Row {rows[0].line.number} holds numbers where the header should be; add a first row with `sample_id` and"
        " the names of the properties, or the wavelengths in nm. If there is one, name it in `header_row`."
    )


def are_split_numbers(rows: Sequence[HeadRow]) -> bool:
    """As in `350,00,15,738`."""
    whole = all(len(row.cells) in (3, 4) and all(cell.lstrip("-").isdigit() for cell in row.cells) for row in rows)
    return whole and rows[0].table.delimiter == ","


def _misnumbered(labels: list[str]) -> Bands | None:
    return next((family for family in families_in(tuple(labels)) if family.is_misnumbered), None)
