"""From settled files to requests, and from their replies to result files."""

import math
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from loamlight.atomic import write_readable
from loamlight.client import Client
from loamlight.client.exports import Export, suffix_of
from loamlight.errors import InputError, UnavailableError, listed
from loamlight.schemas.predictions import ExportFormat
from loamlight.schemas.readings import File
from loamlight.watch.grouping import Group, groups
from loamlight.watch.inbox import Inbox, Saved
from loamlight.watch.ledger import Ledger, PlannedRequest

LEDGER = ".loamlight"
REVIEW = "review"  # a subfolder for people; a LIMS imports only from the top
MOST_CONTROLS = 10_000
WRITING_SECONDS = 5
REPACKING_SECONDS = 120  # of a dish; only a pause shows that a sample has all its replicates
NAME_CHARACTERS, NAME_BYTES = 80, 200  # of a scan's name in its result's; a file's name holds 255 bytes


@dataclass
class Watcher:
    client: Client
    models: Sequence[str]
    inbox: Path
    outbox: Path
    format: ExportFormat = "csv"
    level: float = 0.9
    settle_seconds: float | None = None  # a file unchanged for this long is taken to be whole
    fields: dict[str, Any] = field(default_factory=dict)
    replicates: str | None = None  # across files
    ask_again_seconds: float = 30  # about a table in doubt, whose mapping may have been confirmed meanwhile

    def __post_init__(self) -> None:
        if self.inbox.resolve() == self.outbox.resolve():
            raise InputError("Results would be taken for scans; give --out another folder than --watch.")
        check_replicates(self.replicates)
        (self.outbox / REVIEW).mkdir(parents=True, exist_ok=True)
        self._asked: dict[str, float] = {}  # when each plan was last refused as in doubt
        self._units = ""  # as last said
        usual = REPACKING_SECONDS if self.replicates == "prefix" else WRITING_SECONDS
        self._inbox = Inbox(self.inbox, usual if self.settle_seconds is None else self.settle_seconds)
        self._ledger = Ledger(self.outbox / LEDGER, [list(self.models), self.level, sorted(self.fields.items())])

    def poll(self) -> Iterator[str]:
        """Deal with every settled file, saying what became of each. A failure is raised after the others are done."""
        files = self._inbox.look()
        present = {saved.name: saved for saved in files}
        failures: list[Exception] = []
        for plan in self._ledger.open_plans():
            with put_off(failures):
                yield from self._resume(plan, present)
        planned = {entry.name for plan in self._ledger.open_plans() for entry in plan.files}
        unsent = [saved for saved in files if saved.name in planned and saved.settled]
        files = [saved for saved in files if saved.name not in planned]
        for saved in files:
            with put_off(failures):
                if saved.awaits_look_up and (former := self._ledger.look_up(saved, present)):
                    yield f"{saved.name}: done already, as {former}"
        sendings = [(group, self._begin(group, present)) for group in groups(files, self.replicates)]
        yield from send_in_turn(self.client, sendings, unsent, failures)
        if failures:
            raise failures[0]

    def _begin(self, group: Group, present: Mapping[str, Saved]) -> Iterator[str]:
        if files := read_group(group.files):
            plan = self._ledger.plan([self._ledger.entry(file) for file in files], self.replicates)
            yield from self._predict(plan, files)
            yield from self._finish(plan, present)

    def _resume(self, plan: PlannedRequest, present: Mapping[str, Saved]) -> Iterator[str]:
        """With the same files, whatever has arrived since."""
        if not self._ledger.is_done(plan.identity):
            group = [present[entry.name] for entry in plan.files if entry.name in present]
            is_too_soon = time.monotonic() < self._asked.get(plan.identity, -math.inf) + self.ask_again_seconds
            if is_too_soon or not all(saved.settled for saved in group):
                return
            files = read_group(group)
            if [self._ledger.entry(file) for file in files] != plan.files:
                self._ledger.close(plan)
                return
            yield from self._predict(plan, files)
        yield from self._finish(plan, present)

    def _predict(self, plan: PlannedRequest, files: Sequence[File]) -> Iterator[str]:
        names, name = listed((file.name for file in files), 3), result_name(files[0].name, plan.identity)
        fields: dict[str, Any] = self.fields | ({"replicates": plan.replicates} if plan.replicates else {})
        refused = self.outbox / REVIEW / f"{name}-refused.txt"
        try:
            run = self.client.predict(self.models, files, level=self.level, idempotency_key=plan.identity, **fields)
            export = Export(partial(self.client.export, run.run_id), self.format)
            refused.unlink(missing_ok=True)
            if not export.is_empty:
                write_readable(self._ledger.staged(plan.identity), export.content)
            if export.units != self._units:
                self._units = export.units
                yield export.units
            if export.omitted:
                write_readable(self.outbox / REVIEW / f"{name}-omitted.csv", export.omitted)
                yield f"{names}: SENAITE will not take some samples; see {REVIEW}/{name}-omitted.csv"
        except InputError as refusal:
            write_readable(refused, "\n".join([*refusal.problems, ""]).encode())
            if plan.identity not in self._asked:
                yield f"{names}: refused. {refusal}"
            if any(problem.code == "in_doubt" for problem in refusal.problems):
                self._asked[plan.identity] = time.monotonic()
                return
        self._ledger.commit(plan)

    def _finish(self, plan: PlannedRequest, present: Mapping[str, Saved]) -> Iterator[str]:
        if not self._ledger.is_done(plan.identity):
            return
        for entry in plan.files:
            self._ledger.note(entry)
            if saved := present.get(entry.name):
                saved.is_new_name = None  # to be looked up again, since it may have changed meanwhile
        scan, staged = plan.files[0].name, self._ledger.staged(plan.identity)
        name = result_name(scan, plan.identity) + suffix_of(self.format)
        if has_result := staged.exists():
            staged.replace(self.outbox / name)
        self._ledger.close(plan)
        if has_result:
            yield f"{scan}: wrote {name}"


