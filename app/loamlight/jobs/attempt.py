"""One attempt at a job. This runs in a child process, which can be killed or run out of memory harmlessly."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TypeVar

import structlog
from joblib import cpu_count, parallel_config
from threadpoolctl import threadpool_limits

from loamlight.errors import DatabaseDownError, LoamlightError, UnavailableError
from loamlight.jobs import kinds
from loamlight.jobs.kinds.base import Publish
from loamlight.jobs.processes import follow_parent
from loamlight.logs import configure_logging
from loamlight.settings import Settings
from loamlight.store import jobs
from loamlight.store.database import Store

T = TypeVar("T")

PROGRESS_SECONDS = 0.25
# On smaller matrices BLAS threads gain nothing, and on a busy machine they spend their time waiting for each other.
FEWEST_FOR_THREADS = 1_000  # samples
MEMORY_REMEDY = "Use fewer samples or bands (a resample step helps), or give the worker more memory."


def patiently(action: Callable[[], T]) -> T:
    """Wait out a database outage."""
    while True:
        try:
            return action()
        except DatabaseDownError:
            time.sleep(1)


def serve_attempts(settings: Settings, parent: Connection) -> None:
    """Receive a job and attempt number, and answer with None or why it failed."""
    follow_parent()
    configure_logging(settings.log_level)
    _yield_to_the_service(settings)
    store = Store(settings)
    with suppress(EOFError):
        while True:
            job_id, attempt = parent.recv()
            parent.send(_failure_of(store, job_id, attempt))


def _yield_to_the_service(settings: Settings) -> None:
    if sys.platform != "win32":
        import resource

        os.nice(10)
        if settings.job_memory_mb:
            resource.setrlimit(resource.RLIMIT_DATA, (settings.job_memory_mb * 2**20,) * 2)
    with suppress(OSError):  # on Linux, be the first to go when memory runs out
        Path("/proc/self/oom_score_adj").write_text("1000")


def _failure_of(store: Store, job_id: str, attempt: int) -> str | None:
    try:
        run(store, job_id, attempt)
    except LoamlightError as error:
        return str(error)
    except MemoryError:
        return f"The job ran out of memory. {MEMORY_REMEDY}"
    except Exception:
        structlog.get_logger().exception("job crashed", job_id=job_id)
        return "The job met an unexpected error; the worker's log has the details under this job's id."
    return None


def run(store: Store, job_id: str, attempt: int) -> None:
    reported, threads = time.monotonic(), store.settings.job_threads or cpu_count()

    def progress(share: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > PROGRESS_SECONDS:
            with suppress(UnavailableError), store.write("system") as work:
                jobs.set_progress(work, job_id, attempt, share)
            reported = time.monotonic()

    def compute() -> tuple[str, Publish]:
        with store.read() as work:
            job = jobs.find(work, job_id)
            request = kinds.parse(job.request)
            blas_threads = threads if request.size(work) >= FEWEST_FOR_THREADS else 1
        with threadpool_limits(blas_threads), parallel_config("threading", n_jobs=threads):
            return job.created_by, request.run(store, progress)

    def conclude() -> None:
        with store.write(actor) as work:
            if job := jobs.hold(work, job_id, attempt):
                jobs.finish(work, job, "succeeded", result=publish(work).model_dump(mode="json"))

    actor, publish = patiently(compute)
    patiently(conclude)
