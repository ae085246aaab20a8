"""Checking an instrument by the control soils among some scans."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import compress, groupby
from uuid import uuid4

import numpy as np
from sqlalchemy import select

from loamlight.arrays import Floats, Mask
from loamlight.calibration.adjustment import repeatability
from loamlight.errors import Message, NotFoundError, listed
from loamlight.lab.datasets.scans import hashes
from loamlight.lab.predictions import instruments, kept_scans, serving
from loamlight.lab.predictions.control_soils import control_of, scans_of
from loamlight.lab.predictions.instruments import Instrument, InstrumentState, Scanning, credible
from loamlight.lab.predictions.serving import Served
from loamlight.lab.webhooks import outbox
from loamlight.readers import limits
from loamlight.schemas.controls import BRIGHTNESS, ControlReading
from loamlight.spectra import grid
from loamlight.spectra.scan import Scan
from loamlight.store.columns import now
from loamlight.store.database import Store, Transaction
from loamlight.store.queries import rows_among
from loamlight.store.tables import Control, ControlCheck, PredictedScan

BASELINE_CHECKS = 20  # the first sound ones set the limits, so that a slow drift cannot carry them along
REPLICATES_WITHIN = timedelta(minutes=5)  # after a longer pause, a control soil's next scan is a new check
MOST_CHECKED = 50  # pairs of a control soil and an instrument in one request; every later run looks at each

_ANY = select(Control.id).limit(1)


@dataclass(frozen=True)
class Check:
    """One control soil's replicates on one instrument. The row has an id only if they were checked before."""

    control: Control
    scans: list[Scan]
    row: ControlCheck

    @property
    def note(self) -> Message | None:
        soil, readings = self.control.sample_id, map(ControlReading.model_validate, self.row.readings or ())
        if self.row.state == "failed":
            failed = listed(reading.name for reading in readings if reading.has_failed())
            return Message(f"The control soil {soil} read outside its limits for {failed}.", "control_failed", id=soil)
        if self.row.state == "not_checked":
            text = f"The control soil {soil} has too few sound runs on this instrument to have limits yet."
            return Message(text, "control_without_limits", id=soil)
        return None


@dataclass(frozen=True)
class CheckedRun:
    checks: list[Check]
    held: set[str]  # the samples that were scanned on an instrument that had failed
    notes: list[str]


def check_run(store: Store, versions: Sequence[Served], scans: Sequence[Scan], digests: Sequence[str]) -> CheckedRun:
    """Check the control soils among a run's scans, and find the samples that they or earlier ones put in doubt."""
    if store.first(_ANY) is None:
        return CheckedRun([], set(), [])
    with store.read() as db:
        checks = check(store, db, versions, scans)
        arrived_at = now()
        made = [
            Scanning(Instrument.of(scan.instrument, scan.wavelengths), scan.taken_at, arrived_at, sha256)
            for scan, sha256 in zip(scans, digests, strict=True)
        ]
        states = instruments.states(db, made, [version.model for version in versions], [found.row for found in checks])
    # Where either has no time, nothing shows that a sample was scanned clear of a failure in its own run.
    failures = [found for found in checks if found.row.state == "failed"]
    failed_here = {found.row.instrument: found.control.sample_id for found in failures}
    untimed = {found.row.instrument for found in failures if not found.row.taken_at}
    for row, ((name, _), taken_at, _, _) in enumerate(made):
        if name in failed_here and (name in untimed or not credible(taken_at, arrived_at)):
            states[row] = InstrumentState("failed", failed_here[name])
    notes: list[str] = list(dict.fromkeys(filter(None, (found.note for found in checks))))
    for state, soil in dict.fromkeys(states):
        if state == "failed" and soil not in failed_here.values():
            text = f"The control soil {soil} had failed on this instrument. Once it passes, scan the samples anew."
            notes.append(Message(text, "control_failed", id=soil))
        elif state == "not_checked" and not notes:
            notes.append(Message("No control soil has checked this instrument.", "instrument_not_checked"))
    held = {scan.sample_id for scan, found in zip(scans, states, strict=True) if found.state == "failed"}
    return CheckedRun(checks, held, notes)


def check_upload(store: Store, db: Transaction, versions: Sequence[Served], scans: Sequence[Scan], order: str) -> None:
    """Check and record the control soils among an order's scans. Call it before storing them, so that they count."""
    checks, key = check(store, db, versions, scans), str(uuid4())
    if new := [scan for found in checks if not found.row.id for scan in found.scans]:
        kept_scans.keep(db, key, new, hashes(new), soils_of(checks))
    record(db, key, checks, order)


