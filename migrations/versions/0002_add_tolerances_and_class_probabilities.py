"""Add tolerances, and what a prediction says of its group and class."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade():
    op.add_column("properties", sa.Column("tolerance", sa.Double()))
    op.add_column("predictions", sa.Column("known_group", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("predictions", sa.Column("class_probabilities", sa.JSON()))
