"""Each instrument's state, as its control soils showed it at the time of a scan."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import accumulate
from typing import Any, NamedTuple, Self

from sqlalchemy import select

from loamlight.arrays import Floats, rows_by
from loamlight.lab.datasets.matching import loosened
from loamlight.lab.predictions import kept_scans
from loamlight.schemas.controls import BRIGHTNESS, ControlState
from loamlight.store.database import Transaction
from loamlight.store.tables import Control, ControlCheck, PredictedScan

# A fault began at some time before the control that shows it, so it reaches back to the last pass, but no further.
FAILURE_REACHES_BACK = timedelta(hours=12)
MOST_AHEAD = timedelta(days=1)  # of an instrument's clock, which keeps local time
BEFORE_ANY_SCAN = datetime(1900, 1, 1)  # noqa: DTZ001

_NEWEST_FIRST = ControlCheck.position.desc(), ControlCheck.id.desc()


class Instrument(NamedTuple):
    """An instrument. One that its files do not name goes by its bands."""

    name: str
    bands: str

    @classmethod
    def of(cls, name: str | None, wavelengths: Floats) -> Self:
        bands = f"{len(wavelengths)} bands, {wavelengths[0]:.0f}-{wavelengths[-1]:.0f} nm"
        return cls(name or bands, bands)

    def may_be_behind(self, check: ControlCheck, models: Collection[str]) -> bool:
        """Whether a check under another name may be of this instrument, whose name was lost or spelled otherwise."""
        if loosened(self.name) == loosened(check.instrument):
            return True
        if self.name != self.bands and check.instrument != check.bands:
            return False
        checked = {reading["name"] for reading in check.readings or ()} - {BRIGHTNESS}
        return self.bands == check.bands or not checked.isdisjoint(models)


class Scanning(NamedTuple):
    """Where and when a scan was made."""

    instrument: Instrument
    taken_at: datetime | None  # by the instrument's clock
    arrived_at: datetime
    sha256: str


class InstrumentState(NamedTuple):
    state: ControlState
    control: str | None = None  # the soil that showed it


def credible(taken_at: datetime | None, arrived_at: datetime) -> datetime | None:
    """Return a scan's time unless it lies in the future, where no later scan could be newer."""
    return taken_at if taken_at and taken_at <= arrived_at.replace(tzinfo=None) + MOST_AHEAD else None


def latest_checks(db: Transaction, control: Control) -> Iterator[ControlCheck]:
    """Yield the newest check on each instrument, with one look-up in the index each, however many there are."""
    query = select(ControlCheck).filter_by(loose_id=control.loose_id)
    query = query.order_by(ControlCheck.instrument.desc(), *_NEWEST_FIRST).limit(1)
    check = db.scalar(query)
    while check:
        yield check
        check = db.scalar(query.where(ControlCheck.instrument < check.instrument))


def states(
    db: Transaction, scans: Sequence[Scanning], models: Collection[str], unrecorded: Sequence[ControlCheck] = ()
) -> list[InstrumentState]:
    """Find the state of each scan's instrument when the scan was made.

    One without a time goes by its arrival. If that is not its first, a failure at the first still holds it.
    """
    scans = [scan._replace(taken_at=credible(scan.taken_at, scan.arrived_at)) for scan in scans]
    untimed = (scan.sha256 for scan in scans if not scan.taken_at)
    first = dict(kept_scans.first_copies(db, select(PredictedScan.sha256, PredictedScan.created_at), untimed))
    earlier = {
        row: scan._replace(arrived_at=first[scan.sha256])
        for row, scan in enumerate(scans)
        if first.get(scan.sha256, scan.arrived_at) < scan.arrived_at
    }
    found = _states(db, [*scans, *earlier.values()], models, unrecorded)
    failed = {row: then for row, then in zip(earlier, found[len(scans) :], strict=True) if then.state == "failed"}
    return [failed.get(row, found[row]) for row in range(len(scans))]


