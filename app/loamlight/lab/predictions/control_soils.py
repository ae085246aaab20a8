"""Marking control soils, and their charts."""

import re
from collections.abc import Container, Sequence

from sqlalchemy import select

from loamlight.arrays import rows_by
from loamlight.calibration.adjustment import repeatability
from loamlight.errors import NotFoundError, listed
from loamlight.lab.datasets.matching import likeness, loosened
from loamlight.lab.predictions import instruments, kept_scans
from loamlight.lab.predictions.instruments import Instrument
from loamlight.readers.names import stem
from loamlight.schemas.base import Page
from loamlight.schemas.controls import BRIGHTNESS, ControlChart, ControlPoint, ControlReading, ControlView, NewControl
from loamlight.spectra.scan import Scan
from loamlight.store.columns import now
from loamlight.store.database import Transaction
from loamlight.store.queries import Window, each, paged, rows_among
from loamlight.store.tables import Batch, Control, ControlCheck, Grid, Model, ModelVersion, PredictedScan, Prediction

MOST_POINTS = 2000
# Stricter than the rule for replicates, by which a control `A` would take the sample `A01`.
_SCAN_NUMBER = re.compile(r"(?<=.)(\d{5}|[-_. ]\d{1,4}|(rep|scan)[-_ ]?\d+|\(\d+\))$", re.IGNORECASE)


def control_of(sample_id: str, loose_ids: Container[str]) -> str | None:
    """The loose id of the control soil that an id names: `qc1.asd`, `QC1_2` and `QC100001` all name `QC1`."""
    if not loose_ids:
        return None
    unnumbered = _SCAN_NUMBER.sub("", stem(sample_id)).rstrip("-_. ")
    twice_unnumbered = _SCAN_NUMBER.sub("", unnumbered)
    spellings = (loosened(sample_id), likeness(sample_id), loosened(unnumbered), loosened(twice_unnumbered))
    return next((spelling for spelling in spellings if spelling in loose_ids), None)


def marked(db: Transaction) -> set[str]:
    """The control soils' loose ids."""
    return set(db.scalars(select(Control.loose_id)))


def mark(db: Transaction, wanted: NewControl) -> ControlView:
    db.lock("controls")
    loose = loosened(wanted.sample_id)
    if (control := db.scalar(select(Control).where(Control.loose_id == loose))) is None:
        db.add(control := Control(sample_id=wanted.sample_id, loose_id=loose))
        _add_earlier_runs(db, control)
    if wanted.restart:
        control.limits_since = now()
    db.flush()
    db.audit("control.restart" if wanted.restart else "control.mark", f"control:{control.sample_id}")
    return _view(db, control)


def _add_earlier_runs(db: Transaction, control: Control) -> None:
    """Record the runs from before a soil was marked. They checked nothing, but can set its limits."""
    columns = (column for column in PredictedScan.__table__.columns if column.key != "reflectance")
    kept = db.execute(select(*columns).filter_by(loose_id=control.loose_id).order_by(PredictedScan.id)).all()
    unchecked = {row.sha256: row for row in reversed(kept)}
    for check in db.scalars(select(ControlCheck).filter_by(loose_id=control.loose_id)).all():
        still_kept = [unchecked.pop(sha256) for sha256 in check.scans if sha256 in unchecked]
        check.is_sound &= bool(still_kept)
    scans = sorted(unchecked.values(), key=lambda row: row.id)
    rejections = select(Batch.run_id).join(Prediction).where(Prediction.status == "rejected")
    sample_ids = {row.sample_id for row in scans}
    rejected = {run_id for (run_id,) in rows_among(db, rejections, Prediction.sample_id, sample_ids)}
    newest = {check.instrument: check.position for check in instruments.latest_checks(db, control)}
    for run_id, places in rows_by([row.run_id for row in scans]).items():
        first, is_sound = scans[places[0]], run_id not in rejected
        name, bands = Instrument.of(first.instrument, db.get_one(Grid, first.grid).wavelengths)
        position = first.taken_at or newest.get(name, instruments.BEFORE_ANY_SCAN)
        newest[name] = max(position, newest.get(name, position))
        check = ControlCheck(instrument=name, bands=bands, position=position, state="not_checked", is_sound=is_sound)
        check.scans = [scans[place].sha256 for place in places]
        for column in ("created_at", "loose_id", "sample_id", "run_id", "taken_at"):
            setattr(check, column, getattr(first, column))
        db.add(check)


def find(db: Transaction, sample_id: str) -> Control:
    if control := db.scalar(select(Control).where(Control.loose_id == loosened(sample_id))):
        return control
    names = db.scalars(select(Control.sample_id).order_by(Control.sample_id))
    raise NotFoundError(f"{sample_id!r} is not a control soil; mark it as one, or use one of these: {listed(names)}.")


def unmark(db: Transaction, sample_id: str) -> None:
    """Make an id an ordinary sample again. Its results and checks stay."""
    db.lock("controls")
    db.delete(control := find(db, sample_id))
    db.audit("control.unmark", f"control:{control.sample_id}")


def page(db: Transaction, window: Window) -> Page[ControlView]:
    return paged(db, select(Control).order_by(Control.sample_id), window, each(lambda control: _view(db, control)))


def chart(db: Transaction, sample_id: str) -> ControlChart:
    """Chart a soil's latest checks. Runs from before the soil was marked show too, without limits."""
    control = find(db, sample_id)
    query = select(ControlCheck).filter_by(loose_id=control.loose_id).order_by(ControlCheck.id.desc())
    checks = db.scalars(query.limit(MOST_POINTS)).all()
    return ControlChart(**dict(_view(db, control)), points=[_point(db, check) for check in reversed(checks)])


def scans_of(db: Transaction, checks: Sequence[ControlCheck]) -> list[list[Scan]]:
    """Each check's scans, as far as they are still kept."""
    by_hash = kept_scans.by_hash(db, (sha256 for check in checks for sha256 in check.scans))
    return [[by_hash[sha256] for sha256 in check.scans if sha256 in by_hash] for check in checks]


def _view(db: Transaction, control: Control) -> ControlView:
    latest = [_point(db, check) for check in instruments.latest_checks(db, control)]
    return ControlView.of(control, instruments=latest[::-1])


def _point(db: Transaction, check: ControlCheck) -> ControlPoint:
    return ControlPoint.of(
        check,
        run_id=None if check.order else check.run_id,
        instrument=None if check.instrument == check.bands else check.instrument,
        failed=check.state == "failed",
        readings=check.readings or _readings_without_limits(db, check),
    )


def _readings_without_limits(db: Transaction, check: ControlCheck) -> list[ControlReading]:
    query = select(Model.name, Batch.unit, Prediction.value).select_from(Prediction).join(Batch).join(ModelVersion)
    results = db.execute(query.join(Model).where(Batch.run_id == check.run_id, Prediction.sample_id == check.sample_id))
    (scans,) = scans_of(db, [check])
    levels = [ControlReading(name=BRIGHTNESS, value=repeatability.brightness(scans))] if scans else []
    return [*levels, *map(ControlReading.model_validate, results)]
