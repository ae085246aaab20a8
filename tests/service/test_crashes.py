"""Real processes, really killed. Starting them is slow, so each test tells a longer story."""

import json
import signal
import sys
from contextlib import ExitStack, contextmanager, suppress

import httpx
import psutil
import pytest

from tests.conftest import opened_store
from tests.databases import database_down, on_one_database
from tests.lab import ENDLESS, KEY, eventually, ok
from tests.soils import made_up_soils, table

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="kills and limits processes as Linux does"),
]

HASTY = {"LOAMLIGHT_WORKER_TIMEOUT_SECONDS": "3"}
HOLD_TRAININGS = """
import sys, time
from pathlib import Path

if "--multiprocessing-fork" in sys.orig_argv:
    from loamlight.jobs.kinds.train import Train

    def held(*arguments, run=Train.run, folder=Path(__file__).parent):
        publish = run(*arguments)
        while (folder / "closed").exists():
            (folder / "waiting").touch()
            time.sleep(0.05)
        return publish

    Train.run = held
"""
DIE_WHILE_STORING = """
import os, signal
from sqlalchemy import Engine, event

@event.listens_for(Engine, "after_cursor_execute")
def die(connection, cursor, statement, *_):
    if statement.startswith("INSERT INTO scans"):
        os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture
def training(service, tmp_path):
    """A training that cannot end within its `with` block, however fast the machine is. Gives the job's id."""
    (gate := tmp_path / "gate").mkdir()
    (gate / "sitecustomize.py").write_text(HOLD_TRAININGS)
    service.environment["PYTHONPATH"] = str(gate)

    @contextmanager
    def held():
        (gate / "closed").touch()
        job_id = ok(service.submit())["id"]
        eventually((gate / "waiting").exists)
        assert service.job(job_id)["status"] == "running"
        yield job_id
        (gate / "closed").unlink()

    return held


def running(service, **job):
    job_id = ok(service.submit(**job))["id"]
    eventually(lambda: service.job(job_id)["progress"] > 0)
    assert service.job(job_id)["status"] == "running"
    return job_id


def spawned_by(process):
    children = psutil.Process(process.pid).children()
    (child,) = (child for child in children if child.status() != "zombie" and "spawn_main" in " ".join(child.cmdline()))
    return child


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == "zombie"
    return True


@on_one_database("sqlite")
def test_a_power_cut_loses_nothing_acknowledged_and_the_job_finishes_once(service, training):
    service.start(**HASTY)
    spectra, _ = service.stock()
    service.run()
    batch = service.predict(spectra[50:])
    with training() as job_id:
        service.kill()

    service.start(**HASTY)
    assert service.finish(job_id)["result"]["version"] == 2
    assert len(ok(service.get("/v1/models/soc"))["versions"]) == 2
    assert ok(service.get(f"/v1/predictions/{batch['id']}")) == batch
    assert service.predict(spectra[50:])["predictions"] == batch["predictions"]
    assert service.predict(spectra[50:], version=2)["version"] == 2
    assert ok(service.get("/ready")) == {"database": True, "model_store": True, "worker": True}

    assert KEY not in service.log()
    requests = [line for line in map(json.loads, service.log().splitlines()) if line["event"] == "request"]
    assert all(line["request_id"] for line in requests)


def test_a_crash_in_the_middle_of_storing_an_upload_leaves_none_of_it(service):
    dying = service.folder.with_name("dying")
    dying.mkdir()
    (dying / "sitecustomize.py").write_text(DIE_WHILE_STORING)
    server = service.start(workers=0, PYTHONPATH=str(dying))
    content = table(made_up_soils(250)[0], soc=range(250))
    with pytest.raises(httpx.TransportError):
        service.upload(content)
    assert server.wait() == -signal.SIGKILL

    service.start(workers=0)
    found = ok(service.get("/v1/datasets/soils"))
    assert (found["scans"], found["waiting"], found["properties"], found["bands"]) == (0, 0, [], None)
    assert ok(service.upload(content))["scans_added"] == 250


@on_one_database("postgres")
def test_the_api_and_a_worker_can_each_be_killed_during_a_job(service, training):
    first = service.launch("worker", **HASTY)
    api = service.start(workers=0, **HASTY)
    service.stock()
    with training() as job_id:
        computing = spawned_by(first)
        first.kill()
        api.kill()
        api.wait()
        eventually(lambda: is_gone(computing))

    service.launch("worker", **HASTY)
    service.start(workers=0, **HASTY)
    assert service.finish(job_id)["result"]["version"] == 1
    assert len(ok(service.get("/v1/models/soc"))["versions"]) == 1


@on_one_database("postgres")
def test_a_worker_outlives_cancellation_lack_of_memory_and_an_outage(service, training, database_url):
    server = service.start(LOAMLIGHT_JOB_MEMORY_MB="700", LOAMLIGHT_JOB_THREADS="1")
    service.stock()
    cancelled = running(service, **ENDLESS)
    worker = spawned_by(server)
    computing = spawned_by(worker)
    ok(service.post(f"/v1/jobs/{cancelled}/cancel"))
    eventually(lambda: is_gone(computing))

    killed = running(service, **ENDLESS)
    spawned_by(worker).kill()  # as the kernel does when memory runs out
    assert "out of memory" in service.finish(killed)["error"]

    service.stock(3000, 3000, "large")
    greedy = ok(service.submit(dataset="large", recipe=[{"step": "resample", "spacing": 0.11}]))["id"]
    assert "out of memory" in service.finish(greedy)["error"]

    with ExitStack() as outage:
        with training() as interrupted:
            if database_url:  # SQLite's open connections cannot be taken from a live process
                store = outage.enter_context(opened_store(service.folder, database_url))
                outage.enter_context(database_down(store))
        if database_url:
            assert service.get("/v1/datasets").status_code == 503
            eventually(lambda: service.log().count("database error") > 10)
    assert service.finish(interrupted)["status"] == service.finish(ok(service.submit())["id"])["status"] == "succeeded"
    assert spawned_by(server) == worker

    server.terminate()
    assert server.wait(60) == 0
    assert is_gone(worker)
