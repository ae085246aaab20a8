"""Forming samples anew from the names of stored scans, without losing anything that the lab entered."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import delete, select, update

from loamlight.arrays import by_key
from loamlight.errors import listed
from loamlight.lab.datasets import matching, metadata
from loamlight.lab.datasets.regrouping import by_hand, planning, values
from loamlight.lab.datasets.regrouping.planning import Plan, PlannedScan
from loamlight.schemas.names import TEXT_CHARACTERS
from loamlight.schemas.samples import Regrouped, Regrouping
from loamlight.store.database import Transaction
from loamlight.store.queries import batches, rows_among
from loamlight.store.tables import HAS_SCANS, HAS_VALUES, Dataset, Sample, StoredScan


def regroup(db: Transaction, dataset: Dataset, wanted: Regrouping) -> Regrouped:
    corrected = by_hand.read(db, dataset)
    planned = planning.plan(db, dataset, wanted, corrected.moved_scans)
    changed = planned.changed()
    scans = [scan for scan in planned.scans if scan.target in changed or scan.group in changed]
    targets = by_key((scan for scan in scans if scan.target in changed), lambda scan: scan.target)
    involved = dict.fromkeys([*(scan.source.name for scan in scans), *targets])
    ids = matching.ensure_samples(db, dataset, involved)

    # All that the former samples hold is read before any is changed, since one id can pass from a sample to another.
    query = select(StoredScan.id, StoredScan.attributes, StoredScan.analysed_for)
    rows = {row.id: row for row in rows_among(db, query, StoredScan.id, [scan.id for scan in scans])}
    cells = {scan.id: metadata.of_scan(scan.source, rows[scan.id]) for scan in scans}
    stored = values.histories(db, [planned.samples[name] for name in involved if name in planned.samples])
    analysed_for = _analysed_for(planned, scans, rows, stored, corrected)
    left_out = by_key((scan for scan in scans if scan.aside), lambda scan: scan.group)
    described: dict[str, dict[str, Any]] = {
        name: {
            "id": ids[name],
            "attributes": _metadata(planned, name, members, left_out.get(name, []), cells, corrected),
            "exclusion": _exclusion(planned, name, members),
            "joined_ids": _joined_ids(planned, name, members, stored),
        }
        for name, members in targets.items()
    }
    for group, members in left_out.items():
        for aside, (scan, *others) in by_key(members, lambda scan: scan.target).items():
            names = listed(member.name for member in (scan, *others))
            planned.tell(group, "left_out", f"{names} is left out, as the excluded sample {aside} ({scan.exclusion}).")

    found = values.pass_on(db, planned, stored, analysed_for, ids)
    moves = (
        {
            "id": scan.id,
            "sample_id": ids[name],
            "attributes": metadata.differing(cells[scan.id], described[name]["attributes"]),
            "analysed_for": analysed_for[scan.id] or None,
        }
        for name, members in targets.items()
        for scan in members
    )
    for batch in batches(moves):
        db.execute(update(StoredScan), batch)
    for descriptions in batches(described.values()):
        db.execute(update(Sample), descriptions)
    for emptied in batches(ids.values()):
        db.execute(delete(Sample).where(Sample.id.in_(emptied), ~HAS_SCANS, ~HAS_VALUES))

    samples = {name: [scan.name for scan in members] for name, members in targets.items()}
    withdrawn = list(dict.fromkeys(effect.sample_id for effect in planned.effects if effect.kind == "withdrawn_value"))
    if samples:
        detail = wanted.model_dump(exclude={"sample_ids", "dry_run"})
        detail |= {"samples": samples, "effects": [effect.model_dump() for effect in planned.effects]}
        db.audit("sample.regroup", f"dataset:{dataset.name}", **detail)
    return Regrouped(
        stored=not wanted.dry_run,
        samples=samples,
        values={name: found[name] for name in samples if name in found},
        withdrawn=withdrawn,
        effects=planned.effects,
    )


def _analysed_for(
    planned: Plan,
    scans: Sequence[PlannedScan],
    rows: Mapping[int, Any],
    stored: values.Histories,
    corrected: by_hand.ByHand,
) -> dict[int, list[str]]:
    """The properties that had a value when each scan was last a sample of its own, scans added by hand aside."""
    found = {scan.id: rows[scan.id].analysed_for or [] for scan in scans}
    for source in {scan.source.name for scan in scans}:
        held = planned.held[source]
        original = [scan for scan in held if scan.sha256 not in corrected.moved_scans] or held
        if len({scan.name for scan in original}) == 1:
            found |= {scan.id: sorted(stored.get(source, ())) for scan in original}
    return found


def _metadata(
    planned: Plan,
    name: str,
    scans: Sequence[PlannedScan],
    left_out: Sequence[PlannedScan],
    cells: Mapping[int, dict[str, str]],
    corrected: by_hand.ByHand,
) -> dict[str, str]:
    """A cell typed by hand wins, then one that was given under this id, and then the first scan's."""
    given = [(scan.source.name, cells[scan.id]) for scan in (*scans, *left_out)]
    if name in planned.samples and name not in planned.held:
        given.append((name, planned.samples[name].attributes))
    given.sort(key=lambda pair: pair[0] != name)
    typed = [
        {column: text for column, text in row.items() if (source, column, text) in corrected.typed_cells}
        for source, row in given
    ]
    shared = metadata.combined([*typed, *(row for _, row in given)])
    others = [(scan.name, metadata.differing(cells[scan.id], shared)) for scan in scans]
    if differences := [
        f"{column} is {shared[column]!r}, and {text!r} stays with {scan}"
        for scan, row in others
        for column, text in (row or {}).items()
    ]:
        more = f"; {len(differences) - 3} more cells differ" if differences[3:] else ""
        planned.tell(name, "metadata", f"Its {'; '.join(differences[:3])}{more}.")
    return shared


def _exclusion(planned: Plan, name: str, scans: Sequence[PlannedScan]) -> str | None:
    reasons = [scan.exclusion or scan.source.exclusion for scan in scans]
    if name in planned.samples and name not in planned.held:
        reasons.insert(0, planned.samples[name].exclusion)
    reason = "; ".join(dict.fromkeys(filter(None, reasons)))[:TEXT_CHARACTERS]
    if reason and not scans[0].aside:
        planned.tell(name, "excluded", f"It is excluded as a whole: {reason}.")
    return reason or None


def _joined_ids(planned: Plan, name: str, scans: Sequence[PlannedScan], stored: values.Histories) -> list[str] | None:
    """The lab's sheet keeps the ids that its values came under, and may be sent again."""
    former = [*(planned.samples[name].joined_ids or [])] if name in planned.samples else []
    for source, members in by_key(scans, lambda scan: scan.source.name).items():
        if len(members) == len(planned.held[source]):
            former += [*(members[0].source.joined_ids or []), *([source] if source in stored else [])]
    return sorted(set(former) - {name}) or None
