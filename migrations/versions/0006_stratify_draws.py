"""Let a random draw have strata."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade():
    op.add_column("draws", sa.Column("strata", sa.JSON()))
