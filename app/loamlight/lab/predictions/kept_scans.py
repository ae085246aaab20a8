"""The scans behind recorded predictions."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from operator import itemgetter
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, func, select

from loamlight.arrays import Floats
from loamlight.errors import NotFoundError
from loamlight.lab.datasets.matching import loosened
from loamlight.lab.datasets.scans import as_columns, as_scan
from loamlight.schemas.predictions import KeptScan
from loamlight.spectra.scan import Scan
from loamlight.store.database import Transaction
from loamlight.store.queries import Query, batches, rows_among
from loamlight.store.tables import Grid, PredictedScan


def _grid_name(wavelengths: Floats) -> str:
    return hashlib.sha256(np.ascontiguousarray(wavelengths, "<f8").data).hexdigest()


def keep(
    db: Transaction, run_id: str, scans: Sequence[Scan], hashes: Sequence[str], controls: Mapping[str, str]
) -> None:
    """Store a run's scans. `controls` gives the loose id of each sample that is a control soil."""
    grids = {id(scan.wavelengths): scan.wavelengths for scan in scans}
    names = {key: _grid_name(grid) for key, grid in grids.items()}
    rows = [{"sha256": names[key], "wavelengths": grid} for key, grid in grids.items()]
    db.insert_missing(Grid, sorted(rows, key=itemgetter("sha256")))  # in one order, so that two runs cannot deadlock
    described = (
        {
            "run_id": run_id,
            "sample_id": scan.sample_id,
            "loose_id": controls.get(scan.sample_id) or loosened(scan.sample_id),
            "grid": names[id(scan.wavelengths)],
            **as_columns(scan, sha256),
        }
        for scan, sha256 in zip(scans, hashes, strict=True)
    )
    for batch in batches(described, 100):
        db.insert(PredictedScan, batch)


def find(db: Transaction, sha256: str, sample_id: str | None = None, run_id: str | None = None) -> KeptScan:
    """Find a kept scan by its hash.

    One spectrum can have been sent under several ids and in several runs. This is the first that matches.
    """
    wanted = {"sha256": sha256, "sample_id": sample_id, "run_id": run_id}
    query = select(PredictedScan).filter_by(**{name: value for name, value in wanted.items() if value is not None})
    if (row := db.scalar(query.order_by(PredictedScan.id).limit(1))) is None:
        raise NotFoundError(
            "No kept scan has this hash, with any sample and run that were named. Scans predicted by release 0.1.0"
            " were not kept, nor are those older than LOAMLIGHT_KEEP_SCANS_DAYS."
        )
    wavelengths = db.get_one(Grid, row.grid).wavelengths
    return KeptScan.of(row, wavelengths=wavelengths.tolist(), reflectance=row.reflectance.tolist())


def as_read(db: Transaction, rows: Iterable[PredictedScan]) -> list[Scan]:
    grid_of = cache(lambda sha256: db.get_one(Grid, sha256).wavelengths)
    return [as_scan(row, row.sample_id, grid_of(row.grid)) for row in rows]


def first_copies(db: Transaction, query: Query, hashes: Iterable[str], *which: ColumnElement[bool]) -> Iterator[Any]:
    """Run the query on the first kept copy of each of these scans that meets `which`, in the order of their arrival."""
    first_kept = select(func.min(PredictedScan.id)).where(*which).group_by(PredictedScan.sha256)
    ids = sorted(key for (key,) in rows_among(db, first_kept, PredictedScan.sha256, set(hashes)))
    return rows_among(db, query.order_by(PredictedScan.id), PredictedScan.id, ids)


def by_hash(db: Transaction, hashes: Iterable[str]) -> dict[str, Scan]:
    """Read the first kept copy of each of these scans."""
    rows = [row for (row,) in first_copies(db, select(PredictedScan), hashes)]
    return dict(zip((row.sha256 for row in rows), as_read(db, rows), strict=True))
