"""From the files in a watched folder's subfolders to orders, and from those to files of their current results.

An upload is noted after it is sent. One that a crash cuts off is sent again, which is harmless: a data set stores the
same scan or value only once.
"""

import hashlib
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from loamlight.atomic import write_readable
from loamlight.client import Client
from loamlight.client.exports import Export, has_rows, suffix_of
from loamlight.errors import ConflictError, InputError, NotFoundError, listed
from loamlight.schemas.predictions import ExportFormat
from loamlight.watch.grouping import Group, groups
from loamlight.watch.inbox import Inbox, Saved
from loamlight.watch.ledger import Ledger
from loamlight.watch.order_folders import OrderFolder, Placements, as_text, subfolders
from loamlight.watch.watcher import LEDGER, REVIEW, check_replicates, put_off, read_group, result_name, send_in_turn

REFUSALS = (InputError, NotFoundError, ConflictError)
SHEETS = (".csv", ".tsv")  # may hold lab values, so they are never counted as one of a sample's replicates


@dataclass
class OrderWatcher:
    client: Client
    inbox: Path
    outbox: Path
    new_order: dict[str, Any]  # what `place_order` takes besides a name and a client
    format: ExportFormat = "csv"
    settle_seconds: float = 5
    fields: dict[str, Any] = field(default_factory=dict)
    replicates: str | None = None  # across files
    ask_again_seconds: float = 60  # about results and mappings, which may have been changed in the workbench

    def __post_init__(self) -> None:
        if self.outbox.resolve().is_relative_to(self.inbox.resolve()):
            raise InputError("Results would be taken for an order; give --out a folder outside the watched one.")
        if self.inbox.resolve().is_relative_to(self.outbox.resolve() / REVIEW):
            raise InputError(f"Refusals would be taken for scans; watch a folder outside {REVIEW}/.")
        check_replicates(self.replicates)
        self.placements = Placements(self.client, self.outbox / LEDGER / "orders", self.new_order)
        self._orders: dict[OrderFolder, WatchedOrder] = {}
        self._top = Inbox(self.inbox, self.settle_seconds)

    def poll(self) -> Iterator[str]:
        """Deal with every settled file, saying what became of each. A failure is raised after the others are done."""
        failures: list[Exception] = []
        for saved in self._top.look():
            yield from saved.announce("left alone, since it is in no order's folder")
        folders = []
        for outer in subfolders(self.inbox):
            with put_off(failures):
                folders += [(outer.name,), *((outer.name, inner.name) for inner in subfolders(outer))]
        self._orders = {
            folder: self._orders.get(folder) or WatchedOrder(self, folder) for folder in map(OrderFolder, folders)
        }
        sendings: list[tuple[Group, Iterator[str]]] = []
        for order in self._orders.values():
            with put_off(failures):
                sendings += [(group, order.send(group)) for group in order.new_groups()]
                yield from order.point_out_deeper_folders()
        # A control soil speaks for its instrument, in whichever order's folder it was saved.
        yield from send_in_turn(self.client, sorted(sendings, key=lambda pair: pair[0].moment()), [], failures)
        for order in self._orders.values():
            with put_off(failures):
                yield from order.publish()
        if failures:
            raise failures[0]


