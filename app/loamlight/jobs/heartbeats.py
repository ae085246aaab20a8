"""Workers' heartbeats, timed by the database's clock because the workers' own may differ."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from sqlalchemy import delete, func, select, update

from loamlight.store.columns import Moment
from loamlight.store.database import Transaction
from loamlight.store.tables import Worker

LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


def _clock(db: Transaction) -> datetime:
    return db.scalars(select(func.now(type_=Moment))).one()


def beat(db: Transaction, worker_id: str) -> None:
    db.merge(Worker(id=worker_id, seen_at=_clock(db)))


def resign(db: Transaction, worker_id: str) -> None:
    """Count as dead at once, so that another worker takes over without waiting."""
    db.execute(update(Worker).where(Worker.id == worker_id).values(seen_at=LONG_AGO))


def living_and_dead(db: Transaction, timeout_seconds: float) -> tuple[list[str], list[str]]:
    deadline = _clock(db) - timedelta(seconds=timeout_seconds)
    workers = db.execute(select(Worker.id, Worker.seen_at)).all()
    return [name for name, seen in workers if seen >= deadline], [name for name, seen in workers if seen < deadline]


def forget(db: Transaction, worker_ids: Sequence[str]) -> None:
    db.execute(delete(Worker).where(Worker.id.in_(worker_ids)))
