"""Reference values that are valid numbers, but hardly what the lab meant."""

from collections.abc import Sequence
from statistics import median

from sqlalchemy import select

from loamlight.calibration.scans import rows_by
from loamlight.errors import InputError, listed
from loamlight.readers import Reference
from loamlight.store import properties
from loamlight.store.database import Work
from loamlight.store.tables import IS_CURRENT, Dataset, Property, ReferenceValue

ANOTHER_SCALE = 5  # times; g/kg and % are ten apart
FEWEST_VALUES = 5  # on each side, for their medians to say anything


def check(work: Work, dataset: Dataset, references: Sequence[Reference]) -> list[str]:
    """Call before the values are stored. Returns notes, and refuses values whose unit is in doubt."""
    known, notes = properties.of_dataset(work, dataset), []
    for name, rows in rows_by([item.property for item in references]).items():
        own, stored = [references[row] for row in rows], known.get(name)
        stated = next((item.unit for item in own if item.unit), None)
        if stored and not (stated and stored.unit) and (difference := _other_scale(work, stored, own)):
            if stored.unit:
                raise InputError(
                    f"{difference} They state no unit; if it is {stored.unit}, say so, as in the header"
                    f" `{name} ({stored.unit})`, and otherwise convert them."
                )
            notes.append(f"{difference} Check that all are in one unit.")
        is_percentage = (stated or (stored and stored.unit)) == "%"
        if is_percentage and (odd := [item.sample_id for item in own if not 0 <= item.value <= 100]):
            notes.append(f"The {name} of {listed(odd)} is below 0 or above 100 %; check it.")
    return notes


def _other_scale(work: Work, stored: Property, sent: Sequence[Reference]) -> str | None:
    if len(sent) < FEWEST_VALUES:
        return None
    values = work.scalars(select(ReferenceValue.value).where(ReferenceValue.property_id == stored.id, IS_CURRENT)).all()
    if len(values) < FEWEST_VALUES:
        return None
    old, new = median(values), median(item.value for item in sent)
    if 0 < ANOTHER_SCALE * min(old, new) < max(old, new):
        return f"The values of {stored.name} sent lie around {new:.3g}, but those stored around {old:.3g}."
    return None
