"""Control soils: marking them, checking each run by them, and their charts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import func, select

from loamlight.arrays import Floats, rows_by
from loamlight.calibration.adjustment import repeatability
from loamlight.calibration.trust.verdicts import Measurements
from loamlight.errors import NotFoundError, listed
from loamlight.lab.datasets.matching import loosened
from loamlight.lab.predictions import kept_scans
from loamlight.lab.predictions.serving import Served
from loamlight.lab.webhooks import outbox
from loamlight.schemas.base import Page
from loamlight.schemas.controls import ControlChart, ControlPoint, ControlReading, ControlView, NewControl
from loamlight.spectra.scan import Scan
from loamlight.store.columns import now
from loamlight.store.database import Store, Transaction
from loamlight.store.queries import Window, each, paged
from loamlight.store.tables import Batch, Control, ControlCheck, Model, ModelVersion, PredictedScan, Prediction

BASELINE_RUNS = 20  # the first sound ones set the limits, so that a slow drift cannot carry them along
MOST_POINTS = 2000
BRIGHTNESS = "brightness"


@dataclass(frozen=True)
class Check:
    control: Control
    readings: list[ControlReading]

    @property
    def failure(self) -> str | None:
        failed = [own.name for own in self.readings if own.has_failed()]
        return (
            f"The control soil {self.control.sample_id} read outside its limits for {listed(failed)}."
            if failed
            else None
        )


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


_ANY = select(Control.id).limit(1)


def check(
    store: Store, versions: Sequence[Served], scans: Sequence[Scan], measured: Sequence[Measurements]
) -> list[Check]:
    """One check for each control soil among the scans."""
    if store.first(_ANY) is None:
        return []
    rows_of, checks = rows_by([loosened(scan.sample_id) for scan in scans]), []
    with store.read() as db:
        for control in db.scalars(select(Control)):
            if own := [scans[row] for row in rows_of.get(control.loose_id, ())]:
                values = [float(found.values[found.ids.index(own[0].sample_id)]) for found in measured]
                checks.append(Check(control, _readings(own, _baseline(db, control, own[0]), versions, values)))
    return checks


def record(db: Transaction, run_id: str, checks: Sequence[Check]) -> None:
    for own in checks:
        readings = [reading.model_dump() for reading in own.readings]
        db.add(ControlCheck(loose_id=own.control.loose_id, run_id=run_id, failed=bool(own.failure), readings=readings))
        if own.failure:
            db.audit("control.fail", f"control:{own.control.sample_id}", run_id=run_id)
            outbox.announce(db, "control.failed", {"id": own.control.sample_id, "run_id": run_id, "readings": readings})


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


def _baseline(db: Transaction, control: Control, like: Scan) -> list[Scan]:
    """The scans of its first sound runs on the same instrument and grid, each under its run's id."""
    failed = select(ControlCheck.run_id).filter_by(loose_id=control.loose_id, failed=True)
    own = [
        PredictedScan.loose_id == control.loose_id,
        PredictedScan.instrument.is_not_distinct_from(like.instrument),
        PredictedScan.grid == kept_scans.grid_name(like.wavelengths),
        PredictedScan.run_id.not_in(failed),
    ]
    if control.limits_since:
        own.append(PredictedScan.created_at >= control.limits_since)
    runs = select(PredictedScan.run_id).where(*own).group_by(PredictedScan.run_id).order_by(func.min(PredictedScan.id))
    rows = db.scalars(select(PredictedScan).where(*own, PredictedScan.run_id.in_(runs.limit(BASELINE_RUNS)))).all()
    # One scan that was sent to several models in turn is still one reading.
    rows = list({row.sha256: row for row in rows}.values())
    return [replace(scan, sample_id=row.run_id) for scan, row in zip(kept_scans.as_read(db, rows), rows, strict=True)]


def _readings(
    scans: Sequence[Scan], baseline: Sequence[Scan], versions: Sequence[Served], values: Sequence[float]
) -> list[ControlReading]:
    """Each version estimates the baseline's scans afresh, so a promotion does not start the chart again."""

    def reading(name: str, unit: str | None, value: float, earlier: Floats, least_scatter: float) -> ControlReading:
        lower, upper = repeatability.limits(earlier, least_scatter, len(versions) + 1) or (None, None)
        return ControlReading(
            name=name, unit=unit, value=value if np.isfinite(value) else None, lower=lower, upper=upper
        )

    runs = rows_by([scan.sample_id for scan in baseline]).values()
    levels, level = (
        np.array([repeatability.brightness([baseline[row] for row in rows]) for rows in runs]),
        repeatability.brightness(scans),
    )
    readings = [reading(BRIGHTNESS, None, level, levels, repeatability.LEAST_BRIGHTNESS_SCATTER * level)]
    for version, value in zip(versions, values, strict=True):
        earlier = version.calibration.measure(baseline).values if baseline else np.empty(0)
        readings.append(
            reading(version.model, version.unit, value, earlier, repeatability.LEAST_ESTIMATE_SCATTER * version.error)
        )
    return readings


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
