"""Making and recording predictions."""

from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from sqlalchemy import bindparam, func, select

from loamlight.calibration import Calibration
from loamlight.calibration.trust.criteria import Criteria
from loamlight.lab.datasets import scans
from loamlight.lab.models import versions
from loamlight.lab.models.loading import loaded
from loamlight.lab.webhooks import outbox
from loamlight.readers import Reading, agree
from loamlight.schemas.classes import in_unit
from loamlight.schemas.predictions import BatchView, PredictionView
from loamlight.store.columns import now
from loamlight.store.database import Store, Transaction
from loamlight.store.tables import Batch, Model, ModelVersion, Prediction, Property


@dataclass(frozen=True)
class Served:
    """A version ready to predict. Its criteria and rounding follow its property as it is now."""

    model: str
    number: int
    version_id: int
    calibration: Calibration
    property: str
    unit: str | None
    decimals: int
    criteria: Criteria


_VERSION = (
    select(ModelVersion.id, ModelVersion.number, ModelVersion.sha256, ModelVersion.property_id)
    .add_columns(Property.unit, Property.decimals, Property.classes, Property.tolerance)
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
        unit=unit,
        decimals=summary.usual_decimals() if current.decimals is None else current.decimals,
        criteria=Criteria(in_unit(current.classes, unit), current.tolerance),
    )


def predict(served_versions: list[Served], reading: Reading, level: float, actor: str) -> list[BatchView]:
    """One batch a version. Nothing is recorded yet."""
    hashes: dict[str, list[str]] = {}
    for scan, digest in zip(reading.scans, scans.hashes(reading.scans), strict=True):
        hashes.setdefault(scan.sample_id, []).append(digest)
    run_id, moment, batches = str(uuid4()), now(), []
    for version in served_versions:
        found = version.calibration.predict_scans(
            reading.scans, level, metadata=reading.metadata, criteria=version.criteria
        )
        predictions = [
            PredictionView(
                **vars(estimate),
                scans=hashes[estimate.sample_id],
            )
            for estimate in found.estimates
        ]
        batches.append(
            BatchView(
                id=str(uuid4()),
                run_id=run_id,
                model=version.model,
                version=version.number,
                property=version.property,
                unit=version.unit,
                decimals=version.decimals,
                level=level,
                created_at=moment,
                created_by=actor,
                predictions=predictions,
                sources=reading.sources,
                notes=[*reading.notes, *found.notes],
            )
        )
    return batches


def record(db: Transaction, version: Served, batch: BatchView) -> BatchView:
    heading = batch.model_dump(by_alias=False, exclude={"predictions", "model", "version"})
    db.insert(Batch, [{**heading, "version_id": version.version_id}])
    db.insert(Prediction, [{**vars(item), "batch_id": batch.id} for item in batch.predictions])
    summary = {"id": batch.id, "version": batch.version, "samples": len(batch.predictions)}
    db.audit("model.predict", f"model:{batch.model}", **summary)
    outbox.announce(db, "prediction.recorded", {**summary, "run_id": batch.run_id, "model": batch.model})
    return batch
