"""How long the scans behind predictions are kept."""

from datetime import timedelta

from sqlalchemy import delete, select

from loamlight.store.columns import now
from loamlight.store.database import Transaction
from loamlight.store.tables import Control, PredictedScan

FORGOTTEN_AT_ONCE = 500


def forget_old_scans(db: Transaction, days: float | None) -> None:
    """Delete a few scans that are older than `days`, as workers often do. A control soil's set its limits, and stay."""
    if days:
        old = select(PredictedScan.id).where(PredictedScan.created_at < now() - timedelta(days=days))
        old = old.where(PredictedScan.loose_id.not_in(select(Control.loose_id))).limit(FORGOTTEN_AT_ONCE)
        db.execute(delete(PredictedScan).where(PredictedScan.id.in_(old)))
