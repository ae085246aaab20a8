"""One attempt at a job. This runs in a child process, which can be killed or run out of memory harmlessly."""

import gc
import os
import sys
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import structlog
from joblib import cpu_count, parallel_config
from tenacity import Retrying, retry_if_exception_type, wait_fixed
from threadpoolctl import threadpool_limits

from loamlight.errors import DatabaseDownError, LoamlightError, UnavailableError
from loamlight.jobs import kinds, lifecycle
from loamlight.jobs.kinds.base import Publish
from loamlight.jobs.processes import follow_parent
from loamlight.logs import configure_logging
from loamlight.settings import Settings
from loamlight.store.database import Store

PROGRESS_SECONDS = 0.25
MEMORY_REMEDY = "Use fewer samples or bands (a resample step helps), or give the worker more memory."


# Calls a function, and waits out a database outage.
patiently = Retrying(retry=retry_if_exception_type(DatabaseDownError), wait=wait_fixed(1))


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
            gc.collect()  # a failed job's traceback holds its arrays in a cycle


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
            with suppress(UnavailableError), store.write("system") as db:
                lifecycle.set_progress(db, job_id, attempt, share)
            reported = time.monotonic()

    def compute() -> tuple[str, Publish]:
        with store.read() as db:
            job = lifecycle.find(db, job_id)
            request = kinds.parse(job.request)
        # The cores go to folds, recipes or trees. On a busy machine BLAS threads only wait for each other.
        with threadpool_limits(1), parallel_config("threading", n_jobs=threads):
            return job.created_by, request.run(store, progress)

    def conclude() -> None:
        with store.write(actor) as db:
            if job := lifecycle.hold(db, job_id, attempt):
                lifecycle.finish(db, job, "succeeded", result=publish(db).model_dump(mode="json"))

    actor, publish = patiently(compute)
    patiently(conclude)
