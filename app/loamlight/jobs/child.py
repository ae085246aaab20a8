"""The process in which jobs compute. It can be killed or run out of memory harmlessly."""

import gc
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

import structlog

from loamlight.errors import LoamlightError
from loamlight.jobs.processes import follow_parent
from loamlight.logs import configure_logging
from loamlight.settings import Settings
from loamlight.store.database import Store

MEMORY_REMEDY = "Use fewer samples or bands (a resample step helps), or give the worker more memory."


def serve_attempts(settings: Settings, parent: Connection) -> None:
    """Receive a job and attempt number, and answer with None or why it failed."""
    follow_parent()
    gc.disable()  # the libraries leave no garbage, and searching them for it would delay every job
    from loamlight.jobs.attempt import run  # here, so that the worker that starts this process needs no numerics

    gc.freeze()
    gc.enable()
    configure_logging(settings.log_level)
    _yield_to_the_service(settings)
    store = Store(settings)
    with suppress(EOFError):
        while True:
            job_id, attempt = parent.recv()
            parent.send(_failure_of(job_id, partial(run, store, job_id, attempt)))
            gc.collect()  # a failed job's traceback holds its arrays in a cycle


def _yield_to_the_service(settings: Settings) -> None:
    if sys.platform != "win32":
        import resource

        os.nice(10)
        if settings.job_memory_mb:
            resource.setrlimit(resource.RLIMIT_DATA, (settings.job_memory_mb * 2**20,) * 2)
    with suppress(OSError):  # on Linux, be the first to go when memory runs out
        Path("/proc/self/oom_score_adj").write_text("1000")


def _failure_of(job_id: str, attempt: Callable[[], None]) -> str | None:
    try:
        attempt()
    except LoamlightError as error:
        return str(error)
    except MemoryError:
        return f"The job ran out of memory. {MEMORY_REMEDY}"
    except Exception:
        structlog.get_logger().exception("job crashed", job_id=job_id)
        return "The job met an unexpected error; the worker's log has the details under this job's id."
    return None
