"""Add panels, control soils, kept scans, and more details of properties and predictions."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.DateTime(timezone=True)


def required(name, kind=sa.Text, *constraints, **options):
    return sa.Column(name, kind, *constraints, nullable=False, **options)


def upgrade():
    op.add_column("properties", sa.Column("tolerance", sa.Double()))
    op.add_column("properties", sa.Column("label", sa.Text()))
    op.add_column("properties", sa.Column("keyword", sa.Text()))
    op.execute("UPDATE properties SET keyword = name")  # a LIMS that imports these today must go on doing so
    op.add_column("batches", sa.Column("label", sa.Text()))
    op.add_column("predictions", required("known_group", sa.Boolean, server_default=sa.false()))
    op.add_column("predictions", sa.Column("class_probabilities", sa.JSON()))
    op.add_column("predictions", sa.Column("texture_class", sa.Text()))
    op.add_column("predictions", required("files", sa.JSON, server_default="[]"))
    op.add_column("predictions", required("attributes", sa.JSON, server_default="{}"))

    keys = [required(name, primary_key=True) for name in ("run_id", "sample_id", "name")]
    op.create_table("run_details", *keys, required("text"))
    op.create_index("ix_run_details_name_text", "run_details", ["name", "text"])
    op.create_table("grids", required("sha256", primary_key=True), required("wavelengths", sa.LargeBinary))
    op.create_table(
        "predicted_scans",
        required("id", ID, primary_key=True),
        required("created_at", MOMENT),
        *map(required, ("run_id", "sample_id", "loose_id", "name")),
        sa.Column("file_name", sa.Text()),
        required("sha256"),
        required("grid", sa.Text, sa.ForeignKey("grids.sha256")),
        required("splices", sa.JSON),
        sa.Column("instrument", sa.Text()),
        sa.Column("taken_at", sa.DateTime()),
        required("warnings", sa.JSON),
        required("reflectance", sa.LargeBinary),
    )
    for column in ("created_at", "loose_id", "sha256"):
        op.create_index(f"ix_predicted_scans_{column}", "predicted_scans", [column])
    if op.get_bind().dialect.name != "sqlite":
        op.execute("ALTER TABLE predicted_scans ALTER reflectance SET STORAGE EXTERNAL")

    op.create_table(
        "controls",
        required("id", ID, primary_key=True),
        required("created_at", MOMENT),
        required("sample_id"),
        required("loose_id", unique=True),
        sa.Column("limits_since", MOMENT),
    )
    keys = [required(name, primary_key=True) for name in ("loose_id", "run_id")]
    op.create_table("control_checks", *keys, required("failed", sa.Boolean), required("readings", sa.JSON))
    op.create_table(
        "panels", required("id", ID, primary_key=True), required("name", unique=True), required("served_version", ID)
    )
    op.create_table(
        "panel_versions",
        required("id", ID, primary_key=True),
        required("created_at", MOMENT),
        required("panel_id", ID, sa.ForeignKey("panels.id")),
        required("number", ID),
        required("created_by"),
        required("members", sa.JSON),
        required("wholes", sa.JSON),
        sa.UniqueConstraint("panel_id", "number"),
    )
