"""Connections and transactions."""

import json
import re
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import structlog
from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, func, insert, make_url, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session
from tenacity import Retrying, retry_if_exception_type, wait_fixed

from loamlight.errors import DatabaseDownError, DiskFullError, InputError, LoamlightError
from loamlight.settings import Settings
from loamlight.store.model_files import ModelFiles
from loamlight.store.queries import Query
from loamlight.store.space import FULL, Space
from loamlight.store.tables import AuditEntry, Base

T = TypeVar("T")

SQLITE_FILE = "loamlight.db"
SQLITE_WAIT_SECONDS = 600  # for the one writer; the largest upload holds it for well under this
POSTGRES_DISK_FULL = "53100"
_AT_IN_PASSWORD = re.compile(r"://[^:/]*:[^@]*@(?![^@]*[?&]\w+=).*@")  # a second @, and not in a query's value
SEARCHED_BY = {
    "samples": "id, dataset_id, name, loose_name",
    "scans": "sample_id, sha256",
    "reference_values": "sample_id, property_id, replaced_at",
}
ANALYSED_FROM = 1000  # rows that one transaction adds to such a table
# How a transaction begins on SQLite. A writer takes the lock at once: one that began by reading could not wait for it.
READING: dict[str, Any] = {"sqlite_begin": "BEGIN"}
WRITING: dict[str, Any] = {"sqlite_begin": "BEGIN IMMEDIATE"}

# Calls a function, and waits out a database outage.
patiently = Retrying(retry=retry_if_exception_type(DatabaseDownError), wait=wait_fixed(1))


class Transaction(Session):
    """One transaction. Operations never commit, so a change and its audit entry land together or not at all."""

    actor: str
    models: ModelFiles
    owes_checkpoint = False

    @property
    def is_sqlite(self) -> bool:
        return self.get_bind().dialect.name == "sqlite"

    def lock(self, name: str) -> None:
        """Wait until no other transaction holds this name. SQLite has one writer at a time anyway."""
        if not self.is_sqlite:
            self.execute(select(func.pg_advisory_xact_lock(func.hashtextextended(name, 0))))

    def defer_checkpoint(self) -> None:
        """Put off SQLite's slow copy to its main file until after this large write, which is safe in the log."""
        if self.is_sqlite:
            self.connection().exec_driver_sql("PRAGMA wal_autocheckpoint=0")
            self.connection().detach()  # or the pool would hand the setting on
            self.owes_checkpoint = True

    def audit(self, action: str, subject: str, **detail: Any) -> None:
        self.insert(AuditEntry, [{"actor": self.actor, "action": action, "subject": subject, "detail": detail}])

    def insert_missing(self, table: type[Base], rows: Sequence[Mapping[str, Any]]) -> None:
        """Insert those of the rows whose keys the table does not hold yet."""
        dialect = sqlite if self.is_sqlite else postgresql
        self.connection().execute(dialect.insert(table).on_conflict_do_nothing(), rows)

    def insert(self, table: type[Base], rows: Sequence[Mapping[str, Any]]) -> None:
        """Insert rows that nothing in this transaction needs as objects."""
        if rows:
            self.connection().execute(insert(table), rows)
            if table.__tablename__ in SEARCHED_BY and not self.is_sqlite:
                self._keep_statistics(table.__tablename__, len(rows))

    def _keep_statistics(self, table: str, added: int) -> None:
        """Analyse a table as it grows. Autovacuum comes too late for an upload, whose queries would read it all."""
        total, due = self.info.get(table, (0, ANALYSED_FROM))
        total += added
        if total >= due:
            self.connection().exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {table} ({SEARCHED_BY[table]})")
            due = 10 * total
        self.info[table] = total, due


