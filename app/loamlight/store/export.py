"""A data set as a table that uploads again unchanged."""

from collections.abc import Iterator

import numpy as np
from sqlalchemy import select

from loamlight.readers import ExportRow, Reference, write_table
from loamlight.store import datasets, properties, scans
from loamlight.store.database import Store, Work
from loamlight.store.queries import batches
from loamlight.store.tables import IS_CURRENT, Dataset, Property, ReferenceValue, Sample, Scan

SCAN_COLUMNS = (Scan.reflectance, Scan.name, Scan.splices, Scan.instrument, Scan.taken_at, Scan.warnings)


def table(store: Store, name: str) -> Iterator[bytes]:
    """One snapshot, however long the download takes."""
    with store.read() as work:
        dataset = datasets.find(work, name)
        attributes = work.scalars(select(Sample.attributes).where(Sample.dataset_id == dataset.id))
        lines = write_table(
            np.empty(0) if dataset.wavelengths is None else dataset.wavelengths,
            _rows(work, dataset),
            properties=list(properties.of_dataset(work, dataset)),
            metadata=sorted({column for columns in attributes for column in columns}),
        )
        yield from (b"".join(batch) for batch in batches(lines, 50))


def _rows(work: Work, dataset: Dataset) -> Iterator[ExportRow]:
    query = select(Sample.id, Sample.name, Sample.attributes).where(Sample.dataset_id == dataset.id).order_by(Sample.id)
    values = select(ReferenceValue.sample_id, ReferenceValue.results, Property).join(Property).where(IS_CURRENT)
    for batch in batches(work.execute(query).all(), scans.SAMPLES_AT_ONCE):
        names = {sample.id: sample.name for sample in batch}
        references: dict[int, list[Reference]] = {sample_id: [] for sample_id in names}
        for sample_id, results, owner in work.execute(values.where(ReferenceValue.sample_id.in_(names))):
            references[sample_id] += [
                Reference(names[sample_id], owner.name, result, owner.unit, owner.method) for result in results
            ]
        scans_of = dict(scans.by_sample(work, list(names), *SCAN_COLUMNS))
        for sample in batch:
            own = [
                {column.key: getattr(scan, column.key) for column in SCAN_COLUMNS}
                for scan in scans_of.get(sample.id, [])
            ]
            for fields in own or [{}]:
                yield ExportRow(sample.name, references=references[sample.id], metadata=sample.attributes, **fields)
