"""The watched folder's files, and whether each has settled."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from loamlight.errors import InputError
from loamlight.readers.upload import CLUTTER, read_files
from loamlight.schemas.readings import File


def spelled_out(name: str) -> str:
    """Bytes that are not UTF-8 are spelled out, as in `M%fcller`, so that different names stay different."""
    return os.fsencode(name).decode(errors="backslashreplace").replace("\\x", "%")


class Contents(NamedTuple):
    scanned_at: datetime
    sample_ids: set[str]


@dataclass(eq=False)
class Saved:
    """A file, for as long as it is unchanged."""

    path: Path
    size: int
    changed: int
    place: str  # of its folder, as it stands before its name in a line of news
    since: float = field(default_factory=time.monotonic)
    settled: bool = False
    done: bool = False
    is_new_name: bool | None = None  # None until the ledger has been asked about it
    announced: bool = False  # as waiting

    @property
    def name(self) -> str:
        return spelled_out(self.path.name)

    @property
    def is_new(self) -> bool:
        """Whether the ledger was asked about it, and found it still to be sent."""
        return not self.done and self.is_new_name is not None

    @property
    def awaits_look_up(self) -> bool:
        return self.settled and not self.done and self.is_new_name is None

    def announce(self, news: str) -> list[str]:
        """The line that says why the file waits, the first time only."""
        was_announced, self.announced = self.announced, True
        return [] if was_announced else [f"{self.place}{self.name}: {news}"]

    @cached_property
    def contents(self) -> Contents:
        """When its scans were made, and of which samples. Copying can renew a file's date, so their times go first."""
        modified, scans = datetime.fromtimestamp(self.changed / 1e9), []  # noqa: DTZ006  # local, as instruments' are
        with suppress(InputError, MemoryError):
            scans = read_files([file], spectra_only=True).scans if (file := self.read()) else []
        taken_at = min((scan.taken_at for scan in scans if scan.taken_at), default=modified)
        return Contents(taken_at, {scan.sample_id for scan in scans} or {self.name})

    def read(self) -> File | None:
        """Read the file. None if it is empty, or the instrument has touched it again or still holds it locked."""
        with suppress(OSError, MemoryError):
            content = self.path.read_bytes()
            if content and (len(content), self.path.stat().st_mtime_ns) == (self.size, self.changed):
                return File(self.name, content)
        return None


class Inbox:
    def __init__(self, folder: Path, settle_seconds: float, place: str = "") -> None:
        self.folder, self.settle_seconds, self.place = folder, settle_seconds, place
        self._known: dict[tuple[Path, int, int], Saved] = {}

    def look(self) -> list[Saved]:
        before = self._known
        self._known = {state: before.get(state) or Saved(*state, self.place) for state in self._states()}
        for state, saved in self._known.items():
            saved.settled = state in before and time.monotonic() - saved.since >= self.settle_seconds
        return list(self._known.values())

    def _states(self) -> Iterator[tuple[Path, int, int]]:
        for path in sorted(self.folder.iterdir()):
            with suppress(OSError):
                unfinished = path.name.startswith((".", "~")) or path.suffix in (".tmp", ".part")
                is_sidecar = path.suffix.lower() == ".raw" and path.with_suffix(".sed").exists()
                if path.is_file() and not unfinished and not is_sidecar and not CLUTTER.search(path.name):
                    yield path, (status := path.stat()).st_size, status.st_mtime_ns
