"""Give each check by a control soil its instrument, time and state, and remember what SENAITE was sent."""

from datetime import datetime

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.DateTime(timezone=True)
BEFORE_ANY_SCAN = datetime(1900, 1, 1)  # noqa: DTZ001


def upgrade():
    checks = converted_checks(op.get_bind())
    op.drop_table("control_checks")
    table = op.create_table(
        "control_checks",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("loose_id", sa.Text(), nullable=False),
        sa.Column("sample_id", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("order", sa.Text()),
        sa.Column("instrument", sa.Text(), nullable=False),
        sa.Column("bands", sa.Text(), nullable=False),
        sa.Column("taken_at", sa.DateTime()),
        sa.Column("position", sa.DateTime(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("is_sound", sa.Boolean(), nullable=False),
        sa.Column("scans", sa.JSON(), nullable=False),
        sa.Column("readings", sa.JSON(none_as_null=True)),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_control_checks")),
    )
    op.bulk_insert(table, checks)
    op.create_index("ix_control_checks_run_id", "control_checks", ["run_id"])
    op.create_index("ix_control_checks_timeline", "control_checks", ["loose_id", "instrument", "position", "id"])
    op.create_index(
        "ix_control_checks_baseline", "control_checks", ["loose_id", "instrument", "is_sound", "created_at"]
    )
    op.create_table(
        "senaite_values",
        sa.Column("sample_id", sa.Text(), nullable=False),
        sa.Column("keyword", sa.Text(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("sample_id", "keyword", name=op.f("pk_senaite_values")),
    )


def converted_checks(connection):
    """One for each run of a control soil, also from before it was marked."""
    tables = sa.MetaData()
    tables.reflect(connection, only=["control_checks", "controls", "predicted_scans", "grids", "predictions"])
    old, controls, scans, grids, batches, predictions = (
        tables.tables[name].c
        for name in ("control_checks", "controls", "predicted_scans", "grids", "batches", "predictions")
    )
    verdicts = {(row.loose_id, row.run_id): row for row in connection.execute(sa.select(*old))}
    rejections = sa.select(batches.run_id, predictions.sample_id).join_from(batches.id.table, predictions.id.table)
    rejected = set(map(tuple, connection.execute(rejections.where(predictions.status == "rejected"))))
    soils = sa.union(sa.select(controls.loose_id), sa.select(old.loose_id))
    kept = sa.select(*(column for column in scans if column.name != "reflectance")).where(scans.loose_id.in_(soils))
    runs, bands = {}, {}
    for scan in connection.execute(kept.order_by(scans.id)).all():
        runs.setdefault((scan.loose_id, scan.run_id), []).append(scan)
        if scan.grid not in bands:
            grid = np.frombuffer(
                connection.scalar(sa.select(grids.wavelengths).where(grids.sha256 == scan.grid)), "<f8"
            )
            bands[scan.grid] = f"{len(grid)} bands, {grid[0]:.0f}-{grid[-1]:.0f} nm"

    checks, newest, seen = [], {}, set()
    for (soil, run_id), (first, *others) in runs.items():
        instrument = first.instrument or bands[first.grid]
        position = newest.get((soil, instrument), BEFORE_ANY_SCAN)
        newest[soil, instrument] = max(position, first.taken_at or position)
        check = {
            "created_at": first.created_at,
            "loose_id": soil,
            "sample_id": first.sample_id,
            "run_id": run_id,
            "instrument": instrument,
            "bands": bands[first.grid],
            "taken_at": first.taken_at,
            "position": first.taken_at or position,
            "scans": [scan.sha256 for scan in (first, *others)],
            **judgement(verdicts.pop((soil, run_id), None)),
        }
        is_usable = (run_id, first.sample_id) not in rejected and first.sha256 not in seen
        checks.append(check | {"is_sound": is_usable and check["state"] != "failed"})
        seen.add(first.sha256)
    for (soil, run_id), verdict in verdicts.items():  # of unmarked soils, whose scans are no longer kept
        created_at = connection.scalar(sa.select(sa.func.min(batches.created_at)).where(batches.run_id == run_id))
        unknown = {"instrument": "", "bands": "", "taken_at": None, "position": BEFORE_ANY_SCAN, "scans": []}
        run = {"created_at": created_at, "loose_id": soil, "sample_id": soil, "run_id": run_id, "is_sound": False}
        checks.append(run | unknown | judgement(verdict))
    return checks


def judgement(verdict):
    if verdict is None:
        return {"state": "not_checked", "readings": None}
    state = "failed" if verdict.failed else "not_checked" if verdict.readings[0]["lower"] is None else "passed"
    return {"state": state, "readings": verdict.readings}
