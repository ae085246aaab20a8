"""Runs jobs one at a time in a warm child process, and ends that process when its job is no longer wanted."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import structlog
from tenacity import Retrying, retry_if_exception_type, wait_fixed

from loamlight.errors import UnavailableError
from loamlight.jobs import lifecycle
from loamlight.jobs.child import MEMORY_REMEDY, serve_attempts
from loamlight.jobs.processes import SPAWN
from loamlight.store.database import Store, Transaction

T = TypeVar("T")

WATCH_SECONDS = 0.25
KILLED = -9  # the exit code after SIGKILL, which is how a system out of memory ends a process


class Runner:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._turn = threading.Lock()
        self._stopped = False
        self._start_child()

    def run(self, job_id: str) -> None:
        """Run a job, and return only once its record needs nothing more from this worker."""
        log = structlog.get_logger().bind(job_id=job_id)
        with self._turn:
            if (attempt := self._persistently(lambda db: lifecycle.begin_attempt(db, job_id))) is None:
                return
            log.info("job started", attempt=attempt)
            if failure := self._supervise(job_id, attempt):
                self._persistently(lambda db: lifecycle.fail(db, job_id, attempt, failure))
            log.info("job ended", failure=failure)

    def stop(self) -> None:
        """Abandon the job in hand for another worker to take up. The process must exit next."""
        self._stopped = True
        self._child.kill()

    def _start_child(self) -> None:
        self._pipe, far_end = SPAWN.Pipe()
        self._child = SPAWN.Process(target=serve_attempts, args=(self._store.settings, far_end), daemon=True)
        self._child.start()
        far_end.close()

    def _replace_child(self) -> int | None:
        self._child.kill()
        self._child.join()
        self._pipe.close()
        exit_code = self._child.exitcode
        if self._stopped:
            threading.Event().wait()  # returning would tell DBOS that the job is done
        self._start_child()
        return exit_code

    def _supervise(self, job_id: str, attempt: int) -> str | None:
        if not self._child.is_alive():
            self._replace_child()
        try:
            self._pipe.send((job_id, attempt))
            while not self._pipe.poll(WATCH_SECONDS):
                # The child marks the job as finished just before it answers, so give it a moment.
                if not self._is_wanted(job_id, attempt) and not self._pipe.poll(WATCH_SECONDS):
                    self._replace_child()
                    return None
            failure: str | None = self._pipe.recv()
        except (EOFError, OSError):
            exit_code = self._replace_child()
            if exit_code == KILLED:
                return f"The job's process was killed, most likely for running out of memory. {MEMORY_REMEDY}"
            return f"The job's process ended with code {exit_code}, perhaps for lack of memory; see the worker's log."
        return failure

    def _is_wanted(self, job_id: str, attempt: int) -> bool:
        with suppress(UnavailableError), self._store.read() as db:
            return lifecycle.is_latest(db, job_id, attempt)
        return True

    def _persistently(self, change: Callable[[Transaction], T]) -> T:
        """A job's status must be written, even if that means waiting for the database or for room on its disk."""
        retrying = Retrying(retry=retry_if_exception_type(UnavailableError), wait=wait_fixed(1))
        return retrying(lambda: self._store.written(change))
