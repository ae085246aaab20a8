"""Workers' heartbeats, timed by the database's clock because the workers' own may differ."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from sqlalchemy import delete, func, select, update

from loamlight.store.columns import Moment
from loamlight.store.database import Work
from loamlight.store.tables import Worker

LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


def _clock(work: Work) -> datetime:
    return work.scalars(select(func.now(type_=Moment))).one()


def beat(work: Work, worker_id: str) -> None:
    work.merge(Worker(id=worker_id, seen_at=_clock(work)))


def resign(work: Work, worker_id: str) -> None:
    """Count as dead at once, so that another worker takes over without waiting."""
    work.execute(update(Worker).where(Worker.id == worker_id).values(seen_at=LONG_AGO))


def living_and_dead(work: Work, timeout_seconds: float) -> tuple[list[str], list[str]]:
    deadline = _clock(work) - timedelta(seconds=timeout_seconds)
    workers = work.execute(select(Worker.id, Worker.seen_at)).all()
    return [name for name, seen in workers if seen >= deadline], [name for name, seen in workers if seen < deadline]


def forget(work: Work, worker_ids: Sequence[str]) -> None:
    work.execute(delete(Worker).where(Worker.id.in_(worker_ids)))
