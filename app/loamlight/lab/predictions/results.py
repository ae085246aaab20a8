"""Finding recorded predictions again."""

import heapq
from array import array
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, func, select, tuple_

from loamlight.calibration.groups import plain
from loamlight.errors import InputError, Message, NotFoundError, TooLargeError
from loamlight.lab.datasets import properties
from loamlight.lab.predictions.runs import SEARCHED_CHARACTERS
from loamlight.schemas.names import keyword_from
from loamlight.schemas.predictions import BatchHeading, BatchView, PredictionView, Result, ResultPage, ResultQuery
from loamlight.store.database import Store, Transaction
from loamlight.store.queries import Query, Window, batches, count, id_holds, in_period, rows_among
from loamlight.store.tables import Batch, Model, ModelVersion, Prediction, Property, RunDetail

MOST_EXPORTED = 200_000
ROWS_AT_ONCE = 1000
# While a service holds no more results than this, every total is exact. After that, counting stops past the page.
ALWAYS_COUNTED = 100_000
COUNTED_AHEAD = 1000


class ResultFilter(ResultQuery):
    batch_id: str | None = None


_HEADING: list[Any] = [
    Model.name.label("model"),
    ModelVersion.number.label("version"),
    ModelVersion.sha256.label("model_sha256"),
    *(column for column in Batch.__table__.columns if column.key in BatchHeading.model_fields),
]


def heading(db: Transaction, batch_id: str) -> Any:
    query = select(*_HEADING, Batch.id, Batch.sources, Batch.notes).select_from(Batch).join(ModelVersion).join(Model)
    if found := db.execute(query.where(Batch.id == batch_id)).first():
        return found
    raise NotFoundError(f"There is no batch of predictions {batch_id!r}; search /v1/predictions for it.")


def batch(db: Transaction, batch_id: str) -> BatchView:
    found = heading(db, batch_id)
    rows = db.execute(select(Prediction.__table__).where(Prediction.batch_id == batch_id).order_by(Prediction.id))
    return BatchView(**found._mapping, predictions=[PredictionView(**row._mapping) for row in rows])


def page(db: Transaction, wanted: ResultFilter, window: Window) -> ResultPage:
    """List the matches, newest first. The ids come from indexes, and only the page's own rows are read whole."""
    end, searches = window.offset + window.limit, _searches(db, wanted)
    # Each search can follow an index in order and stop early, which one search over several versions could not.
    newest = heapq.merge(*(db.execute(search.limit(end)).all() for search in searches), reverse=True)
    items = _results(db, [row.id for row in islice(newest, window.offset, end)])
    stored = db.scalar(select(func.max(Prediction.id))) or 0
    is_cheap = stored <= ALWAYS_COUNTED or wanted.sample_id or wanted.run_id
    most, total = stored if is_cheap else end + COUNTED_AHEAD, 0
    for search in searches:
        total += count(db, search.with_only_columns(Prediction.id).order_by(None).limit(most + 1 - total))
    return ResultPage(items=items, total=min(total, most), total_is_exact=total <= most)


def matching_ids(store: Store, wanted: ResultFilter) -> list[int]:
    """The keys of every match, oldest first."""
    ids = array("q")
    with store.read() as db:
        for search in _searches(db, wanted):
            search = search.with_only_columns(Prediction.id).order_by(None).limit(MOST_EXPORTED + 1 - len(ids))
            ids.extend(db.scalars(search.execution_options(yield_per=10 * ROWS_AT_ONCE)))
    if len(ids) > MOST_EXPORTED:
        raise TooLargeError(f"More predictions match than the {MOST_EXPORTED} that an export holds; narrow the search.")
    return sorted(ids)


def read(store: Store, ids: Sequence[int]) -> Iterator[Result]:
    """Read the results that have these keys.

    Results never change, so each block has its own transaction, and a slow download holds none.
    """
    for block in batches(ids, ROWS_AT_ONCE):
        with store.read() as db:
            results = _results(db, block)
        yield from results


