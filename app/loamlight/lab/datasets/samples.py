"""Reading samples."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import exists, func, select

from loamlight.errors import InputError, NotFoundError, listed
from loamlight.lab.datasets import scans
from loamlight.lab.datasets.matching import loosened
from loamlight.schemas.base import Page
from loamlight.schemas.samples import PastValue, SampleDetail, SampleFilter, SampleView, ScanView
from loamlight.spectra.region import region_of
from loamlight.store.database import Transaction
from loamlight.store.queries import Window, id_holds, paged, rows_among
from loamlight.store.tables import HAS_SCANS, IS_CURRENT, Dataset, Property, ReferenceValue, Sample, StoredScan


def find(db: Transaction, dataset: Dataset, name: str) -> Sample:
    in_dataset = select(Sample).where(Sample.dataset_id == dataset.id)
    if sample := db.scalar(in_dataset.where(Sample.name == name)):
        return sample
    near = [repr(sample.name) for sample in db.scalars(in_dataset.where(Sample.loose_name == loosened(name)))]
    hint = f"did you mean {listed(near)}?" if near else "list its samples for their ids."
    raise NotFoundError(f"The data set {dataset.name!r} has no sample {name!r}; {hint}")


def page(db: Transaction, dataset: Dataset, wanted: SampleFilter, window: Window) -> Page[SampleView]:
    query = select(Sample).where(Sample.dataset_id == dataset.id, ~HAS_SCANS if wanted.waiting else HAS_SCANS)
    if wanted.labeled is not None:
        if wanted.property is None:
            raise InputError("A sample is labeled or not for a given property; add `property`.")
        owner = select(Property.id).where(Property.dataset_id == dataset.id, Property.name == wanted.property)
        labeled = exists().where(
            ReferenceValue.sample_id == Sample.id, ReferenceValue.property_id == owner.scalar_subquery(), IS_CURRENT
        )
        query = query.where(labeled if wanted.labeled else ~labeled)
    if wanted.excluded is not None:
        query = query.where(Sample.exclusion.is_not(None) if wanted.excluded else Sample.exclusion.is_(None))
    if wanted.search:
        query = query.where(id_holds(Sample.name, wanted.search))
    return paged(db, query.order_by(Sample.id), window, lambda rows: _views(db, [sample for (sample,) in rows]))


def _views(db: Transaction, samples: Sequence[Sample]) -> list[SampleView]:
    values: dict[int, dict[str, float]] = {sample.id: {} for sample in samples}
    query = select(ReferenceValue.sample_id, Property.name, ReferenceValue.value).join(Property).where(IS_CURRENT)
    for sample_id, name, value in rows_among(db, query, ReferenceValue.sample_id, values):
        values[sample_id][name] = value
    counting = select(StoredScan.sample_id, func.count()).group_by(StoredScan.sample_id)
    counts: dict[int, int] = dict(rows_among(db, counting, StoredScan.sample_id, values))
    return [
        SampleView(
            sample_id=sample.name,
            scan_count=counts.get(sample.id, 0),
            references=values[sample.id],
            metadata=sample.attributes,
            excluded=sample.exclusion,
        )
        for sample in samples
    ]


def describe(db: Transaction, dataset: Dataset, sample: Sample) -> SampleDetail:
    stored = db.scalars(select(StoredScan).where(StoredScan.sample_id == sample.id).order_by(StoredScan.id)).all()
    columns: list[Any] = [Property.name.label("property"), *ReferenceValue.__table__.columns]
    history = select(*columns).join(Property).where(ReferenceValue.sample_id == sample.id).order_by(ReferenceValue.id)
    return SampleDetail(
        **dict(_views(db, [sample])[0]),
        scans=[ScanView.of(scan, metadata=scan.attributes or {}) for scan in stored],
        replicates=scans.replicates(dataset, sample.name, stored) if len(stored) > 1 else None,
        history=[PastValue.model_validate(row) for row in db.execute(history)],
        joined_ids=sample.joined_ids or [],
        region=region_of(scans.grid_of(dataset)).name if stored else None,
        wavelengths=scans.grid_of(dataset).tolist() if stored else [],
        reflectance=[scan.reflectance.tolist() for scan in stored],
    )
