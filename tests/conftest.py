"""Tests that use a database run on SQLite, and on Postgres too when LOAMLIGHT_TEST_POSTGRES names a server."""

import os
from contextlib import closing, contextmanager
from uuid import uuid4

import psycopg
import pytest
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, settings
from sqlalchemy import make_url
from threadpoolctl import threadpool_limits

from loamlight.jobs import queue
from loamlight.logs import configure_logging
from loamlight.server import create_app
from loamlight.settings import Settings
from loamlight.store import keys
from loamlight.store.database import Store
from tests.lab import KEY, Lab, Service

POSTGRES = os.environ.get("LOAMLIGHT_TEST_POSTGRES")

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
threadpool_limits(1)
configure_logging("error")


@contextmanager
def new_database(kind):
    """Its URL; None for SQLite, which lives in the data folder."""
    if kind == "sqlite":
        yield None
        return
    name = f"loamlight_test_{uuid4().hex}"
    with psycopg.connect(POSTGRES, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            yield make_url(POSTGRES).set(database=name).render_as_string(hide_password=False)
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def migrated_store(folder, database_url):
    with closing(Store(Settings(data_dir=folder, database_url=database_url, admin_key=KEY, job_threads=1))) as store:
        queue.migrate(store)
        yield store


@pytest.fixture(scope="session", params=["sqlite", "postgres"] if POSTGRES else ["sqlite"])
def database_kind(request):
    return request.param


@pytest.fixture
def database_url(database_kind):
    with new_database(database_kind) as url:
        yield url


@pytest.fixture
def store(tmp_path, database_url):
    with migrated_store(tmp_path / "data", database_url) as store:
        yield store


@pytest.fixture(scope="session")
def app(tmp_path_factory):
    """Building the routes is slow, so tests share them and bring their own store."""
    with closing(Store(Settings(data_dir=tmp_path_factory.mktemp("unused"), database_url=None))) as store:
        app = create_app(store)
    app.state.queue.close()
    return app


@contextmanager
def lab_on(app, store):
    keys.ensure_admin(store)
    app.state.store, app.state.queue = store, queue.Queue(store)
    with closing(app.state.queue), TestClient(app, headers={"Authorization": f"Bearer {KEY}"}) as http:
        yield Lab(http, store)


@pytest.fixture
def lab(app, store):
    with lab_on(app, store) as lab:
        yield lab


@pytest.fixture
def service(tmp_path, database_url):
    """Not started yet."""
    with closing(Service(tmp_path / "service", database_url)) as service:
        yield service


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
