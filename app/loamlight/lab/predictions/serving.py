"""The versions that answer a request, ready to predict."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, func, select

from loamlight.calibration.judging import Assay
from loamlight.calibration.trust.criteria import Criteria
from loamlight.lab.models import panels, versions
from loamlight.lab.models.loading import loaded
from loamlight.schemas.panels import Composition
from loamlight.spectra import Spectra
from loamlight.store.database import Store
from loamlight.store.tables import Model, ModelVersion, Property


@dataclass(frozen=True)
class Served(Assay):
    """A version ready to predict. Its criteria and rounding follow its property as it is now."""

    model: str
    number: int
    version_id: int
    sha256: str  # of its file
    label: str
    unit: str | None
    decimals: int
    printed_decimals: int  # for people. Unless the lab has set them, they give two digits of the error, not three.
    error: float
    grouped_by: str | None  # the column by which it was validated

    def heading(self) -> dict[str, Any]:
        """The fields that say what each of its results is of."""
        described = {"property": self.property, "label": self.label, "unit": self.unit, "decimals": self.decimals}
        return {"model": self.model, "version": self.number, "model_sha256": self.sha256, **described}

    @property
    def known_spectra(self) -> Spectra:
        """Some of the spectra that it was trained on, which show whether new values are reflectance."""
        return Spectra(self.calibration.wavelengths, self.calibration.probes, ids=(), splices=())


_VERSION = (
    select(ModelVersion.id, ModelVersion.number, ModelVersion.sha256, ModelVersion.property_id, ModelVersion.summary)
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
    if summary.unit is None and row.summary["unit"]:  # stated after the file was written
        summary = summary.model_copy(update={"unit": row.summary["unit"]})
    summary = versions.as_described(summary, row if row.property_id else None)
    return Served(
        model=name,
        number=row.number,
        version_id=row.id,
        sha256=row.sha256,
        calibration=calibration,
        property=summary.property,
        label=summary.label or summary.property,
        unit=summary.unit,
        decimals=summary.usual_decimals() if summary.decimals is None else summary.decimals,
        printed_decimals=summary.usual_decimals(digits=2) if summary.decimals is None else summary.decimals,
        error=summary.expected_error,
        grouped_by=summary.grouping.by if summary.grouping else None,
        is_corrected=bool(summary.corrections()),
        criteria=Criteria.of(summary.property, summary.unit, summary.classes, summary.tolerance),
    )


def served_panel(store: Store, name: str, number: int | None) -> tuple[list[Served], list[Composition]]:
    """Load a panel's models and compositions.

    Unless a version of the panel is named, each model answers with its served version, which may be a correction.
    """
    with store.read() as db:
        version = panels.find_version(db, name, number)[1]
        if number:
            numbers = panels.members_to_serve(db, version)
        else:
            numbers = {model: versions.find(db, model).served_version for model in version.members}
    return [served(store, *member) for member in numbers.items()], list(map(Composition.model_validate, version.wholes))
