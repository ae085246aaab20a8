"""Which sample each scan goes to. Nothing here changes what is stored."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np
from sqlalchemy import select

from loamlight.arrays import by_key
from loamlight.errors import InputError, NotFoundError, listed
from loamlight.lab.datasets.scans import grid_of
from loamlight.readers.replicates import in_runs, prefix_of
from loamlight.schemas.names import ID_CHARACTERS
from loamlight.schemas.samples import Effect, EffectKind, Regrouping
from loamlight.spectra.region import region_of
from loamlight.spectra.replicates import agreement
from loamlight.store.database import Transaction
from loamlight.store.queries import rows_among
from loamlight.store.tables import Dataset, Sample, StoredScan

LEFT_OUT = " (left out)"


@dataclass(eq=False)
class PlannedScan:
    id: int
    name: str
    file: str | None
    sha256: str
    source: Sample  # where it is now
    group: str  # the sample that it is a scan of
    is_fixed: bool = True  # not chosen, or placed by hand
    exclusion: str | None = None  # why it is left out of its group
    aside: str | None = None  # the excluded sample that holds it instead

    @property
    def target(self) -> str:
        return self.aside or self.group


@dataclass
class Plan:
    samples: dict[str, Sample]  # all that there are now
    scans: list[PlannedScan]
    effects: list[Effect] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.held = by_key(self.scans, lambda scan: scan.source.name)

    def tell(self, sample_id: str, kind: EffectKind, text: str) -> None:
        self.effects.append(Effect(sample_id=sample_id, kind=kind, text=text))

    def changed(self) -> set[str]:
        """The samples that gain or lose a scan, or become excluded."""
        changing = (
            scan
            for scan in self.scans
            if scan.target != scan.source.name or (scan.exclusion and not scan.source.exclusion)
        )
        return {name for scan in changing for name in (scan.source.name, scan.target)}


def plan(db: Transaction, dataset: Dataset, wanted: Regrouping, moved_by_hand: Collection[str]) -> Plan:
    """Apply the rule, then let the lab's corrections overrule it, then leave bad scans out of each new group."""
    planned = _as_stored(db, dataset)
    chosen = planned.scans
    if wanted.sample_ids is not None:
        if unknown := sorted((names := set(wanted.sample_ids)) - planned.held.keys()):
            raise NotFoundError(f"The data set {dataset.name!r} has no scans of {listed(unknown)}; check the ids.")
        chosen = [scan for scan in chosen if scan.source.name in names]
    for scan, group in zip(chosen, _by_rule(chosen, wanted.replicates), strict=True):
        scan.group, scan.is_fixed = group, False
    if wanted.keep_corrections:
        _keep_corrections(planned, chosen, moved_by_hand, by_prefix=wanted.replicates == "prefix")

    for group, scans in by_key(planned.scans, lambda scan: scan.group).items():
        in_use = _leave_out_excluded(planned, group, scans)
        if not wanted.average_disagreeing and len({scan.source.name for scan in in_use}) > 1:
            _leave_out_disagreeing(planned, scans, in_use, _disagreeing(db, dataset, in_use))
    _set_aside(planned)
    return planned


def _as_stored(db: Transaction, dataset: Dataset) -> Plan:
    samples = {sample.id: sample for sample in db.scalars(select(Sample).where(Sample.dataset_id == dataset.id))}
    query = select(StoredScan.sample_id, StoredScan.id, StoredScan.name, StoredScan.file_name, StoredScan.sha256)
    rows = db.execute(query.join(Sample).where(Sample.dataset_id == dataset.id).order_by(StoredScan.id))
    scans = [
        PlannedScan(key, name, file, sha256, samples[owner], samples[owner].name)
        for owner, key, name, file, sha256 in rows
    ]
    return Plan({sample.name: sample for sample in samples.values()}, scans)


def _by_rule(scans: Sequence[Any], rule: str | int) -> list[str]:
    if isinstance(rule, int):
        if len(scans) % rule:
            raise InputError(f"{len(scans):,} scans do not divide into runs of {rule}; regroup only some samples.")
        return in_runs(scans, rule)
    return [prefix_of(scan.name) if rule == "prefix" else scan.name for scan in scans]


