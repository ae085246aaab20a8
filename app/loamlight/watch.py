"""Turn scans that an instrument saves into result files for a LIMS's import folder, each exactly once.

A LIMS takes result files away, so what is done is noted in a ledger. A result is staged, then noted, then renamed into
place. After a crash, a staged result that is noted only needs its rename, and one that is not is made again under the
same Idempotency-Key.
"""

import hashlib
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from loamlight.atomic import READABLE, atomically
from loamlight.client import Client
from loamlight.errors import InputError
from loamlight.readers.upload import CLUTTER
from loamlight.schemas.predictions import ExportFormat
from loamlight.schemas.readings import File

LEDGER = ".loamlight"
REVIEW = "review"  # a subfolder for people; a LIMS imports only from the top
SENAITE_FRAME_LINES = 2  # a file of only these holds no result


@dataclass
class Watcher:
    client: Client
    models: Sequence[str]
    inbox: Path
    outbox: Path
    format: ExportFormat = "csv"
    level: float = 0.9
    settle_seconds: float = 5  # a file unchanged for this long is taken to be whole
    fields: dict[str, Any] = field(default_factory=dict)
    _unchanged_since: dict[tuple[Path, int, int], float] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if self.inbox.resolve() == self.outbox.resolve():
            raise InputError("Results would be taken for scans; give --out another folder than --watch.")
        for folder in (LEDGER, REVIEW):
            (self.outbox / folder).mkdir(parents=True, exist_ok=True)

    def poll(self) -> Iterator[str]:
        """Deal with every settled file, saying what became of each."""
        now, before = time.monotonic(), self._unchanged_since
        self._unchanged_since = {state: before.get(state, now) for state in self._states()}
        for state, since in self._unchanged_since.items():
            if state in before and now - since >= self.settle_seconds and (content := _read_if_still(*state)):
                yield from self._handle(File(state[0].name, content))
                self._unchanged_since[state] = float("inf")

    def _states(self) -> Iterator[tuple[Path, int, int]]:
        for path in sorted(self.inbox.iterdir()):
            with suppress(FileNotFoundError):
                unfinished = path.name.startswith((".", "~")) or path.suffix in (".tmp", ".part")
                if path.is_file() and not unfinished and not CLUTTER.search(path.name):
                    yield path, (status := path.stat()).st_size, status.st_mtime_ns

    def _handle(self, scan: File) -> Iterator[str]:
        what = [scan.name, list(self.models), self.level, sorted(self.fields.items())]
        identity = hashlib.sha256(ascii(what).encode() + scan.content).hexdigest()
        noted, staged = self.outbox / LEDGER / identity, self.outbox / LEDGER / f"{identity}.staged"
        name = f"{scan.name[:80]}-{identity[:8]}"
        if not noted.exists():
            try:
                run = self.client.predict(
                    self.models, [scan], level=self.level, idempotency_key=identity, **self.fields
                )
                result = self.client.export(run.run_id, self.format)
                if self.format != "senaite" or len(result.splitlines()) > SENAITE_FRAME_LINES:
                    _write(staged, result)
                if self.format == "senaite" and (omitted := self.client.omitted(run.run_id)):
                    _write(self.outbox / REVIEW / f"{name}-omitted.csv", omitted)
                    yield f"{scan.name}: some samples are not fit to import; see {REVIEW}/{name}-omitted.csv"
            except InputError as refusal:
                _write(self.outbox / REVIEW / f"{name}-refused.txt", "\n".join([*refusal.problems, ""]).encode())
                yield f"{scan.name}: refused. {refusal}"
            _write(noted, b"")
        if staged.exists():
            path = staged.replace(self.outbox / f"{name}.{'xlsx' if self.format == 'xlsx' else 'csv'}")
            yield f"{scan.name}: wrote {path.name}"


def _read_if_still(path: Path, size: int, changed: int) -> bytes | None:
    """None if the instrument has touched the file again, or still holds it locked."""
    with suppress(OSError):
        content = path.read_bytes()
        if (len(content), path.stat().st_mtime_ns) == (size, changed):
            return content
    return None


def _write(path: Path, content: bytes) -> None:
    with atomically(path, READABLE) as stream:
        stream.write(content)