class WatchedOrder:
    """One folder. Its order is placed with its first file, so a new folder can still be renamed."""

    def __init__(self, watcher: OrderWatcher, folder: OrderFolder) -> None:
        self.watcher, self.client, self.folder = watcher, watcher.client, folder
        self.inbox = Inbox(watcher.inbox.joinpath(*folder.parts), watcher.settle_seconds, f"{folder}/")
        self.ledger = Ledger(watcher.outbox / LEDGER / "uploads", [folder.identity])
        self.review = watcher.outbox / REVIEW
        self._published_at = -math.inf
        self._in_doubt: dict[Saved, float] = {}  # when each was last refused
        self._too_deep: set[str] = set()

    def new_groups(self) -> list[Group]:
        files = self.inbox.look()
        present = {saved.name for saved in files}
        for saved in files:
            if saved.awaits_look_up:
                self.ledger.look_up(saved, present)
        sheets = [saved for saved in files if saved.name.lower().endswith(SHEETS)]
        others = [saved for saved in files if not saved.name.lower().endswith(SHEETS)]
        return [*groups(others, self.watcher.replicates), *groups(sheets, None)]

    def publish(self) -> Iterator[str]:
        """Write the results if they differ from those last written, which a LIMS may have taken away."""
        if time.monotonic() < self._published_at + self.watcher.ask_again_seconds:
            return
        last = self.ledger.folder / f"{self.folder.identity}.published"
        try:
            if order := self.watcher.placements.lookup(self.folder):
                results = self.client.export_order(order, "long")
                digest = hashlib.sha256(results).hexdigest()
                has_changed = digest != last.read_text() if last.exists() else has_rows(results)
                if has_changed:
                    yield from self._write_results(order)
                    write_readable(last, digest.encode())
            self._refusal_of("results").unlink(missing_ok=True)
        except REFUSALS as refusal:
            if not self._refusal_of("results").exists():
                yield f"{self.folder}: no results. {refusal}"
            self._refuse("results", refusal.problems)
        self._published_at = time.monotonic()

    def send(self, group: Group) -> Iterator[str]:
        """A refusal is not noted on disk, so a restart with other options tries the file again."""
        first = group.files[0]
        is_too_soon = time.monotonic() < self._in_doubt.get(first, -math.inf) + self.watcher.ask_again_seconds
        if is_too_soon or not (files := read_group(group.files)):
            return
        names = f"{self.folder}/{listed((file.name for file in files), 3)}"
        rule = self.watcher.replicates
        fields: dict[str, Any] = self.watcher.fields | ({"replicates": rule} if rule else {})
        try:
            order = self.watcher.placements.find_or_place(self.folder)
            report = self.client.upload(order, files, **fields)
        except REFUSALS as refusal:
            self._refuse(first.name, refusal.problems)
            if first not in self._in_doubt:
                yield f"{names}: refused. {refusal}"
            if any(problem.code == "in_doubt" for problem in refusal.problems):
                self._in_doubt[first] = time.monotonic()
                return
        else:
            self._published_at = -math.inf
            for file in files:
                self.ledger.note(self.ledger.entry(file))
            self._refusal_of(first.name).unlink(missing_ok=True)
            added = f"{report.scans_added} scans and {report.values.added + report.values.replaced} values"
            waiting = [item.sample_id for item in report.unmatched]
            notes = [f"No scan yet: {listed(waiting)}.", *report.notes] if waiting else report.notes
            yield " ".join([f"{names}: added {added} to {order}.", *notes])
        for saved in group.files:
            saved.done = True

    def _write_results(self, order: str) -> Iterator[str]:
        export = Export(partial(self.client.export_order, order), self.watcher.format)
        target = self.watcher.outbox / f"{order}{suffix_of(self.watcher.format)}"
        if export.is_empty:
            target.unlink(missing_ok=True)
        else:
            write_readable(target, export.content)
            yield f"{self.folder}: wrote {target.name}" + (export.units and f". {export.units}")
        omitted = self.review / f"{order}-omitted.csv"
        omitted.unlink(missing_ok=True)
        if export.omitted:
            self.review.mkdir(exist_ok=True)
            write_readable(omitted, export.omitted)
            yield f"{self.folder}: SENAITE will not take some samples; see {REVIEW}/{omitted.name}"

    def point_out_deeper_folders(self) -> Iterator[str]:
        """Their files are not taken, since namesakes in two of them would pass for one sample's replicates."""
        deeper = {as_text(path.name) for path in subfolders(self.inbox.folder)} if self.folder.parts[1:] else set()
        for name in self._too_deep - deeper:
            self._refusal_of(name).unlink(missing_ok=True)
        for name in sorted(deeper - self._too_deep):
            problem = "A folder within an order's folder is not read; move its files up, or zip it."
            self._refuse(name, [problem])
            yield f"{self.folder}/{name}: refused. {problem}"
        self._too_deep = deeper

    def _refuse(self, name: str, problems: Sequence[str]) -> None:
        self.review.mkdir(exist_ok=True)
        write_readable(self._refusal_of(name), "\n".join([f"{self.folder}/{name}", *problems, ""]).encode())

    def _refusal_of(self, name: str) -> Path:
        place = f"{self.folder}/{name}"
        stem = result_name(place.replace("/", " - "), hashlib.sha256(place.encode()).hexdigest())
        return self.review / f"{stem}-refused.txt"
