"""Reference values that are valid numbers, but hardly what the lab meant."""

from collections.abc import Sequence
from statistics import median

from sqlalchemy import select

from loamlight.arrays import by_key
from loamlight.errors import InputError
from loamlight.lab.datasets import properties
from loamlight.schemas.readings import Reference
from loamlight.store.database import Transaction
from loamlight.store.tables import IS_CURRENT, Dataset, Property, ReferenceValue
from loamlight.studies.reference_values import differ_in_scale


def check(db: Transaction, dataset: Dataset, references: Sequence[Reference]) -> list[str]:
    """Refuse values whose unit is in doubt, and return notes on lesser doubts. Call before they are stored."""
    known, notes = properties.of_dataset(db, dataset), []
    for name, sent in by_key(references, lambda item: item.property).items():
        stored = known.get(name)
        stated = next((item.unit for item in sent if item.unit), None)
        if stored and not (stated and stored.unit) and (difference := _other_scale(db, stored, sent)):
            if stored.unit:
                raise InputError(
                    f"{difference} They state no unit; if it is {stored.unit}, say so, as in the header"
                    f" `{name} ({stored.unit})`, and otherwise convert them."
                )
            notes.append(f"{difference} Check that all are in one unit.")
    return notes


def _other_scale(db: Transaction, stored: Property, sent: Sequence[Reference]) -> str | None:
    old = db.scalars(select(ReferenceValue.value).where(ReferenceValue.property_id == stored.id, IS_CURRENT)).all()
    new = [item.value for item in sent]
    if not differ_in_scale(old, new):
        return None
    return f"The values of {stored.name} sent lie around {median(new):.3g}, but those stored around {median(old):.3g}."
