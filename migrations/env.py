"""Alembic's entry point. Loamlight passes a connection in; the `alembic` command uses the service's own settings."""

from alembic import context

from loamlight.settings import load_settings
from loamlight.store.database import Store
from loamlight.store.migrating import changing_tables, check_keys, is_ours
from loamlight.store.tables import Base


def migrate(connection):
    context.configure(connection, target_metadata=Base.metadata, include_name=is_ours, render_as_batch=True)
    context.run_migrations()


if connection := context.config.attributes.get("connection"):
    migrate(connection)
else:
    with changing_tables(Store(load_settings()).engine) as connection:
        migrate(connection)
        check_keys(connection)
