"""Models: named series of versions, of which one is served."""

from datetime import datetime
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import func, select
from sqlalchemy.orm import undefer

from loamlight.calibration import Calibration, file
from loamlight.errors import InputError, NotFoundError, listed, validated
from loamlight.readers import agree
from loamlight.store.database import Work
from loamlight.store.queries import Page, View, Window, each, paged
from loamlight.store.records import Record, Summary
from loamlight.store.tables import Model, ModelVersion


class Identity(View):
    model: str
    version: int
    served: bool
    sha256: str
    created_at: datetime
    created_by: str


class VersionView(Summary, Identity):
    pass


class VersionDetail(Record, Identity):
    pass


class ModelView(View):
    name: str
    property: str
    unit: str | None
    served_version: int
    versions: list[VersionView]


def find(work: Work, name: str) -> Model:
    if model := work.scalar(select(Model).where(Model.name == name)):
        return model
    names = work.scalars(select(Model.name).order_by(Model.name))
    raise NotFoundError(f"There is no model {name!r}; train it, or use one of these: {listed(names)}.")


def find_version(work: Work, name: str, number: int | None = None) -> tuple[Model, ModelVersion]:
    """By default the version that is served."""
    model = find(work, name)
    own = select(ModelVersion).where(ModelVersion.model_id == model.id)
    if version := work.scalar(own.where(ModelVersion.number == (number or model.served_version))):
        return model, version
    raise NotFoundError(f"The model {name!r} has no version {number}; its latest is {_latest(work, model)}.")


def page(work: Work, window: Window) -> Page[ModelView]:
    return paged(work, select(Model).order_by(Model.name), window, each(lambda model: describe(work, model)))


def describe(work: Work, model: Model) -> ModelView:
    query = select(ModelVersion).where(ModelVersion.model_id == model.id).options(undefer(ModelVersion.summary))
    versions = [_view(model, version) for version in work.scalars(query.order_by(ModelVersion.number))]
    served = next(version for version in versions if version.served)
    return ModelView(
        name=model.name, property=served.property, unit=served.unit, served_version=served.version, versions=versions
    )


def detail(work: Work, name: str, number: int | None = None) -> VersionDetail:
    model, version = find_version(work, name, number)
    return VersionDetail(**version.record, **_identity(model, version))


def check_fits(work: Work, name: str, measured: str, unit: str | None) -> None:
    """A LIMS reads one property in one unit from a model, whichever version is served."""
    for summary in work.scalars(select(ModelVersion.summary).join(Model).where(Model.name == name)):
        if summary["property"] != measured or not agree(summary["unit"], unit):
            raise InputError(
                f"The model {name!r} estimates {summary['property']} ({summary['unit'] or 'no unit'}), not {measured}"
                f" ({unit or 'no unit'}); choose another model name."
            )


def save(
    work: Work, name: str, calibration: Calibration, record: Record, property_id: int | None, action: str
) -> VersionView:
    return _publish(work, name, file.to_bytes(calibration, record.model_dump(mode="json")), record, property_id, action)


def import_file(work: Work, name: str, content: bytes) -> VersionView:
    record = validated(TypeAdapter(Record), file.from_bytes(content)[1], "the model file's record")
    if record.metrics.cross_validation is None:
        raise InputError("The model file has no cross-validated metrics; export it from a Loamlight service.")
    return _publish(work, name, content, record, None, "model.import")


def promote(work: Work, name: str, number: int) -> ModelView:
    work.lock(f"model {name}")
    model, version = find_version(work, name, number)
    work.models.read(version.sha256)  # a damaged file must not replace a working one
    work.audit("model.promote", f"model:{name}", before=model.served_version, after=number)
    model.served_version = number
    return describe(work, model)


def _publish(
    work: Work, name: str, content: bytes, record: Record, property_id: int | None, action: str
) -> VersionView:
    """The file is whole on disk before the row that names it is committed."""
    work.lock(f"model {name}")
    check_fits(work, name, record.property, record.unit)
    sha256 = work.models.write(content)
    model = work.scalar(select(Model).where(Model.name == name)) or Model(name=name, served_version=1)
    work.add(model)
    work.flush()
    version = ModelVersion(
        model_id=model.id,
        number=_latest(work, model) + 1,
        sha256=sha256,
        property_id=property_id,
        created_by=work.actor,
        summary=record.model_dump(mode="json", include=set(Summary.model_fields)),
        record=record.model_dump(mode="json"),
    )
    work.add(version)
    work.flush()
    work.audit(action, f"model:{name}", version=version.number, sha256=sha256, dataset=record.dataset)
    return _view(model, version)


def _latest(work: Work, model: Model) -> int:
    return work.scalar(select(func.max(ModelVersion.number)).where(ModelVersion.model_id == model.id)) or 0


def _identity(model: Model, version: ModelVersion) -> dict[str, Any]:
    stamps = {"sha256": version.sha256, "created_at": version.created_at, "created_by": version.created_by}
    return {"model": model.name, "version": version.number, "served": version.number == model.served_version, **stamps}


def _view(model: Model, version: ModelVersion) -> VersionView:
    return VersionView(**version.summary, **_identity(model, version))