def check(store: Store, db: Transaction, versions: Sequence[Served], scans: Sequence[Scan]) -> list[Check]:
    """Judge each control soil among the scans against its limits. Nothing is recorded yet."""
    if not (controls := {control.loose_id: control for control in db.scalars(select(Control))}):
        return []
    soils = {sample_id: control_of(sample_id, controls) for sample_id in {scan.sample_id for scan in scans}}
    groups: dict[tuple[str, Instrument], dict[Scan, int]] = {}
    for stretch, (soil, neighbours) in enumerate(groupby(scans, lambda scan: soils[scan.sample_id])):
        if soil:
            for scan in neighbours:
                groups.setdefault((soil, Instrument.of(scan.instrument, scan.wavelengths)), {})[scan] = stretch
    limits.enforce(len(groups), MOST_CHECKED, "control soils and instruments to check", "look at `instrument`")
    checks = []
    for (soil, instrument), group in groups.items():
        control = controls[soil]
        latest = {row.instrument: row for row in instruments.latest_checks(db, control)}.get(instrument.name)
        found = list(_as_checks(db, control, instrument, group, latest))
        _judge(db, found, [*versions, *_failed_before(store, latest, versions)])
        checks += found
    # Without times, nothing shows which check came last, so a failure is taken to.
    return sorted(checks, key=lambda found: found.row.state == "failed" and not found.row.taken_at)


def soils_of(checks: Sequence[Check]) -> dict[str, str]:
    """The control's loose id for each id under which one was sent."""
    return {scan.sample_id: found.control.loose_id for found in checks for scan in found.scans}


def record(db: Transaction, run_id: str, checks: Sequence[Check], order: str | None = None) -> None:
    """Store the checks, and announce each new failure."""
    for found in checks:
        row, soil = found.row, found.control.sample_id
        had_failed = bool(row.id) and db.get_one(ControlCheck, row.id).state == "failed"
        if not row.id:
            row.run_id, row.order = run_id, order
        db.merge(row)
        if row.state == "failed" and not had_failed:
            source = {"run_id": None if order else run_id, "order": order, "instrument": row.instrument}
            db.audit("control.fail", f"control:{soil}", **source)
            outbox.announce(db, "control.failed", {"id": soil, **source, "readings": row.readings})


def _as_checks(
    db: Transaction,
    control: Control,
    instrument: Instrument,
    stretches: Mapping[Scan, int],
    latest: ControlCheck | None,
) -> Iterator[Check]:
    """Group a control soil's scans into checks.

    A scan that was sent before stays part of its first check, so it cannot pass for a newer one.
    Scans have the same number in `stretches` if no other sample was sent between them.
    """

    def are_replicates(first: Scan, second: Scan) -> bool:
        if first.taken_at and second.taken_at:
            return second.taken_at - first.taken_at <= REPLICATES_WITHIN
        return first.taken_at == second.taken_at and stretches[first] == stretches[second]

    by_hash = dict(zip(hashes(list(stretches)), stretches, strict=True))
    for row in _earlier_checks(db, control.loose_id, list(by_hash)):
        if again := [by_hash.pop(sha256) for sha256 in row.scans if sha256 in by_hash]:
            copy = ControlCheck(**{column.key: getattr(row, column.key) for column in row.__table__.columns})
            yield Check(control, again, copy)
    sessions: list[list[str]] = []
    for sha256 in sorted(by_hash, key=lambda sha256: by_hash[sha256].taken_at or datetime.max):  # noqa: DTZ901
        if not sessions or not are_replicates(by_hash[sessions[-1][-1]], by_hash[sha256]):
            sessions.append([])
        sessions[-1].append(sha256)
    newest = latest.position if latest else instruments.BEFORE_ANY_SCAN
    for session in sessions:
        first = by_hash[session[0]]
        taken_at = credible(first.taken_at, now())
        newest = max(newest, taken_at or newest)
        row = ControlCheck(loose_id=control.loose_id, sample_id=first.sample_id, scans=session, created_at=now())
        row.instrument, row.bands = instrument
        row.taken_at, row.position = taken_at, taken_at or newest
        yield Check(control, [by_hash[sha256] for sha256 in session], row)


