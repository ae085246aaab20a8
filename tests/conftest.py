"""Tests that use a database run on SQLite, and on Postgres too when LOAMLIGHT_TEST_POSTGRES names a server."""

import shutil
from contextlib import ExitStack, closing, contextmanager
from functools import cache

import pytest
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

from loamlight.api.admission import Admission
from loamlight.jobs import queue
from loamlight.lab.access import keys
from loamlight.logs import configure_logging
from loamlight.server import create_app
from loamlight.settings import Settings
from loamlight.store.database import Store
from tests.databases import POSTGRES, new_database
from tests.lab import KEY, Lab, Service

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
threadpool_limits(1)
configure_logging("error")


def opened_store(folder, database_url):
    return closing(Store(Settings(data_dir=folder, database_url=database_url, admin_key=KEY, job_threads=1)))


@contextmanager
def migrated_store(folder, database_url):
    with opened_store(folder, database_url) as store:
        queue.migrate(store)
        yield store


@pytest.fixture(scope="session", params=["sqlite", "postgres"] if POSTGRES else ["sqlite"])
def database_kind(request):
    return request.param


@pytest.fixture
def database_url(database_kind):
    with new_database(database_kind) as url:
        yield url


@pytest.fixture(scope="session")
def templates(app, tmp_path_factory):
    """Gives the data folder and URL of a migrated and prepared database. Copying it is quicker than making it."""
    with ExitStack() as databases:

        @cache
        def made(kind, prepare):
            folder, url = tmp_path_factory.mktemp("template"), databases.enter_context(new_database(kind))
            with migrated_store(folder, url) as store:
                if prepare:
                    with lab_on(app, store) as lab:
                        prepare(lab)
            return folder, url

        yield made


@pytest.fixture
def preparation():
    """Override this with a function of a lab, which then runs once for all the tests that start from its work."""


@pytest.fixture
def store(tmp_path, database_kind, templates, preparation):
    folder, original = templates(database_kind, preparation)
    with (
        new_database(database_kind, copy_of=original) as url,
        opened_store(shutil.copytree(folder, tmp_path / "data"), url) as store,
    ):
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
    app.state.admission = Admission(store.settings.large_requests)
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
