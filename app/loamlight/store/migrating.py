"""Bring a database's tables up to date, losing nothing."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine, func, select

import loamlight
from loamlight.errors import InputError, UnavailableError, listed
from loamlight.store.database import WRITING, outages_explained
from loamlight.store.tables import Base

_PACKAGE = Path(loamlight.__file__).parent
# The wheel carries the revisions inside the package; a checkout has them at its root.
MIGRATIONS = _PACKAGE / "migrations" if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parents[1] / "migrations"


def upgrade(engine: Engine, *, keep_copy: bool = True) -> None:
    """Apply all missing revisions, or none. Any number of processes may call this at once."""
    with changing_tables(engine) as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        scripts = ScriptDirectory.from_config(config)
        revision = MigrationContext.configure(connection).get_current_revision()
        if revision == scripts.get_current_head():
            return
        if revision and revision not in {script.revision for script in scripts.walk_revisions()}:
            raise InputError(f"This data was written by a newer Loamlight (revision {revision}); upgrade Loamlight.")
        if revision and keep_copy and engine.dialect.name == "sqlite":
            _keep_copy(Path(str(engine.url.database)), revision)
        command.upgrade(config, "head")
        check_keys(connection)


@contextmanager
def changing_tables(engine: Engine) -> Iterator[Connection]:
    """Open the transaction in which revisions run.

    SQLite alters a table by dropping and rebuilding it. With foreign keys on, the drop would delete its children.
    """
    with outages_explained(), engine.connect() as connection:
        if engine.dialect.name == "sqlite":
            connection.detach()  # the pool must never hand this one on
            connection.exec_driver_sql("PRAGMA foreign_keys=OFF")  # ignored inside a transaction
            connection.commit()
        with connection.execution_options(**WRITING).begin():
            if engine.dialect.name != "sqlite":
                connection.execute(select(func.pg_advisory_xact_lock(func.hashtextextended("migrations", 0))))
            yield connection


def check_keys(connection: Connection) -> None:
    """Refuse a SQLite database whose foreign keys are broken. Postgres never stopped checking them."""
    if connection.dialect.name != "sqlite":
        return
    if broken := {table for table, *_ in connection.exec_driver_sql("PRAGMA foreign_key_check")}:
        raise UnavailableError(
            f"Upgrading would leave rows of {listed(sorted(broken))} without their owners, so the database was left"
            " as it was. Keep using the release before, and report this."
        )


def is_ours(name: str | None, kind: str, _parents: object) -> bool:
    """Whether Alembic should compare this object. On SQLite, DBOS keeps its tables beside ours."""
    return kind != "table" or name in Base.metadata.tables


def _keep_copy(path: Path, revision: str) -> None:
    """Copy the database beside itself. The caller holds the write lock, so this is the state to be migrated."""
    kept, partial = path.with_name(f"{path.name}.{revision}"), path.with_name(f"{path.name}.partial")
    try:
        partial.unlink(missing_ok=True)
        partial.touch(mode=0o600)
        with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(partial)) as target:
            source.backup(target)
        partial.replace(kept)
    except (OSError, sqlite3.Error) as error:
        partial.unlink(missing_ok=True)
        raise UnavailableError(
            f"The database was not upgraded, since no copy could be kept as {kept} ({error}); make room for one."
        ) from error
