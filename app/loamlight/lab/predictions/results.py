"""Finding recorded predictions again."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import select

from loamlight.errors import NotFoundError, TooLargeError
from loamlight.schemas.base import Page
from loamlight.schemas.predictions import BatchHeading, BatchView, PredictionView, Result
from loamlight.store.database import Transaction
from loamlight.store.queries import Query, Window, count, paged
from loamlight.store.tables import Batch, Model, ModelVersion, Prediction

MOST_EXPORTED = 200_000


@dataclass(frozen=True)
class ResultFilter:
    sample_id: str | None = None
    model: str | None = None
    version: int | None = None
    status: str | None = None
    run_id: str | None = None
    batch_id: str | None = None
    since: datetime | None = None
    until: datetime | None = None


_HEADING: list[Any] = [
    Model.name.label("model"),
    ModelVersion.number.label("version"),
    *(column for column in Batch.__table__.columns if column.key in BatchHeading.model_fields),
]


def batch(db: Transaction, batch_id: str) -> BatchView:
    query = select(*_HEADING, Batch.id, Batch.sources, Batch.notes).select_from(Batch).join(ModelVersion).join(Model)
    if (heading := db.execute(query.where(Batch.id == batch_id)).first()) is None:
        raise NotFoundError(f"There is no batch of predictions {batch_id!r}; search /v1/predictions for it.")
    rows = db.execute(select(Prediction.__table__).where(Prediction.batch_id == batch_id).order_by(Prediction.id))
    return BatchView(**heading._mapping, predictions=[PredictionView(**row._mapping) for row in rows])


def page(db: Transaction, wanted: ResultFilter, window: Window) -> Page[Result]:
    """Newest first."""
    query = _query(wanted).order_by(Prediction.id.desc())
    return paged(db, query, window, lambda rows: (Result(**row._mapping) for row in rows))


def everything(db: Transaction, wanted: ResultFilter) -> list[Result]:
    """Oldest first."""
    if (found := count(db, _query(wanted))) > MOST_EXPORTED:
        raise TooLargeError(f"{found} predictions match, and an export holds {MOST_EXPORTED}; narrow the search.")
    return [Result(**row._mapping) for row in db.execute(_query(wanted).order_by(Prediction.id))]


def _query(wanted: ResultFilter) -> Query:
    query = select(Prediction.__table__, *_HEADING).select_from(Prediction).join(Batch).join(ModelVersion).join(Model)
    for column, value in (
        (Prediction.sample_id, wanted.sample_id),
        (Prediction.status, wanted.status),
        (Prediction.batch_id, wanted.batch_id),
        (Model.name, wanted.model),
        (ModelVersion.number, wanted.version),
        (Batch.run_id, wanted.run_id),
    ):
        query = query if value is None else query.where(column == value)
    if wanted.since:
        query = query.where(Batch.created_at >= wanted.since)
    return query.where(Batch.created_at < wanted.until) if wanted.until else query
