"""Marking control soils, and their charts."""

import re
from collections.abc import Container, Sequence

from sqlalchemy import select

from loamlight.arrays import rows_by
from loamlight.calibration.adjustment import repeatability
from loamlight.errors import NotFoundError, listed
from loamlight.lab.datasets.matching import likeness, loosened
from loamlight.lab.predictions import kept_scans
from loamlight.readers.names import stem
from loamlight.schemas.base import Page
from loamlight.schemas.controls import ControlChart, ControlPoint, ControlReading, ControlView, NewControl
from loamlight.store.columns import now
from loamlight.store.database import Transaction
from loamlight.store.queries import Window, each, paged
from loamlight.store.tables import Batch, Control, ControlCheck, Model, ModelVersion, PredictedScan, Prediction


def mark(db: Transaction, wanted: NewControl) -> ControlView:
    db.lock("controls")
    loose = loosened(wanted.sample_id)
    control = db.scalar(select(Control).where(Control.loose_id == loose)) or Control(
        sample_id=wanted.sample_id, loose_id=loose
    )
    if wanted.restart:
        control.limits_since = now()
    db.add(control)
    db.flush()
    db.audit("control.restart" if wanted.restart else "control.mark", f"control:{control.sample_id}")
    return ControlView.model_validate(control)


def find(db: Transaction, sample_id: str) -> Control:
    if control := db.scalar(select(Control).where(Control.loose_id == loosened(sample_id))):
        return control
    names = db.scalars(select(Control.sample_id).order_by(Control.sample_id))
    raise NotFoundError(f"{sample_id!r} is not a control soil; mark it as one, or use one of these: {listed(names)}.")


def unmark(db: Transaction, sample_id: str) -> None:
    """Its results and checks stay."""
    db.lock("controls")
    db.delete(control := find(db, sample_id))
    db.audit("control.unmark", f"control:{control.sample_id}")


def page(db: Transaction, window: Window) -> Page[ControlView]:
    return paged(db, select(Control).order_by(Control.sample_id), window, each(ControlView.model_validate))


MOST_POINTS = 2000


def chart(db: Transaction, sample_id: str) -> ControlChart:
    """Runs from before it was marked show too, without limits."""
    control = find(db, sample_id)
    own = select(PredictedScan).where(PredictedScan.loose_id == control.loose_id)
    rows = db.scalars(own.order_by(PredictedScan.id.desc()).limit(MOST_POINTS)).all()[::-1]
    checks = {check.run_id: check for check in db.scalars(select(ControlCheck).filter_by(loose_id=control.loose_id))}
    points = []
    for run_id, places in rows_by([row.run_id for row in rows]).items():
        first, done = rows[places[0]], checks.get(run_id)
        readings = done.readings if done else _unchecked(db, [rows[place] for place in places])
        failed = bool(done and done.failed)
        points.append(
            ControlPoint(
                run_id=run_id,
                created_at=first.created_at,
                instrument=first.instrument,
                failed=failed,
                readings=readings,
            )
        )
    return ControlChart(**dict(ControlView.model_validate(control)), points=points)


def _unchecked(db: Transaction, rows: Sequence[PredictedScan]) -> list[ControlReading]:
    query = (
        select(Model.name, Batch.unit, Prediction.value)
        .select_from(Prediction)
        .join(Batch)
        .join(ModelVersion)
        .join(Model)
    )
    results = db.execute(query.where(Batch.run_id == rows[0].run_id, Prediction.sample_id == rows[0].sample_id))
    level = ControlReading(name=BRIGHTNESS, value=repeatability.brightness(kept_scans.as_read(db, rows)))
    return [level, *map(ControlReading.model_validate, results)]


BRIGHTNESS = "brightness"


def control_of(sample_id: str, loose_ids: Container[str]) -> str | None:
    """`qc1.asd` and `QC1_00001`, as an ASD numbers its files, are both the control `QC1`."""
    unnumbered = re.sub(r"(?<=.)\d{5}$", "", stem(sample_id))
    return next(
        (own for own in (loosened(sample_id), likeness(sample_id), loosened(unnumbered)) if own in loose_ids), None
    )
