"""What an upload did to the reference values, for a person to check. Call once they are stored."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from statistics import median

from sqlalchemy import select
from sqlalchemy.orm import aliased

from loamlight.arrays import by_key
from loamlight.errors import listed
from loamlight.lab.datasets import properties
from loamlight.schemas.readings import Reference
from loamlight.schemas.uploads import OddValue, Replacement, ValueRange, WaitedValue
from loamlight.store.database import Transaction
from loamlight.store.queries import rows_among
from loamlight.store.tables import IS_CURRENT, Dataset, Property, ReferenceValue, Sample
from loamlight.studies.reference_values import possible_range, usual_range


def ranges(db: Transaction, dataset: Dataset, references: Sequence[Reference]) -> list[ValueRange]:
    known = properties.of_dataset(db, dataset)
    return [_range(db, known[name], sent) for name, sent in by_key(references, lambda item: item.property).items()]


def _range(db: Transaction, owner: Property, sent: Sequence[Reference]) -> ValueRange:
    """Summarise the values sent. They are judged among all stored ones, so that one correction is checked too."""
    stored = db.scalars(select(ReferenceValue.results).where(ReferenceValue.property_id == owner.id, IS_CURRENT))
    low, high = usual_range([result for results in stored for result in results])
    least, most = possible_range(owner.name, owner.unit)
    odd = [
        OddValue(sample_id=item.sample_id, value=item.value, impossible=not least <= item.value <= most)
        for item in sent
        if not max(low, least) <= item.value <= min(high, most)
    ]
    values = [item.value for item in sent]
    return ValueRange(
        property=owner.name,
        label=owner.label or owner.name,
        unit=owner.unit,
        count=len(values),
        least=min(values),
        median=median(values),
        most=max(values),
        odd=odd,
    )


def replacements(db: Transaction, dataset: Dataset, since: datetime) -> list[Replacement]:
    old = aliased(ReferenceValue)
    same_place = (old.sample_id == ReferenceValue.sample_id) & (old.property_id == ReferenceValue.property_id)
    query = (
        select(Sample.name, Property.name, old.value, ReferenceValue.value)
        .select_from(ReferenceValue)
        .join(Sample)
        .join(Property, Property.id == ReferenceValue.property_id)
        .join(old, same_place)
        .where(Property.dataset_id == dataset.id, IS_CURRENT, old.value != ReferenceValue.value)
        .where(old.created_at < since, old.replaced_at >= since)
        .order_by(ReferenceValue.id)
    )
    return [
        Replacement(sample_id=sample, property=name, before=before, after=after)
        for sample, name, before, after in db.execute(query)
    ]


def waited(
    db: Transaction, first_scanned: Mapping[int, str], references: Collection[Reference], since: datetime
) -> list[WaitedValue]:
    """The earlier values that these samples' first scans now have, unless the upload repeats them."""
    sent = {(item.sample_id, item.property) for item in references}
    query = select(ReferenceValue, Property.name).join(Property).where(IS_CURRENT, ReferenceValue.created_at < since)
    return [
        WaitedValue(sample_id=sample, property=name, value=row.value, created_at=row.created_at)
        for row, name in rows_among(db, query, ReferenceValue.sample_id, first_scanned)
        if (sample := first_scanned[row.sample_id], name) not in sent
    ]


def notes(found: Sequence[ValueRange], joining: Sequence[WaitedValue]) -> list[str]:
    said = []
    for sent in found:
        for impossible, verdict in ((True, "cannot be right"), (False, "lies far from all others")):
            if odd := [f"{item.sample_id} ({item.value:g})" for item in sent.odd if item.impossible == impossible]:
                said.append(f"The {sent.label} of {listed(odd)} {verdict}; check the decimal mark and the unit.")
    if joining:
        names = listed(dict.fromkeys(item.sample_id for item in joining))
        said.append(f"Values that waited for a scan now belong to the new scans of {names}; withdraw any that do not.")
    return said
