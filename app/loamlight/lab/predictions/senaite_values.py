"""What SENAITE was sent first. Its auto-import never overrides a result, so that is what it holds."""

from collections.abc import Iterable, Mapping

from sqlalchemy import select

from loamlight.store.database import Transaction
from loamlight.store.queries import batches, rows_among
from loamlight.store.tables import SenaiteValue

Values = Mapping[tuple[str, str], str]  # by sample and keyword


def first_sent(db: Transaction, sample_ids: Iterable[str]) -> Values:
    query = select(SenaiteValue.sample_id, SenaiteValue.keyword, SenaiteValue.text)
    return {(row.sample_id, row.keyword): row.text for row in rows_among(db, query, SenaiteValue.sample_id, sample_ids)}


def remember(db: Transaction, values: Values) -> None:
    """Record the values that are sent for the first time."""
    db.lock("senaite")
    for block in batches(values.items()):
        db.insert_missing(SenaiteValue, [{"sample_id": key[0], "keyword": key[1], "text": text} for key, text in block])
