import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from loamlight.errors import InputError
from loamlight.jobs import queue
from loamlight.store.schema import is_ours
from loamlight.store.tables import Base


def test_the_migrations_match_the_models(store):
    with store.read() as work:
        context = MigrationContext.configure(work.connection(), opts={"include_name": is_ours, "compare_type": True})
        assert compare_metadata(context, Base.metadata) == []


def test_data_from_a_newer_release_is_refused(store):
    with store.write("system") as work:
        work.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="newer Loamlight"):
        queue.migrate(store)
