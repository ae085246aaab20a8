"""Giving samples that have a reference value and no scan the scans that they were predicted from."""

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
from sqlalchemy import exists, select

from loamlight.arrays import rows_by
from loamlight.errors import InputError, UnavailableError, listed
from loamlight.lab.datasets import catalogue, properties
from loamlight.lab.datasets.matching import loosened
from loamlight.lab.models.checking import reused_ids
from loamlight.lab.models.loading import current, loaded
from loamlight.lab.predictions import kept_scans
from loamlight.lab.uploads import storing
from loamlight.readers.reading import Reading
from loamlight.schemas.flags import needs_rescan
from loamlight.schemas.uploads import Adopted, UploadFields
from loamlight.spectra.region import region_of
from loamlight.spectra.replicates import agreement
from loamlight.store.database import Store, Transaction
from loamlight.store.queries import rows_among
from loamlight.store.tables import (
    HAS_SCANS,
    IS_CURRENT,
    Batch,
    Control,
    Dataset,
    ModelVersion,
    PredictedScan,
    Prediction,
    Property,
    ReferenceValue,
    Sample,
)


def adoptable(db: Transaction, dataset: Dataset, names: Collection[str] | None = None) -> dict[str, Any]:
    """The latest prediction of each waiting sample whose scans were sound, and are kept.

    Other projects may use the same ids, so unless the samples are named, only this data set's own models count, and
    no id that was used for different samples.
    """
    query = (
        select(Prediction.sample_id, Prediction.flags, Prediction.attributes, Batch.run_id, Batch.version_id)
        .join(Batch)
        .join(Sample, (Sample.name == Prediction.sample_id) & (Sample.dataset_id == dataset.id))
        .where(~HAS_SCANS, Prediction.status != "rejected")
        .where(exists().where(PredictedScan.loose_id == Sample.loose_name, PredictedScan.run_id == Batch.run_id))
    )
    if names is None:
        trained_here = select(ModelVersion.id).join(Property).where(Property.dataset_id == dataset.id)
        query = query.where(Batch.version_id.in_(trained_here), Sample.loose_name.not_in(select(Control.loose_id)))
    rows = [row for row in db.execute(query.order_by(Prediction.id)) if not needs_rescan(row.flags)]
    if names is None:
        is_transfer = cache(lambda version_id: _is_transfer(db, version_id))
        rows = [row for row in rows if not is_transfer(row.version_id)]
        names = {row.sample_id for row in rows} - reused_ids(rows) - _scanned_as_different(db, rows)
    return {row.sample_id: row for row in rows if row.sample_id in names}


def adopt(store: Store, db: Transaction, name: str, sample_ids: Collection[str] | None) -> Adopted:
    dataset = catalogue.find_to_change(db, name)
    origins = adoptable(db, dataset, None if sample_ids is None else set(sample_ids))
    if lacking := [sample_id for sample_id in sample_ids or () if sample_id not in origins]:
        raise InputError(
            f"These samples cannot be adopted: {listed(lacking)}. Each needs a reference value and no scan in this data"
            " set, and a prediction from a sound scan that is still kept."
        )
    if not origins:
        return Adopted(adopted=0, sample_ids=[], notes=[])
    kept = rows_among(
        db, select(PredictedScan).order_by(PredictedScan.id), PredictedScan.loose_id, set(map(loosened, origins))
    )
    scans = kept_scans.as_read(
        db, [row for (row,) in kept if row.sample_id in origins and row.run_id == origins[row.sample_id].run_id]
    )
    analyses = properties.of_dataset(db, dataset)  # a table of scans may have carried these too
    metadata = {
        sample_id: {column: text for column, text in origin.attributes.items() if column not in analyses}
        for sample_id, origin in origins.items()
    }
    report = storing.add(store, db, name, Reading(scans=scans, metadata=metadata), [], UploadFields())
    db.audit(
        "dataset.adopt", f"dataset:{name}", runs={sample_id: origin.run_id for sample_id, origin in origins.items()}
    )
    if moist := [sample_id for sample_id, origin in origins.items() if "moist" in origin.flags]:
        note = f"The scans of {listed(moist)} looked moist. Training would take them for dry, so exclude any that were."
        report.notes.insert(0, note)
    return Adopted(adopted=len(origins), sample_ids=list(origins), notes=report.notes)


def unused_values(db: Transaction, dataset: Dataset, measured: Property) -> list[str]:
    """A note for training, if some values have no scan to go with."""
    waiting = db.scalars(
        select(Sample.name)
        .join(ReferenceValue)
        .where(ReferenceValue.property_id == measured.id, IS_CURRENT, ~HAS_SCANS)
    ).all()
    if not waiting:
        return []
    note = f"{len(waiting)} reference values were not used, since their samples have no scan in this data set."
    if ready := len(adoptable(db, dataset).keys() & set(waiting)):
        return [f"{note} {ready} of them were predicted: adopt their scans, and train again."]
    return [f"{note} Upload the scans under the same ids."]


def _scanned_as_different(db: Transaction, results: Sequence[Any]) -> set[str]:
    """Ids whose scans in different runs are too unlike to be of one sample."""
    runs = {(row.sample_id, row.run_id) for row in results}
    repeated = {loosened(name) for name, count in Counter(name for name, _ in runs).items() if count > 1}
    kept = [
        row
        for (row,) in rows_among(db, select(PredictedScan), PredictedScan.loose_id, repeated)
        if (row.sample_id, row.run_id) in runs
    ]
    scans, different = kept_scans.as_read(db, kept), set()
    for name, rows in rows_by([scan.sample_id for scan in scans]).items():
        bands = scans[rows[0]].wavelengths
        values = np.array([np.interp(bands, scans[row].wavelengths, scans[row].reflectance) for row in rows])
        if len(rows) > 1 and agreement(values, region_of(bands)).disagreeing:
            different.add(name)
    return different


def _is_transfer(db: Transaction, version_id: int) -> bool:
    """Whether its scans are another instrument's. A corrected version may stem from a transfer."""
    version = db.get_one(ModelVersion, version_id)
    if not current(version.summary).get("adjustments"):
        return False
    with suppress(UnavailableError):
        return loaded(db.models, version.sha256)[0].standardisation is not None
    return True
