"""Properties: what is measured, in which unit and by which method."""

from collections.abc import Iterable
from statistics import fmean

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import delete, exists, select

from loamlight.calibration.classes import NAMED_CLASSES, Classes, ClassesName
from loamlight.errors import InputError, NotFoundError, listed
from loamlight.readers import Reference, agree, limits
from loamlight.schemas.names import ShortText
from loamlight.store.database import Work
from loamlight.store.queries import View
from loamlight.store.tables import HAS_SCANS, IS_CURRENT, Dataset, Property, ReferenceValue, Sample


class PropertyView(View):
    name: str
    unit: str | None
    method: str | None
    decimals: int | None
    classes: Classes | None
    labeled: int = 0
    duplicated: int = Field(0, description="samples analysed more than once")
    laboratory_error: float | None = Field(None, description="the pooled standard deviation of duplicate analyses")


class PropertyChange(BaseModel):
    """Only the fields that are sent change. A new unit relabels the values and converts nothing."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"unit": "dS/m", "classes": "usda_salinity"}]}
    )

    unit: ShortText | None = None
    method: ShortText | None = Field(None, description="the reference method, such as dry combustion")
    decimals: int | None = Field(None, ge=0, le=12, description="to which exports round")
    classes: ClassesName | Classes | None = None


def of_dataset(work: Work, dataset: Dataset) -> dict[str, Property]:
    rows = work.scalars(select(Property).where(Property.dataset_id == dataset.id).order_by(Property.name))
    return {row.name: row for row in rows}


def find(work: Work, dataset: Dataset, name: str) -> Property:
    known = of_dataset(work, dataset)
    if name not in known:
        raise NotFoundError(
            f"The data set {dataset.name!r} has no reference values of {name!r}; add some, or use one of its"
            f" properties: {listed(known)}."
        )
    return known[name]


def describe_properties(work: Work, dataset: Dataset) -> list[PropertyView]:
    return [_describe(work, row) for row in of_dataset(work, dataset).values()]


def _describe(work: Work, row: Property) -> PropertyView:
    query = (
        select(ReferenceValue.results).join(Sample).where(ReferenceValue.property_id == row.id, IS_CURRENT, HAS_SCANS)
    )
    analyses = work.scalars(query).all()
    duplicates = [results for results in analyses if len(results) > 1]
    view = PropertyView.model_validate(row)
    view.labeled, view.duplicated = len(analyses), len(duplicates)
    if duplicates:
        squares = sum((result - fmean(results)) ** 2 for results in duplicates for result in results)
        view.laboratory_error = (squares / sum(len(results) - 1 for results in duplicates)) ** 0.5
    return view


def change(work: Work, dataset: Dataset, name: str, wanted: PropertyChange) -> PropertyView:
    """A property can be described before it has any value."""
    row = of_dataset(work, dataset).get(name) or Property(dataset_id=dataset.id, name=name)
    fields = wanted.model_dump(exclude_unset=True)
    if isinstance(wanted.classes, str):
        fields["classes"] = NAMED_CLASSES[wanted.classes].model_dump()
    before = {field: getattr(row, field) for field in fields}
    for field, value in fields.items():
        setattr(row, field, value)
    work.add(row)
    work.flush()
    work.audit("property.change", f"dataset:{dataset.name}", property=name, before=before, after=fields)
    return _describe(work, row)


def remove(work: Work, dataset: Dataset, name: str) -> None:
    """With its values and their history. Samples that waited for a scan with no other value go too."""
    row = find(work, dataset, name)
    work.audit("property.remove", f"dataset:{dataset.name}", property=name, labeled=_describe(work, row).labeled)
    work.execute(delete(Property).where(Property.id == row.id))
    has_values = exists().where(ReferenceValue.sample_id == Sample.id)
    work.execute(delete(Sample).where(Sample.dataset_id == dataset.id, ~HAS_SCANS, ~has_values))


def register(work: Work, dataset: Dataset, references: Iterable[Reference]) -> dict[str, Property]:
    """The data set's properties, with any new ones. Refuses to mix units or reference methods."""
    known, problems = of_dataset(work, dataset), []
    for name, unit, method in dict.fromkeys((item.property, item.unit, item.method) for item in references):
        row = known.setdefault(name, Property(dataset_id=dataset.id, name=name))
        if not agree(row.unit, unit):
            problems.append(
                f"The unit of {name} is {row.unit}, not {unit}; convert the values, or name another property."
            )
        if not agree(row.method, method):
            problems.append(f"The reference method of {name} is {row.method}, not {method}; name another property.")
        row.unit, row.method = row.unit or unit, row.method or method
    if len(known) > limits.OTHER_COLUMNS:
        problems.append(f"A data set holds at most {limits.OTHER_COLUMNS} properties; leave some columns out.")
    if problems:
        raise InputError(*problems[: limits.PROBLEMS])
    work.add_all(known.values())
    work.flush()
    return known