def _results(db: Transaction, ids: Sequence[int]) -> list[Result]:
    query = select(Prediction.__table__, *_HEADING).select_from(Prediction).join(Batch).join(ModelVersion).join(Model)
    found = {row.id: Result(**row._mapping) for row in rows_among(db, query, Prediction.id, ids)}
    return [found[key] for key in ids]


def _searches(db: Transaction, wanted: ResultFilter) -> list[Query]:
    """Build the queries for the matches' keys, newest first: one in all, or one for each version asked for.

    SQLite cannot tell which index finds few rows. So `|| ''` and `+ 0` hide from it those that find many.
    """
    named = _equal(
        (Prediction.sample_id, wanted.sample_id), (Prediction.batch_id, wanted.batch_id), (Batch.run_id, wanted.run_id)
    )
    named += [_having(pair) for pair in wanted.metadata]
    part_of_id = [id_holds(Prediction.sample_id, wanted.search)] if wanted.search else []
    of_version = _equal((Model.name, wanted.model), (ModelVersion.number, wanted.version))
    versions = db.scalars(select(ModelVersion.id).join(Model).where(*of_version)).all() if of_version else None
    period = in_period(Batch.created_at, wanted.since, wanted.until)
    # Rejections are rare. Reviews are common enough to be found sooner by walking through a period.
    by_status = not named and (wanted.status == "rejected" or (wanted.status == "review" and not period))
    status = _equal((Prediction.status if by_status or not db.is_sqlite else Prediction.status + "", wanted.status))

    query: Query = select(Prediction.id).where(*named, *part_of_id, *period, *status)
    if not (of_version or period or wanted.run_id is not None):
        return [query.order_by(Prediction.id.desc())]
    query = query.join(Batch)
    if named or by_status:
        if versions is not None:
            query = query.where((Batch.version_id + 0 if db.is_sqlite else Batch.version_id).in_(versions))
        return [query.order_by(Prediction.id.desc())]
    query = query.with_only_columns(Batch.created_at, Prediction.id)
    query = query.order_by(Batch.created_at.desc(), Prediction.id.desc())
    return [query] if versions is None else [query.where(Batch.version_id == version) for version in versions]


def _having(pair: str) -> ColumnElement[bool]:
    name, has_text, text = pair.partition("=")
    if not has_text:
        problem = "Give a detail as its column and its text, such as client=Hill Farm."
        raise InputError(Message(problem, field="metadata"))
    found = select(Batch.id, RunDetail.sample_id).join(RunDetail, RunDetail.run_id == Batch.run_id)
    found = found.where(RunDetail.name == plain(name), RunDetail.text == plain(text)[:SEARCHED_CHARACTERS])
    return tuple_(Prediction.batch_id, Prediction.sample_id).in_(found.correlate(None))


def metadata_names(store: Store, ids: Sequence[int]) -> set[str]:
    """The metadata columns of these results, spelled as they were stored."""
    with store.read() as db:
        rows = rows_among(db, select(Prediction.attributes), Prediction.id, ids)
        return {name for (metadata,) in rows for name in metadata}


def keywords(db: Transaction) -> dict[str, str]:
    """Each model's LIMS keyword: its property's as that is now, or else as it was recorded."""
    served = (ModelVersion.model_id == Model.id) & (ModelVersion.number == Model.served_version)
    query = select(Model.name, ModelVersion.summary, Property).select_from(Model).join(ModelVersion, served)
    return {
        name: properties.keyword_of(owner) if owner else keyword_from(summary.get("keyword") or summary["property"])
        for name, summary, owner in db.execute(query.outerjoin(Property))
    }


def _equal(*pairs: tuple[Any, object]) -> list[ColumnElement[bool]]:
    return [column == value for column, value in pairs if value is not None]
