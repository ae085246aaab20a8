"""Scans as they were read, and putting them on one grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from loamlight.arrays import Floats, rows_by
from loamlight.errors import InputError, Message, listed
from loamlight.spectra import Spectra


@dataclass(frozen=True, eq=False)
class Scan:
    """One spectrum. Scans on the same grid share one `wavelengths` array."""

    sample_id: str
    name: str  # the id as read, before replicates were grouped
    wavelengths: Floats  # nm, strictly ascending
    reflectance: Floats  # a finite fraction
    upload: int | None = None  # the position, among the files sent, of the file or archive that held it
    file: str | None = None
    splices: tuple[float, ...] = ()
    instrument: str | None = None  # make and serial number
    taken_at: datetime | None = None  # on the instrument's own clock, so without a time zone
    warnings: tuple[str, ...] = ()  # such as a saturated detector


BLOCK_ROWS = 128


def rows_by_grid(scans: Sequence[Scan]) -> list[list[int]]:
    return list(rows_by([id(scan.wavelengths) for scan in scans]).values())


def on_one_grid(scans: Sequence[Scan], wavelengths: Floats, owner: str) -> Spectra:
    """One row a scan, in order. `owner` names the grid in notes and refusals."""
    values, problems = np.empty((len(scans), len(wavelengths))), []
    notes: list[str] = []
    for rows in rows_by_grid(scans):
        try:
            for start in range(0, len(rows), BLOCK_ROWS):
                block = rows[start : start + BLOCK_ROWS]
                moved = as_spectra([scans[row] for row in block]).on_grid(wavelengths, owner)
                values[block] = moved.values
                notes += moved.notes
        except InputError as error:
            files = list(dict.fromkeys(scans[row].file or scans[row].name for row in rows))
            problems.append(Message(str(error)).at(listed(files, 3), files=files))
    if problems:
        raise InputError(*problems[:50])
    ids, splices = [scan.sample_id for scan in scans], [scan.splices for scan in scans]
    return Spectra(wavelengths, values, ids, splices, notes=tuple(dict.fromkeys(notes))[:20])


def as_spectra(scans: Sequence[Scan]) -> Spectra:
    """Scans that share a grid."""
    values = np.array([scan.reflectance for scan in scans])
    return Spectra(scans[0].wavelengths, values, [scan.sample_id for scan in scans], [scan.splices for scan in scans])


def as_scans(spectra: Spectra) -> list[Scan]:
    rows = zip(spectra.ids, spectra.values, spectra.splices, strict=True)
    return [Scan(name, name, spectra.wavelengths, values, splices=splices) for name, values, splices in rows]
