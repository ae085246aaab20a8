"""Reading the audit trail. `Transaction.audit` writes it."""

from datetime import datetime

from sqlalchemy import select

from loamlight.schemas.access import AuditView
from loamlight.schemas.base import Page
from loamlight.store.database import Transaction
from loamlight.store.queries import Window, each, in_period, paged
from loamlight.store.tables import AuditEntry


def page(
    db: Transaction, window: Window, since: datetime | None, until: datetime | None, **equal_to: str | None
) -> Page[AuditView]:
    """List the matching entries, newest first."""
    query = select(AuditEntry).filter_by(**{column: value for column, value in equal_to.items() if value})
    query = query.where(*in_period(AuditEntry.created_at, since, until))
    return paged(db, query.order_by(AuditEntry.id.desc()), window, each(AuditView.model_validate))
