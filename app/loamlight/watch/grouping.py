"""Which files go in one request. The service then groups their scans by the same rule, as it does an upload's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import Self

from natsort import natsorted, ns

from loamlight.arrays import by_key
from loamlight.readers.instruments.envi import DATA_SUFFIXES
from loamlight.readers.names import stem
from loamlight.readers.replicates import prefix_of
from loamlight.watch.inbox import Saved

LIBRARIES = (".zip", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")  # each holds whole samples


@dataclass(frozen=True)
class Group:
    files: Sequence[Saved]
    lacks: str | None = None

    @classmethod
    def run(cls, files: Sequence[Saved], length: int) -> Self:
        return cls(files, None if len(files) == length else f"the rest of its {length} replicates")

    def moment(self) -> tuple[datetime, int]:
        """When its first scan was made, and saved. A file is not read for that until it is known to be new."""
        known = (saved for saved in self.files if saved.is_new_name is not None)
        return min(((saved.contents.scanned_at, saved.changed) for saved in known), default=(datetime.max, 0))  # noqa: DTZ901


def groups(files: Sequence[Saved], replicates: str | None) -> list[Group]:
    """Group the files that are not done, in the order of their scanning, so that a control precedes its samples."""
    found = list(_groups(files, replicates))
    return sorted(found, key=Group.moment) if len(found) > 1 else found


def _groups(files: Sequence[Saved], replicates: str | None) -> Iterator[Group]:
    by_name, single = {saved.name.lower(): saved for saved in files}, dict.fromkeys(files)
    for name, header in by_name.items():
        partners = [name.removesuffix(".hdr") + suffix for suffix in DATA_SUFFIXES] if name.endswith(".hdr") else []
        if library := next((by_name[partner] for partner in partners if partner in by_name), None):
            single.pop(header, None)
            single.pop(library, None)
            if not (library.done and header.done):
                yield Group([library, header])
    scans = []
    for saved in single:
        is_half = saved.name.lower().endswith((".hdr", ".sli"))
        if replicates and not is_half and not saved.name.lower().endswith(LIBRARIES):
            scans.append(saved)
        elif not saved.done:
            yield Group([saved], "the other file of its ENVI library" if is_half else None)
    if replicates:
        yield from _by_prefix(scans) if replicates == "prefix" else _in_runs(scans, int(replicates))


def _by_prefix(files: Sequence[Saved]) -> Iterator[Group]:
    # A settled file that is still unknown cannot be read, and must not hold up its sample.
    new = (saved for saved in files if not saved.done and not saved.awaits_look_up)
    return map(Group, by_key(new, lambda saved: prefix_of(stem(saved.name))).values())


def _in_runs(files: Sequence[Saved], length: int) -> Iterator[Group]:
    """A run holds only neighbours, and a file saved anew never joins new ones: either could mix two samples."""
    in_order = natsorted(files, lambda saved: stem(saved.name), alg=ns.IGNORECASE)
    for (done, _), neighbours in groupby(in_order, lambda saved: (saved.done, saved.is_new_name)):
        new = [] if done else list(neighbours)
        yield from (Group.run(new[start : start + length], length) for start in range(0, len(new), length))