class Store:
    """The database and the models_store folder."""

    def __init__(self, settings: Settings) -> None:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.settings = settings
        self.models = ModelFiles(settings.data_dir / "models_store")
        self.engine = open_engine(_url(settings))
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        self.space = Space(Path(str(self.engine.url.database))) if self.is_sqlite else None
        self._writer = threading.Lock()
        self._background = ThreadPoolExecutor(1)
        self._writing = self.engine.execution_options(**WRITING)
        self._snapshot = self.engine.execution_options(
            **READING if self.is_sqlite else {"isolation_level": "REPEATABLE READ"}
        )

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """Open a transaction that sees the database as it was at its first query."""
        with outages_explained(), Transaction(self._snapshot) as db:
            db.models = self.models
            yield db

    def first(self, query: Query, **parameters: Any) -> Any:
        """Return a lone query's first row or None, without a transaction."""
        with outages_explained(), self.engine.connect() as connection:
            return connection.execute(query, parameters).first()

    @contextmanager
    def write(self, actor: str) -> Iterator[Transaction]:
        turn = self._writer if self.is_sqlite else nullcontext()  # threads queue here; SQLite would have them poll
        try:
            with outages_explained(), turn, Transaction(self._writing, expire_on_commit=False) as db:
                db.actor, db.models = actor, self.models
                yield db
                if self.space and db.in_transaction():
                    db.flush()
                    self.space.check_commit(db.connection())
                db.commit()
                if db.owes_checkpoint:
                    self._background.submit(self._checkpoint)
        except DiskFullError:
            if self.space:
                self.space.empty_log()
            raise

    def written(self, operation: Callable[[Transaction], T]) -> T:
        """Do one of the service's own operations in a transaction, for a thread or a retry to call."""
        with self.write("system") as db:
            return operation(db)

    def give_space_back(self) -> None:
        """Shrink SQLite's files in short steps, between which others can write. Postgres reuses its space by itself."""
        if self.space is None:
            return
        more = True
        while more:
            with self._writer:
                more = self.space.shrink()
        self.space.empty_log()
        self.space.keep_reserve()

    def compact(self) -> None:
        """Rewrite the whole database without its unused space. Writers wait meanwhile."""
        statements = ("PRAGMA auto_vacuum=INCREMENTAL", "VACUUM") if self.is_sqlite else ("VACUUM (FULL, ANALYZE)",)
        engine = self.engine if self.is_sqlite else self.engine.execution_options(isolation_level="AUTOCOMMIT")
        try:
            with outages_explained(), engine.connect() as connection:
                for statement in statements:
                    connection.exec_driver_sql(statement)
        finally:
            self.give_space_back()

    def _checkpoint(self) -> None:
        """Copy the log to the main file. If this fails, the next commit does it."""
        with self.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").all()

    def close(self) -> None:
        self._background.shutdown()
        self.engine.dispose()


def sqlite_url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path.resolve()))


def _url(settings: Settings) -> URL:
    if settings.database_url is None:
        path = settings.data_dir / SQLITE_FILE
        if not path.exists():  # never open an existing one: closing it would drop this process's SQLite locks
            path.touch(mode=0o600)
        return sqlite_url(path)
    given = settings.database_url.get_secret_value()
    if _AT_IN_PASSWORD.search(given):  # the rest of it would be taken for the host, which errors name
        raise InputError("Write an @ in the password of LOAMLIGHT_DATABASE_URL as %40.")
    try:
        url = make_url(given)
    except (exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        raise InputError(
            "LOAMLIGHT_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/NAME; unset it for SQLite."
        )
    if find_spec("psycopg") is None:
        raise InputError(
            "Postgres needs the psycopg package, which is not installed. Install PostgreSQL's client library and run"
            " `pip install psycopg`, or unset LOAMLIGHT_DATABASE_URL for SQLite."
        )
    return url.set(drivername="postgresql+psycopg")


def open_engine(url: URL) -> Engine:
    engine = partial(
        create_engine,
        url,
        pool_size=10,
        pool_use_lifo=True,  # the connection used last has the warmest cache
        hide_parameters=True,
        json_serializer=json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode,
    )
    if url.get_backend_name() != "sqlite":
        return engine(max_overflow=10, pool_timeout=60, pool_pre_ping=True, connect_args={"connect_timeout": 5})
    # With no limit on connections, a reader never waits.
    options = {"timeout": SQLITE_WAIT_SECONDS, "isolation_level": None}
    made = engine(max_overflow=-1, connect_args=options)
    event.listen(made, "connect", _configure_sqlite)
    event.listen(made, "begin", _begin_sqlite)
    return made


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    if connection.execute("PRAGMA page_count").fetchone() == (0,):
        connection.execute("PRAGMA page_size=16384")  # spectra are large rows
        connection.execute("PRAGMA auto_vacuum=INCREMENTAL")
    pragmas = (
        "secure_delete=FAST",  # some builds overwrite all that is deleted, which needs as much room in the log
        "journal_mode=WAL",
        "synchronous=FULL",
        "foreign_keys=ON",
        "journal_size_limit=67108864",
    )
    for pragma in pragmas:
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    if statement := connection.get_execution_options().get("sqlite_begin"):
        connection.exec_driver_sql(statement)


@contextmanager
def outages_explained() -> Iterator[None]:
    try:
        yield
    except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
        raise _explained(getattr(error, "orig", error)) from error
    except (exc.DataError, UnicodeEncodeError) as error:
        raise InputError(
            "The request holds text or a number that cannot be stored, such as a NUL character."
        ) from error


def _explained(cause: BaseException) -> LoamlightError:
    structlog.get_logger().warning("database error", cause=str(cause))
    full = getattr(cause, "sqlite_errorcode", None) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE)
    if full or getattr(cause, "sqlstate", None) == POSTGRES_DISK_FULL:
        return DiskFullError(FULL)
    return DatabaseDownError("The database cannot be reached or written; try again shortly. The log gives the cause.")
