"""Stored scans."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np
from sqlalchemy import select

from loamlight.arrays import Floats
from loamlight.errors import InputError
from loamlight.schemas.samples import Replicates
from loamlight.spectra import Spectra
from loamlight.spectra.region import region_of
from loamlight.spectra.replicates import agreement, merged_splices
from loamlight.spectra.scan import Scan
from loamlight.store.database import Transaction
from loamlight.store.queries import batches
from loamlight.store.tables import Dataset, StoredScan

SAMPLES_AT_ONCE = 250


def hashes(scans: Sequence[Scan]) -> list[str]:
    """SHA-256 of each scan's wavelengths and then its reflectance, as read, in little-endian float64."""
    grids = {id(scan.wavelengths): scan.wavelengths for scan in scans}
    started = {key: hashlib.sha256(np.ascontiguousarray(grid, "<f8").data) for key, grid in grids.items()}
    digests = []
    for scan in scans:
        digest = started[id(scan.wavelengths)].copy()
        digest.update(np.ascontiguousarray(scan.reflectance, "<f8").data)
        digests.append(digest.hexdigest())
    return digests


def by_sample(db: Transaction, sample_ids: Sequence[int], *columns: Any) -> Iterator[tuple[int, list[Any]]]:
    """Each scanned sample's row id with these columns of its scans, a few samples in memory at a time."""
    query = select(StoredScan.sample_id, *columns).order_by(StoredScan.sample_id, StoredScan.id)
    for batch in batches(sample_ids, SAMPLES_AT_ONCE):
        rows = db.connection().execute(query.where(StoredScan.sample_id.in_(batch))).all()
        yield from ((sample_id, list(scans)) for sample_id, scans in groupby(rows, attrgetter("sample_id")))


def grid_of(dataset: Dataset) -> Floats:
    if dataset.wavelengths is None:
        raise InputError(f"The data set {dataset.name!r} has no spectra; upload some first.")
    return dataset.wavelengths


def mean_spectra(db: Transaction, dataset: Dataset, samples: Sequence[Any]) -> Spectra:
    """One row for each of these scanned samples (anything with `id` and `name`), replicates averaged."""
    wavelengths, row_of = grid_of(dataset), {sample.id: row for row, sample in enumerate(samples)}
    values = np.empty((len(samples), len(wavelengths)))
    splices: list[tuple[float, ...]] = [()] * len(samples)
    for sample_id, scans in by_sample(db, list(row_of), StoredScan.reflectance, StoredScan.splices):
        row = row_of[sample_id]
        values[row] = scans[0].reflectance if len(scans) == 1 else np.mean([scan.reflectance for scan in scans], axis=0)
        splices[row] = merged_splices([scan.splices for scan in scans])
    return Spectra(wavelengths, values, [sample.name for sample in samples], splices)


def replicates(dataset: Dataset, sample_id: str, scans: Sequence[Any]) -> Replicates:
    found = agreement(np.array([scan.reflectance for scan in scans]), region_of(grid_of(dataset)))
    names = [scans[row].name for row in found.disagreeing]
    return Replicates(sample_id=sample_id, scans=len(scans), spread=found.spread, disagreeing=names)
