"""Let webhooks pause, and index the searches for results."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("webhooks", sa.Column("paused", sa.Text(), nullable=True))
    op.add_column("webhooks", sa.Column("quiet_until", sa.DateTime(timezone=True), nullable=True))
    op.create_index("ix_deliveries_webhook_id_due_at", "deliveries", ["webhook_id", "due_at"])
    op.create_index("ix_batches_version_id_created_at", "batches", ["version_id", "created_at"])
    op.create_index("ix_predictions_status_id_batch_id", "predictions", ["status", "id", "batch_id"])
