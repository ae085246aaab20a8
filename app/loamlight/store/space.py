"""Disk space under SQLite: never committing more than fits, and giving back what is no longer used."""

import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import Connection

from loamlight.errors import DiskFullError

FULL = "The database's disk is full, so nothing was stored; free some space and try again."
RESERVE_BYTES = 2**25
UNWRITTEN_BYTES = 2**22  # what a commit may still add to the log
PAGES_AT_ONCE = 64


class Space:
    def __init__(self, database: Path) -> None:
        self.database = database
        self.reserve = database.with_suffix(".reserve")

    def check_commit(self, connection: Connection) -> None:
        """Refuse a commit that the disk cannot hold.

        A commit is in the log at first. If the main file had no room for it too, the log could never be emptied.
        """
        size = connection.exec_driver_sql("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        growth = size.scalar_one() - self.database.stat().st_size
        if growth > 0 and growth + UNWRITTEN_BYTES > self._free():
            raise DiskFullError(FULL)

    def empty_log(self) -> None:
        """Truncate the log, which keeps its size even after a failed write. A long reader can put this off."""
        with suppress(sqlite3.Error), self._connect() as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def shrink(self) -> bool:
        """Give back a few unused pages, and say whether there were any. A file from release 0.1.0 cannot."""
        with suppress(sqlite3.Error), self._connect() as connection:
            (before,) = connection.execute("PRAGMA freelist_count").fetchone()
            if before:
                connection.executescript(f"PRAGMA incremental_vacuum({PAGES_AT_ONCE}); PRAGMA wal_checkpoint(PASSIVE)")
            return bool(connection.execute("PRAGMA freelist_count").fetchone()[0] < before)
        return False

    def keep_reserve(self) -> None:
        """Set some disk space aside, since deleting is a write too."""
        with suppress(OSError):
            if not self.reserve.exists() and self._free() > 2 * RESERVE_BYTES:
                self.reserve.write_bytes(bytes(RESERVE_BYTES))

    def release_reserve(self) -> None:
        self.reserve.unlink(missing_ok=True)

    def _free(self) -> int:
        return shutil.disk_usage(self.database.parent).free

    def _connect(self) -> closing[sqlite3.Connection]:
        """Connect outside the pool, whose connections would wait for minutes."""
        return closing(sqlite3.connect(f"{self.database.as_uri()}?mode=rw", timeout=1, isolation_level=None, uri=True))
