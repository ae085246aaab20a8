"""Models: named series of versions, of which one is served."""

from typing import Any, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import object_session, undefer

from loamlight.calibration import Calibration, file
from loamlight.calibration.trust.criteria import confusion
from loamlight.errors import InputError, Message, NotFoundError, validated
from loamlight.lab.models.loading import as_stored, current, loaded
from loamlight.schemas.assessment import Confusion
from loamlight.schemas.classes import Classes, in_unit
from loamlight.schemas.models import ModelView, VersionDetail, VersionView
from loamlight.schemas.units import same_unit
from loamlight.schemas.version_records import Record, Summary
from loamlight.store.database import Transaction
from loamlight.store.queries import by_name
from loamlight.store.tables import Model, ModelVersion, Property

S = TypeVar("S", bound=Summary)


def find(db: Transaction, name: str) -> Model:
    return by_name(db, Model, name, "model", "train it")


def find_version(db: Transaction, name: str, number: int | None = None) -> tuple[Model, ModelVersion]:
    """Find a model and one of its versions, by default the one that is served."""
    model = find(db, name)
    query = select(ModelVersion).where(ModelVersion.model_id == model.id)
    if version := db.scalar(query.where(ModelVersion.number == (number or model.served_version))):
        return model, version
    raise NotFoundError(f"The model {name!r} has no version {number}; its latest is {_latest(db, model)}.")


def describe(db: Transaction, model: Model) -> ModelView:
    versions = _views(db, model.name)
    served = next(version for version in versions if version.served)
    return ModelView(
        name=model.name,
        property=served.property,
        label=served.label or served.property,
        unit=served.unit,
        served_version=served.version,
        versions=versions,
    )


def detail(db: Transaction, name: str, number: int | None = None) -> VersionDetail:
    version, record = with_record(db, name, number)
    confusion = confusion_of(record, as_described(record, _property_of(version)).classes)
    return VersionDetail(**dict(record), **_identity(find(db, name), version), confusion=confusion)


def as_described(summary: S, owner: Any) -> S:
    """Apply the property's present settings, since a unit, classes or a tolerance can be set after training.

    `owner` is the property's row, or None if that is gone. One that has changed its unit no longer describes the model.
    """
    if owner is None or not same_unit(owner.unit, summary.unit):
        return summary
    unit = summary.unit or owner.unit
    changes = {"label": owner.label, "decimals": owner.decimals, "tolerance": owner.tolerance}
    return summary.model_copy(update={"unit": unit, "classes": in_unit(owner.classes, unit), **changes})


def _property_of(version: ModelVersion) -> Property | None:
    db = object_session(version)
    return db.get(Property, version.property_id) if db and version.property_id else None


def with_record(db: Transaction, name: str, number: int | None) -> tuple[ModelVersion, Record]:
    """Find a version and its record, with its unit even if that was stated only after training."""
    version = find_version(db, name, number)[1]
    return version, _with_unit(Record.model_validate(current(version.record)), version)


def _with_unit(recorded: S, version: ModelVersion) -> S:
    return recorded.model_copy(update={"unit": as_described(recorded, _property_of(version)).unit})


def keep_stated_units(db: Transaction, which: ColumnElement[bool]) -> None:
    """Record for good the unit that was stated after these versions were trained. Until then it is their property's."""
    for version, unit in db.execute(select(ModelVersion, Property.unit).join(Property).join(Model).where(which)).all():
        if unit and not version.summary["unit"]:
            version.summary, version.record = version.summary | {"unit": unit}, version.record | {"unit": unit}
    db.flush()


def confusion_of(record: Record, classes: Classes | None) -> Confusion | None:
    samples = [sample for sample in record.samples if sample.set == "calibration"]
    return confusion(classes, samples) if classes and samples else None


def latest_summary(db: Transaction, name: str) -> Summary | None:
    return next(reversed(_views(db, name)), None)


def check_fits(db: Transaction, name: str, measured: str, unit: str | None) -> None:
    """Refuse a version of another property or unit, since a LIMS reads the same one whichever is served."""
    for version in _views(db, name):
        if version.property != measured or not same_unit(version.unit, unit):
            problem = (
                f"The model {name!r} estimates {version.property} ({version.unit or 'no unit'}), not {measured}"
                f" ({unit or 'no unit'}); choose another model name."
            )
            raise InputError(Message(problem, field="model"))


