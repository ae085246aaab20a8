"""From scans as they were read to one spectrum a sample."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from loamlight.arrays import Floats
from loamlight.errors import InputError, listed
from loamlight.spectra import Spectra
from loamlight.spectra.scan import Scan

K = TypeVar("K", bound=Hashable)

DISAGREEMENT = 0.15  # of the sample's reflectance; repacking a soil changes it by less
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
            problems.append(f"{listed(dict.fromkeys(scans[row].file or scans[row].name for row in rows), 3)}: {error}")
    if problems:
        raise InputError(*problems[:50])
    ids, splices = [scan.sample_id for scan in scans], [scan.splices for scan in scans]
    return Spectra(wavelengths, values, ids, splices, notes=tuple(dict.fromkeys(notes))[:20])


def as_spectra(scans: Sequence[Scan]) -> Spectra:
    """Scans that share a grid."""
    values = np.array([scan.reflectance for scan in scans])
    return Spectra(scans[0].wavelengths, values, [scan.sample_id for scan in scans], [scan.splices for scan in scans])


def rows_by(keys: Sequence[K]) -> dict[K, list[int]]:
    rows: dict[K, list[int]] = {}
    for row, key in enumerate(keys):
        rows.setdefault(key, []).append(row)
    return rows


def averaged(scans: Spectra) -> Spectra:
    """The mean of each sample's rows, in order of first appearance."""
    rows = rows_by(scans.ids)
    if len(rows) == len(scans):
        return scans
    values = np.array([scans.values[own].mean(axis=0) for own in rows.values()])
    splices = [merged_splices([scans.splices[row] for row in own]) for own in rows.values()]
    return replace(scans, values=values, ids=list(rows), splices=splices)


def merged_splices(replicates: Sequence[Sequence[float]]) -> tuple[float, ...]:
    """A mean spectrum has a step wherever one of its scans has."""
    return tuple(sorted({splice for splices in replicates for splice in splices}))


@dataclass(frozen=True)
class Agreement:
    spread: float  # the standard deviation between scans at the median band, in reflectance
    disagreeing: list[int]


def agreement(replicates: Floats) -> Agreement:
    """Compare two or more scans of one sample. Medians over bands keep noisy water bands from counting."""
    centre = np.median(replicates, axis=0)
    # Two scans each lie half their difference from the centre, and nothing says which is wrong.
    deviations = np.median(np.abs(replicates - centre), axis=1) * (2 if len(replicates) == 2 else 1)
    limit = max(DISAGREEMENT * float(np.median(np.abs(centre))), 0.01)
    return Agreement(float(np.median(replicates.std(axis=0, ddof=1))), np.flatnonzero(deviations > limit).tolist())
