"""Mappings that senders confirmed, remembered for later tables with the same headers."""

from collections.abc import Mapping

from sqlalchemy import select

from loamlight.errors import ConflictError, NotFoundError
from loamlight.readers.reading import Answer
from loamlight.schemas.base import Page
from loamlight.schemas.mappings import RememberedMapping
from loamlight.store.columns import now
from loamlight.store.database import Store, Transaction
from loamlight.store.queries import Window, count, each, paged
from loamlight.store.tables import StoredMapping

MOST_MAPPINGS = 1_000  # every request that holds a table reads them all
MOST_AT_ONCE = 20  # a folder of files whose headers all differ teaches nothing


def remembered(store: Store) -> dict[str, RememberedMapping]:
    """Return every remembered mapping, by the signature of its headers."""
    with store.read() as db:
        return {row.signature: RememberedMapping.model_validate(row) for row in db.scalars(select(StoredMapping))}


def remember(db: Transaction, answers: Mapping[str, Answer]) -> list[RememberedMapping]:
    """Store each answer, in place of any for the same headers. Raises `ConflictError` first if there is no room."""
    db.lock("mappings")
    if len(answers) > MOST_AT_ONCE:
        raise ConflictError(f"Nothing was remembered, since the tables have over {MOST_AT_ONCE} sets of headers.")
    query = select(StoredMapping).where(StoredMapping.signature.in_(answers))
    rows = {row.signature: row for row in db.scalars(query)}
    if count(db, select(StoredMapping.id)) + len(answers) - len(rows) > MOST_MAPPINGS:
        raise ConflictError(f"Nothing was remembered, since {MOST_MAPPINGS:,} mappings are; delete some.")
    for signature, answer in answers.items():
        row = rows.setdefault(signature, StoredMapping(signature=signature))
        row.headers, row.bands, row.created_at, row.created_by = answer.headers, answer.bands, now(), db.actor
        row.mapping = answer.mapping.model_dump(exclude_none=True)
        db.add(row)
        db.flush()
        db.audit("mapping.remember", f"mapping:{row.id}", **row.mapping)
    return [RememberedMapping.model_validate(row) for row in rows.values()]


def page(db: Transaction, window: Window) -> Page[RememberedMapping]:
    newest_first = select(StoredMapping).order_by(StoredMapping.id.desc())
    return paged(db, newest_first, window, each(RememberedMapping.model_validate))


def forget(db: Transaction, mapping_id: int) -> None:
    db.lock("mappings")
    if not (row := db.get(StoredMapping, mapping_id)):
        raise NotFoundError(f"There is no mapping {mapping_id}; list them at /v1/mappings.")
    db.delete(row)
    db.audit("mapping.forget", f"mapping:{mapping_id}", headers=row.headers)
