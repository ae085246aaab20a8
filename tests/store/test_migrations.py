import shutil
import sqlite3
from contextlib import closing

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import insert, select, text

from loamlight.errors import InputError, UnavailableError
from loamlight.jobs import queue
from loamlight.schemas.classes import NAMED_CLASSES, name_of
from loamlight.store import migrating
from loamlight.store.backup import back_up, restore
from loamlight.store.migrating import is_ours
from loamlight.store.tables import Base, Dataset, Property
from tests.conftest import lab_on, migrated_store, opened_store
from tests.lab import ok

pytestmark = pytest.mark.slow


def test_the_migrations_match_the_models(store):
    with store.read() as db:
        context = MigrationContext.configure(db.connection(), opts={"include_name": is_ours, "compare_type": True})
        assert compare_metadata(context, Base.metadata) == []


def test_data_from_a_newer_release_is_refused(store):
    with store.write("system") as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="newer Loamlight"):
        queue.migrate(store)


def test_classes_that_earlier_releases_took_for_the_usdas_stay_so(tmp_path, database_url):
    usda = NAMED_CLASSES["usda_salinity"].model_dump(exclude={"worse"})
    stored = [usda, usda | {"worse": None}, usda | {"limits": [1, 2, 3, 4]}, None]
    with opened_store(tmp_path, database_url) as store, migrating.changing_tables(store.engine) as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(migrating.MIGRATIONS))
        command.upgrade(config, "0009")
        connection.execute(insert(Dataset), {"id": 1, "name": "soils"})
        rows = [{"dataset_id": 1, "name": str(row), "classes": classes} for row, classes in enumerate(stored)]
        connection.execute(insert(Property), rows)
        command.upgrade(config, "0010")
        upgraded = connection.scalars(select(Property.classes).order_by(Property.name)).all()
    assert [name_of(classes) for classes in upgraded[:2]] == ["usda_salinity"] * 2
    assert upgraded[2:] == stored[2:]


REVISION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "next", "{head}"

def upgrade():
    {change}
"""
REBUILD = """with op.batch_alter_table("datasets") as table:
        table.add_column(sa.Column("owner_id", sa.Integer))
        table.create_foreign_key("fk_owner", "keys", ["owner_id"], ["id"])"""


@pytest.fixture
def add_revision(tmp_path, monkeypatch):
    """Returns the revision before."""

    def add(change):
        head = ScriptDirectory(str(migrating.MIGRATIONS)).get_current_head()
        folder = shutil.copytree(migrating.MIGRATIONS, tmp_path / "migrations")
        (folder / "versions" / "next.py").write_text(REVISION.format(head=head, change=change))
        monkeypatch.setattr(migrating, "MIGRATIONS", folder)
        return head

    return add


def counts(store):
    with store.read() as db:
        return [db.scalar(text(f"SELECT count(*) FROM {name}")) for name in ("samples", "scans", "reference_values")]


def test_rebuilding_a_parent_table_keeps_its_children(lab, store, add_revision, tmp_path):
    lab.stock()
    back_up(store, tmp_path / "backup.zip")
    before = add_revision(REBUILD)
    queue.migrate(store)
    assert counts(store) == [60, 60, 40]
    if store.is_sqlite:
        with closing(sqlite3.connect(store.settings.data_dir / f"loamlight.db.{before}")) as copy:
            assert copy.execute("SELECT count(*), version_num FROM scans, alembic_version").fetchone() == (60, before)

    with migrated_store(tmp_path / "restored", None) as restored:
        with restored.write("system") as db:
            restore(db, tmp_path / "backup.zip")
        assert counts(restored) == [60, 60, 40]
    ok(lab.delete("/v1/datasets/soils"))
    assert counts(store) == [0, 0, 0]  # the keys are on again


def test_a_migration_that_orphans_rows_changes_nothing(app, add_revision, tmp_path):
    with migrated_store(tmp_path / "data", None) as store, lab_on(app, store) as lab:
        lab.stock()
        add_revision('op.execute("DELETE FROM samples")')
        with pytest.raises(UnavailableError, match="reference_values, scans"):
            queue.migrate(store)
        assert counts(store) == [60, 60, 40]


def test_no_rebuilt_table_has_lost_what_alembic_cannot_see(tmp_path):
    with migrated_store(tmp_path, None) as store, store.read() as db:
        made = dict(db.execute(text("SELECT name, sql FROM sqlite_master")).all())
    assert {"audit_update", "audit_delete"} <= made.keys()
    for name, table in Base.metadata.tables.items():
        assert ("AUTOINCREMENT" in made[name]) == table.dialect_options["sqlite"]["autoincrement"]
