"""Reading the audit trail. `Work.audit` writes it."""

from datetime import datetime
from typing import Any

from sqlalchemy import select

from loamlight.store.database import Work
from loamlight.store.queries import Page, View, Window, each, paged
from loamlight.store.tables import AuditEntry


class AuditView(View):
    id: int
    created_at: datetime
    actor: str
    action: str
    subject: str
    detail: dict[str, Any]


def page(work: Work, window: Window, **equal_to: str | None) -> Page[AuditView]:
    """Newest first."""
    query = select(AuditEntry).filter_by(**{column: value for column, value in equal_to.items() if value})
    return paged(work, query.order_by(AuditEntry.id.desc()), window, each(AuditView.model_validate))