def save(
    db: Transaction, name: str, calibration: Calibration, record: Record, property_id: int | None, action: str
) -> VersionView:
    return _publish(db, name, file.to_bytes(calibration, as_stored(record, Record)), record, property_id, action)


def export_file(db: Transaction, name: str, number: int) -> bytes:
    """A version's own file or, if its unit was stated after training, a copy that has the unit too."""
    version, record = with_record(db, name, number)
    content = db.models.read(version.sha256)
    if record.unit is None:
        return content
    calibration, filed = loaded(db.models, version.sha256)
    return content if filed.unit else file.to_bytes(calibration, as_stored(record, Record))


def import_file(db: Transaction, name: str, content: bytes) -> VersionView:
    """Add a version from a file that a service exported."""
    try:
        stored = current(file.from_bytes(content)[1])
    except (LookupError, TypeError, AttributeError):
        raise InputError(
            "The model file has no record of its property, unit and validation, as when it was saved in a notebook."
            " Upload its scans and reference values and train here, or import a file that a service exported."
        ) from None
    record = validated(TypeAdapter(Record), stored, "the model file's record")
    if record.metrics.cross_validation is None and not record.unconfirmed_error():
        raise InputError("The model file has no cross-validated metrics; export it from a Loamlight service.")
    return _publish(db, name, content, record, None, "model.import")


def promote(db: Transaction, name: str, number: int) -> ModelView:
    db.lock(f"model {name}")
    model, version = find_version(db, name, number)
    db.models.read(version.sha256)  # a damaged file must not replace a working one,
    loaded(db.models, version.sha256)  # nor one that this release cannot open
    db.audit("model.promote", f"model:{name}", before=model.served_version, after=number)
    model.served_version = number
    return describe(db, model)


def _publish(
    db: Transaction, name: str, content: bytes, record: Record, property_id: int | None, action: str
) -> VersionView:
    """Store a file as the model's next version. It is whole on disk before the row that names it is committed."""
    db.lock(f"model {name}")
    check_fits(db, name, record.property, record.unit)
    if record.unit:  # the earlier versions must go on sharing it
        keep_stated_units(db, Model.name == name)
    sha256 = db.models.write(content)
    model = db.scalar(select(Model).where(Model.name == name)) or Model(name=name, served_version=1)
    db.add(model)
    db.flush()
    version = ModelVersion(
        model_id=model.id,
        number=_latest(db, model) + 1,
        sha256=sha256,
        property_id=property_id,
        created_by=db.actor,
        summary=as_stored(record, Summary),
        record=as_stored(record, Record),
    )
    db.add(version)
    db.flush()
    detail: dict[str, Any] = {"version": version.number, "sha256": sha256, "dataset": record.dataset}
    if record.borrowed:
        named = {"dataset", "property", "digest", "share"}
        detail["borrowed"] = [archive.model_dump(include=named) for archive in record.borrowed.archives]
    db.audit(action, f"model:{name}", **detail)
    return view(model, version)


def _latest(db: Transaction, model: Model) -> int:
    return db.scalar(select(func.max(ModelVersion.number)).where(ModelVersion.model_id == model.id)) or 0


def _identity(model: Model, version: ModelVersion) -> dict[str, Any]:
    stamps = {"sha256": version.sha256, "created_at": version.created_at, "created_by": version.created_by}
    return {"model": model.name, "version": version.number, "served": version.number == model.served_version, **stamps}


def view(model: Model, version: ModelVersion) -> VersionView:
    """Show a version as it was recorded, with its unit even if that was stated only after training."""
    return _with_unit(VersionView(**current(version.summary), **_identity(model, version)), version)


def _views(db: Transaction, name: str) -> list[VersionView]:
    """List a model's versions, oldest first. An unknown model has none."""
    query = select(Model, ModelVersion).join(ModelVersion).where(Model.name == name).order_by(ModelVersion.number)
    return [view(*row) for row in db.execute(query.options(undefer(ModelVersion.summary)))]