def _earlier_checks(db: Transaction, soil: str, digests: Sequence[str]) -> list[ControlCheck]:
    # `+ ""` hides from SQLite the index that finds many rows.
    runs = kept_scans.first_copies(db, select(PredictedScan.run_id), digests, PredictedScan.loose_id + "" == soil)
    query = select(ControlCheck).where(ControlCheck.loose_id + "" == soil)
    return [row for (row,) in rows_among(db, query, ControlCheck.run_id, {run_id for (run_id,) in runs})]


def _failed_before(store: Store, latest: ControlCheck | None, versions: Sequence[Served]) -> Iterator[Served]:
    """Load the other models for which the soil last read outside its limits. It must pass for them too."""
    for reading in map(ControlReading.model_validate, (latest and latest.readings) or ()):
        is_other = reading.name not in (BRIGHTNESS, *(version.model for version in versions))
        if is_other and reading.has_failed() and reading.lower is not None:
            with suppress(NotFoundError):
                yield serving.served(store, reading.name, None)


def _judge(db: Transaction, checks: Sequence[Check], versions: Sequence[Served]) -> None:
    """Give each check the readings that it lacks, and its state.

    Each version estimates the baseline's scans afresh, so a promotion does not start the chart again.
    """
    baseline = _baseline(db, checks[0])
    groups = [*baseline.values(), *(found.scans for found in checks)]
    levels = np.array([repeatability.brightness(scans) for scans in groups])
    estimates = [_estimates(version, groups) for version in versions]

    for place, found in enumerate(checks, len(baseline)):
        others = [row for row, key in enumerate(baseline) if key != found.row.id]
        scatter = repeatability.LEAST_BRIGHTNESS_SCATTER * levels[place]
        readings = [_reading(BRIGHTNESS, None, levels[place], levels[others], scatter, len(versions))]
        for version, (values, readable) in zip(versions, estimates, strict=True):
            earlier = values[others][readable[others]]
            # A model that rejects the soil's sound scans is for other material, and says nothing of the instrument.
            if readable[place] and not (len(earlier) and np.isnan(earlier).all()):
                scatter = repeatability.LEAST_ESTIMATE_SCATTER * version.error
                readings.append(_reading(version.model, version.unit, values[place], earlier, scatter, len(versions)))
        former = [ControlReading.model_validate(reading) for reading in found.row.readings or ()]
        readings = former + [reading for reading in readings if reading.name not in {old.name for old in former}]
        has_failed = any(reading.has_failed() for reading in readings)
        found.row.readings = [reading.model_dump() for reading in readings]
        found.row.state = "failed" if has_failed else "not_checked" if readings[0].lower is None else "passed"
        found.row.is_sound = not has_failed


def _baseline(db: Transaction, like: Check) -> dict[int, list[Scan]]:
    """The scans of the soil's first sound checks on the same instrument, by the check's id."""
    query = select(ControlCheck).filter_by(loose_id=like.row.loose_id, instrument=like.row.instrument, is_sound=True)
    if like.control.limits_since:
        query = query.where(ControlCheck.created_at >= like.control.limits_since)
    rows = db.scalars(query.order_by(ControlCheck.created_at).limit(BASELINE_CHECKS)).all()
    groups = {row.id: scans for row, scans in zip(rows, scans_of(db, rows), strict=True) if scans}
    levels = np.array([repeatability.brightness(scans) for scans in groups.values()])
    return dict(compress(groups.items(), repeatability.ordinary(levels)))


def _estimates(version: Served, groups: Sequence[Sequence[Scan]]) -> tuple[Floats, Mask]:
    """The estimate from each group of replicates, and whether their bands cover the model's."""
    needed = version.calibration.wavelengths
    grids = {id(scan.wavelengths): scan.wavelengths for scans in groups for scan in scans}
    covers = {key: not np.isnan(grid.nearest_covered(bands, needed)).any() for key, bands in grids.items()}
    readable = np.array([all(covers[id(scan.wavelengths)] for scan in scans) for scans in groups])
    values = np.full(len(groups), np.nan)
    numbered = enumerate(compress(groups, readable))
    if scans := [replace(scan, sample_id=str(number)) for number, group in numbered for scan in group]:
        # Drying would hide a fault that darkens, and a soil at its threshold would jump in and out of it.
        values[readable] = replace(version.calibration, dryer=None).measure(scans).values
    return values, readable


def _reading(
    name: str, unit: str | None, value: float, earlier: Floats, least_scatter: float, models: int
) -> ControlReading:
    lower, upper = repeatability.limits(earlier, least_scatter, models + 1) or (None, None)
    return ControlReading(name=name, unit=unit, value=value if np.isfinite(value) else None, lower=lower, upper=upper)
