"""The versions that answer a request, ready to predict."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, func, select

from loamlight.calibration import Calibration
from loamlight.calibration.trust.criteria import Criteria
from loamlight.calibration.wholes import ceiling
from loamlight.lab.models import panels, versions
from loamlight.lab.models.loading import loaded
from loamlight.readers import agree
from loamlight.schemas.classes import in_unit
from loamlight.schemas.panels import Whole
from loamlight.store.database import Store
from loamlight.store.tables import Model, ModelVersion, Property


@dataclass(frozen=True)
class Served:
    """A version ready to predict. Its criteria and rounding follow its property as it is now."""

    model: str
    number: int
    version_id: int
    calibration: Calibration
    property: str
    label: str
    unit: str | None
    decimals: int
    error: float
    is_corrected: bool
    criteria: Criteria


_VERSION = (
    select(ModelVersion.id, ModelVersion.number, ModelVersion.sha256, ModelVersion.property_id)
    .add_columns(Property.unit, Property.decimals, Property.classes, Property.tolerance, Property.label)
    .select_from(ModelVersion)
    .join(Model)
    .outerjoin(Property)
    .where(Model.name == bindparam("name"))
    .where(
        ModelVersion.number == func.coalesce(bindparam("number", type_=ModelVersion.number.type), Model.served_version)
    )
)


def served(store: Store, name: str, number: int | None) -> Served:
    while (row := store.first(_VERSION, name=name, number=number)) is None:
        with store.read() as db:
            versions.find_version(db, name, number)  # says which of the two is unknown, unless it has just appeared
    calibration, summary = loaded(store.models, row.sha256)
    current: Any = row if row.property_id and agree(row.unit, summary.unit) else summary
    unit = summary.unit or current.unit
    return Served(
        model=name,
        number=row.number,
        version_id=row.id,
        calibration=calibration,
        property=summary.property,
        label=current.label or summary.property,
        unit=unit,
        decimals=summary.usual_decimals() if current.decimals is None else current.decimals,
        error=summary.expected_error,
        is_corrected=bool(summary.adjustment and summary.adjustment.kind != "transfer"),
        criteria=Criteria(in_unit(current.classes, unit), current.tolerance, ceiling(summary.property, unit)),
    )


def served_panel(store: Store, name: str, number: int | None) -> tuple[list[Served], list[Whole]]:
    """Unless a version of the panel is named, each model answers with its served version, which may be a correction."""
    with store.read() as db:
        version = panels.find_version(db, name, number)[1]
        numbers = (
            version.members if number else {model: versions.find(db, model).served_version for model in version.members}
        )
    return [served(store, *member) for member in numbers.items()], [Whole.model_validate(own) for own in version.wholes]