def send_in_turn(
    client: Client, sendings: Sequence[tuple[Group, Iterator[str]]], unsent: list[Saved], failures: list[Exception]
) -> Iterator[str]:
    """Carry out each group's sending, up to one that would overtake a control soil that is still `unsent`."""
    unsent += [saved for group, _ in sendings for saved in group.files if not saved.settled]
    for group, sending in sendings:
        is_ready = any(saved.is_new_name is not None for saved in group.files)
        if is_ready and (control := _control_before(client, group, unsent)):
            yield from control.announce("later scans wait for this control soil")
            return
        is_known = all(saved.done or saved.is_new for saved in group.files)
        if is_known and group.lacks:
            yield from group.files[0].announce(f"waiting for {group.lacks}")
        elif is_known:
            with put_off(failures):
                yield from sending
        if not group.lacks:  # whatever is still new met a fault, or is in doubt
            unsent += [saved for saved in group.files if saved.is_new]


def _control_before(client: Client, group: Group, unsent: Sequence[Saved]) -> Saved | None:
    """A control soil's file that could not be sent yet. Samples scanned after it must not overtake it."""
    if earlier := [saved for saved in unsent if (saved.contents.scanned_at, saved.changed) <= group.moment()]:
        # These are slow to import, and seldom needed.
        from loamlight.lab.datasets.matching import loosened
        from loamlight.lab.predictions.control_soils import control_of

        controls = {loosened(control.sample_id) for control in client.controls(limit=MOST_CONTROLS).items}
        for saved in earlier:
            if any(control_of(sample_id, controls) for sample_id in saved.contents.sample_ids):
                return saved
    return None


def check_replicates(rule: str | None) -> None:
    if rule and not re.fullmatch(r"prefix|[1-9][0-9]{0,3}", rule):
        raise InputError("In a watched folder, --replicates must be prefix or the number of scans of each sample.")


@contextmanager
def put_off(failures: list[Exception]) -> Iterator[None]:
    try:
        yield
    except (UnavailableError, OSError) as error:
        failures.append(error)


def read_group(group: Sequence[Saved]) -> list[File]:
    """All of them, or none."""
    files = [file for saved in group if (file := saved.read())]
    return files if len(files) == len(group) else []


def result_name(scan: str, identity: str) -> str:
    """Without the characters that a Windows share refuses."""
    short = scan[:NAME_CHARACTERS].encode()[:NAME_BYTES].decode(errors="ignore")
    return re.sub(r'[\x00-\x1f<>:"\\|?*]', "_", short) + f"-{identity[:8]}"
