"""Remember the ids under which a sample's values once came."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("samples", sa.Column("joined_ids", sa.JSON(none_as_null=True)))
