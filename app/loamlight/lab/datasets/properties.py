"""Properties: what is measured, in which unit and by which method."""

import hashlib
from collections.abc import Iterable
from statistics import median

from sqlalchemy import delete, select

from loamlight.calibration.groups import plain
from loamlight.errors import ConflictError, InputError, NotFoundError, listed
from loamlight.lab.models import versions
from loamlight.readers import limits
from loamlight.schemas.classes import NAMED_CLASSES, in_unit, name_of
from loamlight.schemas.datasets import PropertyChange, PropertyView
from loamlight.schemas.names import keyword_from
from loamlight.schemas.readings import Reference
from loamlight.schemas.units import same_method, same_unit
from loamlight.store.database import Transaction
from loamlight.store.tables import HAS_SCANS, HAS_VALUES, IS_CURRENT, Dataset, Property, ReferenceValue, Sample
from loamlight.studies.reference_values import laboratory_error

MOST_USUAL_SALINITY = 30  # dS/m, for a median


def of_dataset(db: Transaction, dataset: Dataset) -> dict[str, Property]:
    rows = db.scalars(select(Property).where(Property.dataset_id == dataset.id).order_by(Property.name))
    return {row.name: row for row in rows}


def find(db: Transaction, dataset: Dataset, name: str) -> Property:
    known = of_dataset(db, dataset)
    if name not in known:
        raise NotFoundError(
            f"The data set {dataset.name!r} has no reference values of {name!r}; add some, or use one of its"
            f" properties: {listed(known)}."
        )
    return known[name]


def describe_properties(db: Transaction, dataset: Dataset) -> list[PropertyView]:
    return [_describe(db, row) for row in of_dataset(db, dataset).values()]


def _describe(db: Transaction, row: Property) -> PropertyView:
    query = select(ReferenceValue.results).join(Sample).where(ReferenceValue.property_id == row.id)
    analyses = db.scalars(query.where(IS_CURRENT, HAS_SCANS)).all()
    duplicates = [results for results in analyses if len(results) > 1]
    view = PropertyView.model_validate(row)
    view.label, view.keyword = row.label or row.name, keyword_of(row)
    view.classes, view.named_classes = in_unit(row.classes, row.unit), name_of(row.classes)
    view.revision = _revision(row)
    view.labeled, view.duplicated = len(analyses), len(duplicates)
    view.laboratory_error = laboratory_error(duplicates)
    return view


def _revision(row: Property) -> str:
    settings = [getattr(row, field) for field in PropertyChange.model_fields if field != "revision"]
    return hashlib.sha256(ascii(settings).encode()).hexdigest()[:16]


def change(db: Transaction, dataset: Dataset, name: str, wanted: PropertyChange) -> PropertyView:
    """Change a property's description, creating the property if it has no value yet."""
    known = of_dataset(db, dataset)
    if name not in known and len(known) >= limits.OTHER_COLUMNS:
        raise InputError(f"A data set holds at most {limits.OTHER_COLUMNS} properties; remove one first.")
    row = known.get(name) or Property(dataset_id=dataset.id, name=name)
    if wanted.revision and (name not in known or wanted.revision != _revision(row)):
        raise ConflictError(
            f"The settings of {row.label or name} have changed since you opened them, so nothing was saved; load them"
            " again, and repeat your change."
        )
    fields = wanted.model_dump(exclude_unset=True, exclude={"revision"})
    if isinstance(wanted.classes, str):
        fields["classes"] = NAMED_CLASSES[wanted.classes].model_dump()
    before = {field: getattr(row, field) for field in fields}
    for field, value in fields.items():
        setattr(row, field, value)
    db.add(row)
    db.flush()
    _check_classes(db, row)
    _check_names(db, dataset, row)
    db.audit("property.change", f"dataset:{dataset.name}", property=name, before=before, after=fields)
    return _describe(db, row)


def keyword_of(row: Property) -> str:
    return keyword_from(row.keyword or row.label or row.name)


def _check_names(db: Transaction, dataset: Dataset, row: Property) -> None:
    if row.label and plain(row.label) != plain(row.name):
        raise InputError(f"A label changes only the letter case of {row.name}; for a LIMS's own name, set the keyword.")
    others = (other for other in of_dataset(db, dataset).values() if other is not row)
    if row.keyword and (twin := next((other for other in others if keyword_of(other) == row.keyword), None)):
        raise InputError(f"The keyword {row.keyword} is that of {twin.name} already; give each property its own.")


def _check_classes(db: Transaction, row: Property) -> None:
    if name_of(row.classes) != "usda_salinity":
        return
    if in_unit(row.classes, row.unit) is None:
        raise InputError(
            f"USDA's salinity classes are for conductivities such as dS/m, and {row.name} is in {row.unit}."
        )
    values = db.scalars(select(ReferenceValue.value).where(ReferenceValue.property_id == row.id, IS_CURRENT)).all()
    if row.unit is None and values and median(values) > MOST_USUAL_SALINITY:
        raise InputError(
            f"USDA's salinity classes are in dS/m, and the values of {row.name} lie around {median(values):.3g} with no"
            " unit. State it, such as µS/cm, and the limits are converted."
        )


def remove(db: Transaction, dataset: Dataset, name: str) -> None:
    """Remove a property, its values and their history, and any sample that is left with no scan and no value."""
    row = find(db, dataset, name)
    db.audit("property.remove", f"dataset:{dataset.name}", property=name, labeled=_describe(db, row).labeled)
    versions.keep_stated_units(db, Property.id == row.id)
    db.execute(delete(Property).where(Property.id == row.id))
    db.execute(delete(Sample).where(Sample.dataset_id == dataset.id, ~HAS_SCANS, ~HAS_VALUES))


def register(db: Transaction, dataset: Dataset, references: Iterable[Reference]) -> dict[str, Property]:
    """Add any new properties, and return all of the data set's. Refuses to mix units or reference methods."""
    known, problems = of_dataset(db, dataset), []
    for name, label, unit, method in dict.fromkeys(
        (item.property, item.label, item.unit, item.method) for item in references
    ):
        row = known.setdefault(name, Property(dataset_id=dataset.id, name=name))
        if not same_unit(row.unit, unit):
            problems.append(
                f"The unit of {name} is {row.unit}, not {unit}; convert the values, or name another property."
            )
        if not same_method(row.method, method):
            problems.append(f"The reference method of {name} is {row.method}, not {method}; name another property.")
        if row.label and label and _are_namesakes(row.label, label):
            problems.append(
                f"This data set has {row.label}, and {label} may be another analysis. Spell the header as {row.label}"
                " if it is the same, or else give it another name."
            )
        row.unit, row.method = row.unit or unit, row.method or method
        row.label = row.label or (label if label != name else None)
    if len(known) > limits.OTHER_COLUMNS:
        problems.append(f"A data set holds at most {limits.OTHER_COLUMNS} properties; leave some columns out.")
    if problems:
        raise InputError(*problems[: limits.PROBLEMS])
    db.add_all(known.values())
    db.flush()
    return known


def _are_namesakes(first: str, second: str) -> bool:
    """Whether two spellings are different analyses, as `SB` (sum of bases) and `Sb` (antimony) are."""
    spellings = {label for label in (first, second) if len(label) == 2 and label[0].isupper() and label.isalpha()}
    return len(spellings) == 2 and first.lower() not in ("ph", "ec", "om", "oc", "tn", "tc", "bd")
