"""A worker process: takes jobs from the queue, revives those of dead workers, and sends webhooks."""

import os
import signal
import socket
import threading
import time
from contextlib import closing, suppress
from typing import NoReturn
from uuid import uuid4

import structlog
from dbos import DBOS, DBOSPortableJSONSerializer

from loamlight.errors import UnavailableError
from loamlight.jobs import heartbeats, lifecycle, queue, webhook_sender
from loamlight.jobs.processes import follow_parent
from loamlight.jobs.runner import Runner
from loamlight.lab.access import idempotency
from loamlight.lab.predictions import retention
from loamlight.logs import configure_logging
from loamlight.settings import Settings
from loamlight.store.database import Store, patiently

POLL_SECONDS = 0.05
BEATS_PER_TIMEOUT = 6
TIDY_SECONDS = 3600


def work_for_parent(settings: Settings) -> NoReturn:
    follow_parent()
    configure_logging(settings.log_level)
    run_worker(Store(settings), signal.SIGTERM)


def run_worker(store: Store, *stop_signals: signal.Signals) -> NoReturn:
    # Each start needs its own id: two workers that shared one would run the same job at once.
    worker_id, stop = f"{socket.gethostname()}-{uuid4().hex[:8]}", threading.Event()
    structlog.contextvars.bind_contextvars(worker_id=worker_id)
    runner = Runner(store)
    patiently(lambda: _beat(store, worker_id))  # before any job is taken, so that its owner's death can be seen
    _launch(store, worker_id, runner)
    for number in stop_signals:
        signal.signal(number, lambda *_: stop.set())
    threading.Thread(target=webhook_sender.deliver_until, args=(store, stop), daemon=True).start()
    threading.Thread(target=_keep_tidy, args=(store, stop), daemon=True).start()
    structlog.get_logger().info("worker started")
    try:
        _keep_watch(store, worker_id, stop)
    except Exception:
        structlog.get_logger().exception("worker crashed")
    runner.stop()
    with suppress(UnavailableError), store.write("system") as resignation:
        heartbeats.resign(resignation, worker_id)
    os._exit(0 if stop.is_set() else 1)  # a normal exit would wait for the abandoned job


def _launch(store: Store, worker_id: str, runner: Runner) -> None:
    DBOS(
        config={
            "name": queue.APPLICATION,
            "system_database_url": queue.database_url(store),
            "application_version": queue.APPLICATION_VERSION,
            "executor_id": worker_id,
            "serializer": DBOSPortableJSONSerializer(),
            "run_migrations": False,
            "sys_db_pool_size": 4,
            "log_level": "WARNING",
        }
    )

    @DBOS.step()
    def attempt(job_id: str) -> None:
        runner.run(job_id)

    # The job's own record counts attempts and gives up first, with a message.
    @DBOS.workflow(name=queue.WORKFLOW, max_recovery_attempts=10 * lifecycle.MOST_ATTEMPTS)
    def run_job(job_id: str) -> None:
        attempt(job_id)

    DBOS.launch()
    DBOS.register_queue(queue.QUEUE, worker_concurrency=1, polling_interval_sec=POLL_SECONDS)


def _keep_tidy(store: Store, stop: threading.Event) -> None:
    while not stop.is_set():
        try:
            with closing(queue.Queue(store)) as jobs:
                jobs.prune()
            store.give_space_back()
        except Exception as error:  # DBOS raises its own, and the next round may succeed
            structlog.get_logger().warning("tidying failed", cause=str(error))
        stop.wait(TIDY_SECONDS)


def _beat(store: Store, worker_id: str) -> list[str]:
    """Returns the workers that have fallen silent."""
    with store.write("system") as db:
        heartbeats.beat(db, worker_id)
        idempotency.forget_old(db)
        retention.forget_old_scans(db, store.settings.keep_scans_days)
        return heartbeats.living_and_dead(db, store.settings.worker_timeout_seconds)[1]


def _keep_watch(store: Store, worker_id: str, stop: threading.Event) -> None:
    """DBOS does not notice a dead worker, so workers watch each other."""
    interval = store.settings.worker_timeout_seconds / BEATS_PER_TIMEOUT
    last_beat, steady_beats = time.monotonic(), 0
    while not stop.wait(interval):
        with suppress(UnavailableError):
            dead = _beat(store, worker_id)
            # After an outage or a long write everyone looks dead, so the others first get time to beat.
            steady_beats = steady_beats + 1 if time.monotonic() - last_beat < 2 * interval else 0
            last_beat = time.monotonic()
            if dead and steady_beats >= 2:
                revived = DBOS.recover_workflows(dead)
                structlog.get_logger().info("workers gone", workers=dead, jobs_revived=len(revived))
                with store.write("system") as db:
                    heartbeats.forget(db, dead)
