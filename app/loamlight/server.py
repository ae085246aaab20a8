"""The whole service in one command: the API and pages here, and each worker in a process of its own."""

import gc
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from multiprocessing.process import BaseProcess
from typing import Any

import httpx
import structlog
import uvicorn
from fastapi import FastAPI
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from loamlight.errors import UnavailableError
from loamlight.jobs import queue
from loamlight.jobs.processes import SPAWN
from loamlight.jobs.worker import work_for_parent
from loamlight.lab.access import keys
from loamlight.logs import configure_logging
from loamlight.settings import Settings
from loamlight.store.database import Store

STOP_SECONDS = 10


def create_app(store: Store) -> FastAPI:
    # These load the numerics, which takes seconds. By now the workers have been started, and load theirs meanwhile.
    from loamlight.api.app import create_api
    from loamlight.web import add_pages

    app = create_api(store)
    add_pages(app)
    return app


def wait_for_stop() -> None:
    """Block until Ctrl-C or SIGTERM."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    while not stop.wait(1):  # Windows runs no handler during an endless wait
        pass


@contextmanager
def running(settings: Settings, host: str, port: int, workers: int) -> Iterator[tuple[Store, str]]:
    """Migrate, then serve until the block ends. Yields the store and the address."""
    configure_logging(settings.log_level)
    log = structlog.get_logger()
    with _listening(host, port) as listener, closing(Store(settings)) as store:
        if store.space:
            store.space.empty_log()  # a crash may have left it large
        queue.migrate(store)
        store.give_space_back()
        if path := keys.ensure_admin(store):
            log.warning("made the first admin key; read it from this file", path=str(path))
        url = str(httpx.URL(scheme="http", host=host, port=listener.getsockname()[1]))
        with _supervised_workers(settings, workers), _answering(create_app(store), listener):
            log.info("serving", url=url, data_dir=str(settings.data_dir), workers=workers)
            yield store, url


def _listening(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UnavailableError(f"Cannot listen on {host}:{port} ({error.strerror}); choose another --port.") from error


@contextmanager
def _answering(app: FastAPI, listener: socket.socket) -> Iterator[None]:
    options: dict[str, Any] = {"timeout_graceful_shutdown": STOP_SECONDS, "timeout_keep_alive": 75}
    http = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, **options))
    gc.freeze()  # or every full collection walks all the libraries, and stalls the request that set it off
    thread = threading.Thread(target=http.run, args=([listener],))
    with threadpool_limits(1):  # requests already run side by side, so more BLAS threads would only fight them
        thread.start()
        try:
            yield
        finally:
            http.should_exit = True
            thread.join()


@contextmanager
def _supervised_workers(settings: Settings, count: int) -> Iterator[None]:
    shared = settings.model_copy(update={"job_threads": settings.job_threads or max(1, cpu_count() // max(count, 1))})
    stop = threading.Event()

    def started() -> BaseProcess:
        process = SPAWN.Process(target=work_for_parent, args=(shared,))
        process.start()
        return process

    def supervise() -> None:
        processes = [started() for _ in range(count)]
        while not stop.wait(1):
            processes = [process if process.is_alive() else started() for process in processes]
        for process in processes:
            process.terminate()
        for process in processes:
            process.join(STOP_SECONDS)
            process.kill()

    supervisor = threading.Thread(target=supervise)
    supervisor.start()
    try:
        yield
    finally:
        stop.set()
        supervisor.join()