def _keep_corrections(planned: Plan, chosen: Sequence[PlannedScan], moved: Collection[str], *, by_prefix: bool) -> None:
    """A scan that was moved, or whose sample has an id that no rule gave it, stays with that sample's other scans."""
    by_source = by_key(chosen, lambda scan: scan.source.name)
    for name, scans in by_source.items():
        is_run = name + LEFT_OUT in planned.samples or any(scan.name == name for scan in scans)
        for scan in scans:
            scan.is_fixed = scan.sha256 in moved or not (is_run or prefix_of(scan.name) == name)
    formed = {scan.group for scan in chosen if not scan.is_fixed}
    for name, scans in by_source.items():
        if by_prefix and len(scans) == 1 and scans[0].is_fixed and prefix_of(name) in formed:
            scans[0].group, scans[0].is_fixed = prefix_of(name), False  # a mistyped name was corrected
            continue
        others_go_to = {scan.group for scan in scans if not scan.is_fixed}
        group = others_go_to.pop() if len(others_go_to) == 1 else name
        overruled = [scan for scan in scans if scan.is_fixed and scan.group != group]
        for scan in overruled:
            scan.group = group
        if overruled and not planned.samples[name].exclusion:
            text = f"The lab put {_names(overruled)} here. The rule overrules that only with `keep_corrections=false`."
            planned.tell(group, "corrected", text)


def _leave_out_excluded(planned: Plan, group: str, scans: Sequence[PlannedScan]) -> Sequence[PlannedScan]:
    """Return the scans to average. Only an exclusion of the group itself, or of all its scans, holds for all."""
    is_one_scan = [scan.name for scan in planned.held.get(group, [])] == [group]
    excluded = [scan for scan in scans if scan.source.exclusion and (scan.source.name != group or is_one_scan)]
    if len(excluded) == len(scans):
        return scans
    for scan in excluded:
        scan.exclusion = scan.source.exclusion
    return [scan for scan in scans if not scan.exclusion]


def _disagreeing(db: Transaction, dataset: Dataset, scans: Sequence[PlannedScan]) -> list[PlannedScan]:
    query = select(StoredScan.id, StoredScan.reflectance)
    spectra = dict(rows_among(db, query, StoredScan.id, [scan.id for scan in scans]))
    found = agreement(np.array([spectra[scan.id] for scan in scans]), region_of(grid_of(dataset)))
    return [scans[row] for row in found.disagreeing]


def _leave_out_disagreeing(
    planned: Plan, scans: Sequence[PlannedScan], in_use: Sequence[PlannedScan], disagreeing: Sequence[PlannedScan]
) -> None:
    group = scans[0].group
    if 2 * len(disagreeing) < len(in_use):
        for scan in disagreeing:
            scan.exclusion = None if scan.is_fixed else f"disagrees with the other scans of {group}"
        return
    text = (
        f"{_names(in_use)} disagree, and no majority shows which is wrong, so they stay as they are. Exclude the"
        " wrong one, or regroup with `average_disagreeing=true`."
    )
    planned.tell(group, "not_formed", text)
    for scan in scans:
        scan.group, scan.exclusion = scan.source.name, None


def _set_aside(planned: Plan) -> None:
    """Scans that are left out stay in their present sample, unless its id is needed or it has other scans."""
    groups = {scan.group for scan in planned.scans}
    new: set[str] = set()
    for name, scans in by_key((scan for scan in planned.scans if scan.exclusion), lambda s: s.source.name).items():
        aside = name
        if name in groups or len(scans) < len(planned.held[name]):
            stem = scans[0].name[: ID_CHARACTERS - 2 * len(LEFT_OUT)] + LEFT_OUT
            numbered = (f"{stem} {number}" if number > 1 else stem for number in count(1))
            new.add(aside := next(free for free in numbered if free not in planned.samples and free not in new))
        for scan in scans:
            scan.aside = aside


def _names(scans: Iterable[PlannedScan]) -> str:
    return listed(scan.name for scan in scans)
