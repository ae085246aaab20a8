"""A data set as a table that uploads again unchanged."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sqlalchemy import select

from loamlight.errors import ConflictError
from loamlight.lab.datasets import catalogue, properties, scans
from loamlight.readers import ExportRow, write_table
from loamlight.schemas.readings import Reference
from loamlight.spectra.region import region_of
from loamlight.store.database import Store, Transaction
from loamlight.store.queries import batches, count
from loamlight.store.tables import IS_CURRENT, AuditEntry, Property, ReferenceValue, Sample

SCAN_FIELDS = ("reflectance", "name", "splices", "instrument", "taken_at", "warnings")
EXCLUSION_COLUMN = "loamlight exclusion"  # travels as metadata, under a name that no lab would use


def table(store: Store, name: str) -> Iterator[bytes]:
    """Stream the data set as CSV. Each block is read in its own transaction, so a slow download holds none."""
    with store.read() as db:
        dataset = catalogue.find(db, name)
        query = select(Sample.id, Sample.name, Sample.attributes, Sample.exclusion).order_by(Sample.id)
        samples = db.execute(query.where(Sample.dataset_id == dataset.id)).all()
        names = [measured.label or measured.name for measured in properties.of_dataset(db, dataset).values()]
        corrections = _corrections(db, name)
        wavelengths = np.empty(0) if dataset.wavelengths is None else dataset.wavelengths
        region = region_of(wavelengths)
        absorbance = region.quantity == "absorbance" and scans.all_positive(db, [sample.id for sample in samples])

    def rows() -> Iterator[ExportRow]:
        for batch in batches(samples, scans.SAMPLES_AT_ONCE):
            with store.read() as db:
                if _corrections(db, name) != corrections:
                    raise ConflictError(f"The data set {name!r} was changed or removed during its export; try again.")
                block = list(_rows(db, batch))
            yield from block

    lines = write_table(
        wavelengths,
        rows(),
        unit=region.unit,
        absorbance=absorbance,
        properties=names,
        metadata=sorted({column for sample in samples for column in _metadata(sample)}),
    )
    yield from (b"".join(batch) for batch in batches(lines, 50))


def _corrections(db: Transaction, name: str) -> int:
    """Count the changes other than uploads, any of which could move a scan into a block that was sent already."""
    changes = select(AuditEntry.id).where(AuditEntry.subject == f"dataset:{name}")
    return count(db, changes.where(AuditEntry.action.not_in(("dataset.upload", "dataset.adopt", "export"))))


def _metadata(sample: Any) -> dict[str, str]:
    return {**sample.attributes, **({EXCLUSION_COLUMN: sample.exclusion} if sample.exclusion else {})}


def _rows(db: Transaction, samples: Sequence[Any]) -> Iterator[ExportRow]:
    values = select(ReferenceValue.sample_id, ReferenceValue.results, Property).join(Property).where(IS_CURRENT)
    names = {sample.id: sample.name for sample in samples}
    references: dict[int, list[Reference]] = {sample_id: [] for sample_id in names}
    for sample_id, results, owner in db.execute(values.where(ReferenceValue.sample_id.in_(names))):
        references[sample_id] += [
            Reference(names[sample_id], owner.name, result, owner.unit, owner.method) for result in results
        ]
    scans_of = scans.whole_rows(db, list(names))
    for sample in samples:
        scan_fields = [{field: getattr(scan, field) for field in SCAN_FIELDS} for scan in scans_of.get(sample.id, [])]
        for fields in scan_fields or [{}]:
            yield ExportRow(sample.name, references=references[sample.id], metadata=_metadata(sample), **fields)
