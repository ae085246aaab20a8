"""Checking a run by its control soils."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import compress

import numpy as np
from sqlalchemy import exists, func, select

from loamlight.arrays import Floats, rows_by
from loamlight.calibration.adjustment import repeatability
from loamlight.calibration.trust.verdicts import Measurements
from loamlight.errors import listed
from loamlight.lab.predictions import kept_scans
from loamlight.lab.predictions.control_soils import BRIGHTNESS, control_of
from loamlight.lab.predictions.serving import Served
from loamlight.lab.webhooks import outbox
from loamlight.schemas.controls import ControlReading
from loamlight.spectra import grid
from loamlight.spectra.scan import Scan
from loamlight.store.columns import now
from loamlight.store.database import Store, Transaction
from loamlight.store.tables import Batch, Control, ControlCheck, PredictedScan, Prediction

BASELINE_RUNS = 20  # the first sound ones set the limits, so that a slow drift cannot carry them along
FAILURE_STANDS = timedelta(hours=24)


@dataclass(frozen=True)
class Check:
    control: Control
    sample_ids: set[str]  # under which it was sent
    readings: list[ControlReading]

    @property
    def failure(self) -> str | None:
        failed = [own.name for own in self.readings if own.has_failed()]
        return (
            f"The control soil {self.control.sample_id} read outside its limits for {listed(failed)}."
            if failed
            else None
        )


_ANY = select(Control.id).limit(1)


@dataclass(frozen=True)
class Outcome:
    checks: list[Check]
    notes: list[str]
    has_failed: bool


def check(store: Store, versions: Sequence[Served], scans: Sequence[Scan], measured: Sequence[Measurements]) -> Outcome:
    """By each control soil among the scans. One that is not among them still counts if it has just failed."""
    if store.first(_ANY) is None:
        return Outcome([], [], has_failed=False)
    checks, standing = [], []
    with store.read() as db:
        controls = {control.loose_id: control for control in db.scalars(select(Control))}
        rows_of = rows_by([control_of(scan.sample_id, controls) or "" for scan in scans])
        for control in controls.values():
            if own := [scans[row] for row in rows_of.get(control.loose_id, ())]:
                ids, baseline = {scan.sample_id for scan in own}, _baseline(db, control, own[0], versions)
                values = [float(found.values[[name in ids for name in found.ids]].mean()) for found in measured]
                checks.append(Check(control, ids, _readings(own, baseline, versions, values)))
            elif any(_failed_lately(db, control, name) for name in {scan.instrument for scan in scans}):
                standing.append(
                    f"The control soil {control.sample_id} failed, and has not passed since. Scan it again."
                )
    failures = [*filter(None, (own.failure for own in checks)), *standing]
    unjudged = [
        f"The control soil {own.control.sample_id} has too few sound runs on this instrument to have limits yet."
        for own in checks
        if own.readings[0].lower is None
    ]
    return Outcome(checks, [*failures, *unjudged], bool(failures))


def _failed_lately(db: Transaction, control: Control, instrument: str | None) -> bool:
    """A watched folder sends each file as a run of its own."""
    since = max(now() - FAILURE_STANDS, control.limits_since or control.created_at)
    latest = select(PredictedScan.run_id).where(
        PredictedScan.loose_id == control.loose_id, PredictedScan.created_at >= since
    )
    run_id = db.scalar(
        latest.where(PredictedScan.instrument.is_not_distinct_from(instrument))
        .order_by(PredictedScan.id.desc())
        .limit(1)
    )
    return bool(db.scalar(select(ControlCheck.failed).filter_by(loose_id=control.loose_id, run_id=run_id)))


def record(db: Transaction, run_id: str, checks: Sequence[Check]) -> None:
    for own in checks:
        readings = [reading.model_dump() for reading in own.readings]
        db.add(ControlCheck(loose_id=own.control.loose_id, run_id=run_id, failed=bool(own.failure), readings=readings))
        if own.failure:
            db.audit("control.fail", f"control:{own.control.sample_id}", run_id=run_id)
            outbox.announce(db, "control.failed", {"id": own.control.sample_id, "run_id": run_id, "readings": readings})


def _baseline(db: Transaction, control: Control, like: Scan, versions: Sequence[Served]) -> list[Scan]:
    """The scans of its first sound runs on the same instrument, each under its run's id."""
    failed = select(ControlCheck.run_id).filter_by(loose_id=control.loose_id, failed=True)
    own = [
        PredictedScan.loose_id == control.loose_id,
        PredictedScan.instrument.is_not_distinct_from(like.instrument),
        PredictedScan.run_id.not_in(failed),
        ~exists().where(
            Batch.run_id == PredictedScan.run_id,
            Prediction.batch_id == Batch.id,
            Prediction.sample_id == PredictedScan.sample_id,
            Prediction.status == "rejected",
        ),
    ]
    if control.limits_since:
        own.append(PredictedScan.created_at >= control.limits_since)
    runs = select(PredictedScan.run_id).where(*own).group_by(PredictedScan.run_id).order_by(func.min(PredictedScan.id))
    rows = db.scalars(select(PredictedScan).where(*own, PredictedScan.run_id.in_(runs.limit(BASELINE_RUNS)))).all()
    # One scan that was sent to several models in turn is still one reading.
    rows = list({row.sha256: row for row in rows}.values())
    scans = [replace(scan, sample_id=row.run_id) for scan, row in zip(kept_scans.as_read(db, rows), rows, strict=True)]
    needed = [version.calibration.wavelengths for version in versions]
    scans = [
        scan for scan in scans if not any(np.isnan(grid.nearest_covered(scan.wavelengths, own)).any() for own in needed)
    ]
    return list(compress(scans, repeatability.ordinary(np.array([repeatability.brightness([scan]) for scan in scans]))))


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
