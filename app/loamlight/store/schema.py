"""Bring a database's tables up to date."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection

import loamlight
from loamlight.errors import InputError
from loamlight.store.tables import Base

_PACKAGE = Path(loamlight.__file__).parent
# The wheel carries the revisions inside the package; a checkout has them at its root.
MIGRATIONS = _PACKAGE / "migrations" if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parents[1] / "migrations"


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def upgrade(connection: Connection) -> None:
    try:
        command.upgrade(alembic_config(connection), "head")
    except CommandError as error:
        raise InputError(f"This data was written by a newer Loamlight ({error}); upgrade Loamlight.") from error


def is_ours(name: str | None, kind: str, _parents: object) -> bool:
    """On SQLite, DBOS keeps its tables beside ours; comparisons with the models must leave them out."""
    return kind != "table" or name in Base.metadata.tables