def _states(
    db: Transaction, scans: Sequence[Scanning], models: Collection[str], unrecorded: Sequence[ControlCheck]
) -> list[InstrumentState]:
    """Combine what the control soils say of each scan. One that failed outweighs any that passed."""
    found = [InstrumentState("not_checked")] * len(scans)
    rows_of = rows_by([scan.instrument for scan in scans])
    for control in db.scalars(select(Control).order_by(Control.id)).all():
        fresh = [check for check in unrecorded if check.loose_id == control.loose_id]
        latest = {check.instrument: check for check in (*latest_checks(db, control), *fresh)}
        for instrument, rows in rows_of.items():
            made = [scans[row] for row in rows]
            timelines = {
                name: _deciding_checks(db, check, made, fresh)
                for name, check in latest.items()
                if name == instrument.name or instrument.may_be_behind(check, models)
            }
            by_name = timelines.pop(instrument.name, [None] * len(rows))
            for row, check, *namesakes in zip(rows, by_name, *timelines.values(), strict=True):
                state = _state(check, filter(None, namesakes))
                if state != "not_checked" and found[row].state != "failed":
                    found[row] = InstrumentState(state, control.sample_id)
    return found


def _state(check: Any, under_other_names: Iterable[Any]) -> ControlState:
    if any(
        other.state == "failed" and not (check and check.state == "passed" and check.created_at > other.created_at)
        for other in under_other_names
    ):
        return "failed"
    return check.state if check else "not_checked"


def _deciding_checks(
    db: Transaction, like: ControlCheck, scans: Sequence[Scanning], unrecorded: Sequence[ControlCheck]
) -> list[Any]:
    """Among the checks by one soil on one instrument, the one that decides each scan's state, or None."""
    checks = _checks_around(db, like, scans)
    fresh = {check.id or -place: check for place, check in enumerate(unrecorded) if check.instrument == like.instrument}
    checks = [*(fresh.pop(check.id, check) for check in checks), *(check for check in fresh.values() if not check.id)]
    checks.sort(key=lambda check: check.position)
    positions = [check.position for check in checks]
    first_arrival_from = list(accumulate((check.created_at for check in reversed(checks)), min))[::-1]

    def deciding(scan: Scanning) -> Any:
        before = bisect_right(positions, scan.taken_at) if scan.taken_at else 0
        if scan.taken_at and before < len(checks):
            following = checks[before]
            if following.state == "failed" and following.position - scan.taken_at <= FAILURE_REACHES_BACK:
                return following
        # A time before every check may come from a clock that was reset, so it counts as none.
        if not (before and checks[before - 1].taken_at):
            before = bisect_right(first_arrival_from, scan.arrived_at)
        return checks[before - 1] if before else None

    return [deciding(scan) for scan in scans]


def _checks_around(db: Transaction, like: ControlCheck, scans: Sequence[Scanning]) -> Sequence[Any]:
    """List a soil's checks on one instrument, from the last that came before all these scans."""
    query = select(ControlCheck.id, ControlCheck.position, ControlCheck.taken_at, ControlCheck.created_at)
    query = query.add_columns(ControlCheck.state)
    query = query.filter_by(loose_id=like.loose_id, instrument=like.instrument).order_by(*_NEWEST_FIRST)
    earlier = query.where(ControlCheck.created_at <= min(scan.arrived_at for scan in scans))
    if times := [scan.taken_at for scan in scans if scan.taken_at]:
        earlier = earlier.where(ControlCheck.position <= min(times))
    if (first := db.execute(earlier.limit(1)).first()) is None:
        return db.execute(query).all()[::-1]
    # As one condition on the pair, SQLite would walk through all checks of the same position.
    later = db.execute(query.where(ControlCheck.position > first.position)).all()
    level = db.execute(query.where(ControlCheck.position == first.position, ControlCheck.id >= first.id)).all()
    return [*later, *level][::-1]
