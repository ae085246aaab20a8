"""Throwaway databases: SQLite, and Postgres when LOAMLIGHT_TEST_POSTGRES names a server."""

import os
from contextlib import contextmanager
from uuid import uuid4

import pytest
from sqlalchemy import make_url

POSTGRES = os.environ.get("LOAMLIGHT_TEST_POSTGRES")
if POSTGRES:
    import psycopg  # not installed everywhere


@contextmanager
def new_database(kind, copy_of=None):
    """Its URL; None for SQLite, which lives in the data folder. It is empty, unless it copies the one at a URL."""
    if kind == "sqlite":
        yield None
        return
    name = f"loamlight_test_{uuid4().hex}"
    with psycopg.connect(POSTGRES, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name} TEMPLATE {make_url(copy_of).database if copy_of else 'template1'}")
        try:
            yield make_url(POSTGRES).set(database=name).render_as_string(hide_password=False)
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def database_down(store):
    """Postgres drops its connections and refuses new ones. SQLite's folder goes missing, as a volume may."""
    if store.is_sqlite:
        folder = store.settings.data_dir
        store.engine.dispose()
        away = folder.rename(folder.with_name("away"))
        yield
        away.rename(folder)
        return
    name = store.engine.url.database
    with psycopg.connect(POSTGRES, autocommit=True) as server:
        server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        server.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name])
        yield
        server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


def on_one_database(kind):
    """Marks a long test that runs once: on this kind of database if there is one, and otherwise on SQLite."""
    return pytest.mark.parametrize("database_kind", [kind if POSTGRES else "sqlite"], indirect=True)
