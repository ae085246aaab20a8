"""Stored scans."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np
from sqlalchemy import select

from loamlight.arrays import Floats, rows_by
from loamlight.errors import InputError
from loamlight.schemas.samples import Replicates
from loamlight.spectra import Spectra, grid
from loamlight.spectra.region import region_of
from loamlight.spectra.replicates import agreement, merged_splices
from loamlight.spectra.scan import Scan, rows_by_grid
from loamlight.store.database import Transaction
from loamlight.store.queries import batches, rows_among
from loamlight.store.tables import Dataset, Sample, StoredScan

SAMPLES_AT_ONCE = 250
ROUNDING = 1e-12  # of reflectance, relative; converting to absorbance and back changes less


def hashes(scans: Sequence[Scan]) -> list[str]:
    """SHA-256 of each scan's wavelengths and then its reflectance, as read, in little-endian float64."""
    grids = {id(scan.wavelengths): scan.wavelengths for scan in scans}
    started = {key: hashlib.sha256(np.ascontiguousarray(bands, "<f8").data) for key, bands in grids.items()}
    digests = []
    for scan in scans:
        digest = started[id(scan.wavelengths)].copy()
        digest.update(np.ascontiguousarray(scan.reflectance, "<f8").data)
        digests.append(digest.hexdigest())
    return digests


def known_hashes(db: Transaction, dataset: Dataset, scans: Sequence[Scan]) -> list[str]:
    """Hash the scans. One that its sample holds already, up to rounding, gets the stored one's hash.

    An export has other bits than the file that was read, if it is in absorbance or the scan was resampled.
    """
    digests = hashes(scans)
    if dataset.wavelengths is None:
        return digests
    hashed = select(StoredScan.sha256).join(Sample).where(Sample.dataset_id == dataset.id)
    known = {digest for (digest,) in rows_among(db, hashed, StoredScan.sha256, set(digests))}
    on_grid = (rows for rows in rows_by_grid(scans) if grid.same(scans[rows[0]].wavelengths, dataset.wavelengths))
    doubted = [row for rows in on_grid for row in rows if digests[row] not in known]
    sent = rows_by([scans[row].sample_id for row in doubted])
    samples = select(Sample.id, Sample.name).where(Sample.dataset_id == dataset.id)
    names = {sample.id: sample.name for sample in rows_among(db, samples, Sample.name, sent)}
    for sample_id, stored in by_sample(db, list(names), StoredScan.reflectance, StoredScan.sha256):
        for row in (doubted[position] for position in sent[names[sample_id]]):
            alike = (old for old in stored if np.allclose(old.reflectance, scans[row].reflectance, ROUNDING, 0))
            digests[row] = next((old.sha256 for old in alike), digests[row])
    return digests


def all_positive(db: Transaction, sample_ids: Sequence[int]) -> bool:
    """Whether every scan of these samples has an absorbance in every band."""
    found = by_sample(db, sample_ids, StoredScan.reflectance)
    return all(scan.reflectance.min() > 0 for _, scans in found for scan in scans)


def by_sample(db: Transaction, sample_ids: Sequence[int], *columns: Any) -> Iterator[tuple[int, list[Any]]]:
    """Yield each scanned sample's row id with these columns of its scans, a few samples in memory at a time."""
    query = select(StoredScan.sample_id, *columns).order_by(StoredScan.sample_id, StoredScan.id)
    for batch in batches(sample_ids, SAMPLES_AT_ONCE):
        rows = db.connection().execute(query.where(StoredScan.sample_id.in_(batch))).all()
        yield from ((sample_id, list(scans)) for sample_id, scans in groupby(rows, attrgetter("sample_id")))


def whole_rows(db: Transaction, sample_ids: Sequence[int]) -> dict[int, list[Any]]:
    """Each scanned sample's scans, with every column."""
    return dict(by_sample(db, sample_ids, *(column for column in StoredScan.__table__.c if column.key != "sample_id")))


def as_scan(row: Any, sample_id: str, wavelengths: Floats) -> Scan:
    """The scan in a row of `ScanColumns`."""
    described = {"file": row.file_name, "instrument": row.instrument, "taken_at": row.taken_at}
    described |= {"splices": tuple(row.splices), "warnings": tuple(row.warnings)}
    return Scan(sample_id, row.name, wavelengths, row.reflectance, **described)


def as_columns(scan: Scan, sha256: str) -> dict[str, Any]:
    """The scan as values of `ScanColumns`."""
    names = ("name", "splices", "instrument", "taken_at", "warnings", "reflectance")
    return {name: getattr(scan, name) for name in names} | {"file_name": scan.file, "sha256": sha256}


def grid_of(dataset: Dataset) -> Floats:
    if dataset.wavelengths is None:
        raise InputError(f"The data set {dataset.name!r} has no spectra; upload some first.")
    return dataset.wavelengths


def mean_spectra(db: Transaction, dataset: Dataset, samples: Sequence[Any]) -> Spectra:
    """Average the replicates of each of these scanned samples, which may be anything with `id` and `name`."""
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
    return Replicates.of(found, sample_id=sample_id, scans=len(scans), disagreeing=names)
