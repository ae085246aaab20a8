"""What is done. A LIMS takes result files away, so it is noted in a folder of small files.

A request is planned, its result is staged, the request is noted, and the result is renamed into place. After a crash, a
plan that is noted only needs finishing, and one that is not is sent again under the same Idempotency-Key.
"""

import hashlib
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter

from loamlight.atomic import write_readable
from loamlight.schemas.readings import File
from loamlight.watch.inbox import Saved

_NAMES = TypeAdapter(list[str])


class Entry(BaseModel):
    name: str
    identity: str  # of its name and content, as release 0.1.0 noted it
    content: str  # of its content alone


class PlannedRequest(BaseModel):
    identity: str
    files: list[Entry]
    replicates: str | None


class Ledger:
    def __init__(self, folder: Path, settings: list[Any]) -> None:
        """With other `settings`, such as another model, nothing is done yet."""
        self.folder, self.settings = folder, settings
        for part in ("plans", "contents", "names"):
            (folder / part).mkdir(parents=True, exist_ok=True)

    def entry(self, file: File) -> Entry:
        return Entry(name=file.name, identity=self._hash(file.name, file.content), content=self._hash("", file.content))

    def is_done(self, identity: str) -> bool:
        return (self.folder / identity).exists()

    def look_up(self, saved: Saved, present: Collection[str]) -> str | None:
        """Mark a file as done or as new. If it was done under a name that is no longer `present`, return that.

        A copy beside its original is another scan.
        """
        if (file := saved.read()) is None:
            return None
        entry, former = self.entry(file), None
        if not self.is_done(entry.identity):
            former = next((name for name in self._names(entry) if name not in present), None)
            if former is None:
                saved.is_new_name = not (self.folder / "names" / self._hash(entry.name)).exists()
                return None
        elif self.staged(entry.identity).exists():
            self.plan([entry], None)  # to be finished; release 0.1.0 made no plans
        self.note(entry, instead_of=former)  # also if it was done, since 0.1.0 noted too little to tell a rename
        saved.done = True
        return former

    def note(self, entry: Entry, instead_of: str | None = None) -> None:
        if not self.is_done(entry.identity):
            write_readable(self.folder / entry.identity, b"")
        if entry.name not in (names := self._names(entry)):
            (self.folder / "names" / self._hash(entry.name)).touch()
            kept = [name for name in names if name != instead_of]
            write_readable(self.folder / "contents" / entry.content, _NAMES.dump_json([*kept, entry.name]))

    def plan(self, files: Sequence[Entry], replicates: str | None) -> PlannedRequest:
        identity = files[0].identity
        if replicates or len(files) > 1:
            identity = self._hash(ascii([replicates, *(entry.identity for entry in files)]))
        plan = PlannedRequest(identity=identity, files=list(files), replicates=replicates)
        write_readable(self.folder / "plans" / f"{identity}.json", plan.model_dump_json().encode())
        return plan

    def open_plans(self) -> list[PlannedRequest]:
        return [
            PlannedRequest.model_validate_json(path.read_bytes())
            for path in sorted((self.folder / "plans").glob("*.json"))
        ]

    def staged(self, identity: str) -> Path:
        return self.folder / f"{identity}.staged"

    def commit(self, plan: PlannedRequest) -> None:
        write_readable(self.folder / plan.identity, b"")

    def close(self, plan: PlannedRequest) -> None:
        self.staged(plan.identity).unlink(missing_ok=True)
        (self.folder / "plans" / f"{plan.identity}.json").unlink()

    def _names(self, entry: Entry) -> list[str]:
        path = self.folder / "contents" / entry.content
        return _NAMES.validate_json(path.read_bytes()) if path.exists() else []

    def _hash(self, name: str, content: bytes = b"") -> str:
        return hashlib.sha256(ascii([name, *self.settings]).encode() + content).hexdigest()
