"""Backups: a zip of one SQLite file and the models. That form is the same for both databases, and can be migrated."""

import errno
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Connection, func, insert, select, text, update

from loamlight import __version__
from loamlight.atomic import atomically, scratch_folder
from loamlight.errors import ConflictError, DiskFullError, InputError, UnavailableError
from loamlight.store import migrating
from loamlight.store.columns import now
from loamlight.store.database import WRITING, Store, Transaction, open_engine, outages_explained, sqlite_url
from loamlight.store.tables import AuditEntry, Base, FilePart, ModelVersion, SignIn, Webhook, Worker

FORMAT = 1
MANIFEST, DATABASE = "manifest.json", "loamlight.db"
ID_EPOCH = datetime(2025, 1, 1, tzinfo=UTC)  # ids from it fit 31 bits until 2093
TABLES = [table for table in Base.metadata.sorted_tables if table not in (Worker.__table__, SignIn.__table__)]


def back_up(store: Store, path: Path) -> list[str]:
    """Write a backup, and return any damage found. It is one snapshot, so the service may keep running."""
    try:
        with outages_explained():
            return _write_archive(store, path)
    except (DiskFullError, OSError) as error:
        if isinstance(error, OSError) and error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise UnavailableError(f"{path} cannot be written ({error.strerror}); choose another folder.") from error
        raise DiskFullError(
            f"The disk of {path} is full, so no backup was written; it needs room for about twice the database."
        ) from error


def _write_archive(store: Store, path: Path) -> list[str]:
    damage = []
    with scratch_folder(path.parent) as scratch:
        copy = scratch / DATABASE
        with _migrated(copy) as target, store.read() as db:
            _copy(db.connection(), target)
            digests = set(db.scalars(select(ModelVersion.sha256)))
        with atomically(path) as stream, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(MANIFEST, json.dumps({"format": FORMAT, "software": __version__}))
            archive.write(copy, DATABASE)
            for sha256 in sorted(digests):
                try:
                    archive.writestr(f"models_store/{store.models.path(sha256).name}", store.models.read(sha256))
                except UnavailableError as error:  # one lost model must not prevent a backup of the rest
                    damage.append(str(error))
    return damage


def restore(db: Transaction, path: Path) -> None:
    """Load a backup into a migrated database that holds nothing yet."""
    with scratch_folder(db.models.folder) as scratch:
        if db.scalar(select(AuditEntry.id).limit(1)):
            raise ConflictError("This database is in use; restore into a new data folder or an empty database.")
        copy = scratch / DATABASE
        try:
            with zipfile.ZipFile(path) as archive:
                if (version := json.loads(archive.read(MANIFEST))["format"]) not in range(1, FORMAT + 1):
                    raise InputError(
                        f"The backup has format {version}, and this release reads {FORMAT}; upgrade Loamlight."
                    )
                archive.extract(DATABASE, scratch)
                for name in archive.namelist():
                    if name.startswith("models_store/"):
                        db.models.write(archive.read(name))
        except (zipfile.BadZipFile, zlib.error, KeyError) as error:
            raise InputError(f"{path.name} is not a whole Loamlight backup ({error}); use another.") from error
        with _migrated(copy) as source:
            _copy(source, db.connection())
        # A trial restore must not post to the live LIMS.
        db.execute(update(Webhook).where(Webhook.paused.is_(None)).values(paused="restored"))
        _advance_counters(db)
        db.audit("backup.restore", "service", file=path.name)


def _advance_counters(db: Transaction) -> None:
    """Make new rows follow the restored ones, and never take an id that was given out after the backup.

    The backup cannot know those. So where ids must never return, they go on from the number of seconds since an epoch.
    """
    clock = int((now() - ID_EPOCH).total_seconds())
    for table in TABLES:
        if (counter := table.autoincrement_column) is None:
            continue
        last = db.scalar(select(func.max(counter)))
        if never_return := table.dialect_options["sqlite"]["autoincrement"]:
            last = max(clock, last or 0)
        if not db.is_sqlite:
            db.execute(select(func.setval(func.pg_get_serial_sequence(table.name, counter.name), last)))
        elif never_return:
            db.execute(text("DELETE FROM sqlite_sequence WHERE name = :name"), {"name": table.name})
            db.execute(text("INSERT INTO sqlite_sequence VALUES (:name, :last)"), {"name": table.name, "last": last})


@contextmanager
def _migrated(path: Path) -> Iterator[Connection]:
    engine = open_engine(sqlite_url(path))
    try:
        migrating.upgrade(engine, keep_copy=False)
        with engine.execution_options(**WRITING).begin() as connection:
            yield connection
    finally:
        engine.dispose()


def _copy(source: Connection, target: Connection) -> None:
    for table in TABLES:
        query = select(table).execution_options(yield_per=16 if table is FilePart.__table__ else 500)
        for rows in source.execute(query).mappings().partitions():
            target.execute(insert(table), [dict(row) for row in rows])
