"""Let a scan keep what its own sample had, and tell the USDA's classes from a lab's that resemble them."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

USDA = {
    "names": ["non-saline", "very slightly saline", "slightly saline", "moderately saline", "strongly saline"],
    "limits": [2, 4, 8, 16],
    "worse": "higher",
}


def upgrade():
    op.add_column("scans", sa.Column("attributes", sa.JSON(none_as_null=True)))
    op.add_column("scans", sa.Column("analysed_for", sa.JSON(none_as_null=True)))

    # Earlier releases took these names and limits for the USDA's, whatever `worse` said.
    properties, connection = sa.table("properties", sa.column("id"), sa.column("classes", sa.JSON())), op.get_bind()
    for key, classes in connection.execute(sa.select(properties)).all():
        if classes and classes | {"worse": "higher"} == USDA:
            connection.execute(properties.update().where(properties.c.id == key).values(classes=USDA))
