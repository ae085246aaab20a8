"""Reference values, with their history, follow their samples' scans."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select, update

from loamlight.errors import ConflictError, listed
from loamlight.lab.datasets import references
from loamlight.lab.datasets.regrouping.planning import Plan
from loamlight.store.columns import now
from loamlight.store.database import Transaction
from loamlight.store.queries import batches, rows_among
from loamlight.store.tables import Property, ReferenceValue, Sample

Histories = dict[str, dict[str, list[Any]]]  # rows of values by sample and property, oldest first


@dataclass(frozen=True, eq=False)
class Bequest:
    """One former sample's values of one property, as a new sample receives them."""

    source: str
    history: list[Any]
    is_copy: bool  # the rows themselves go to another heir
    is_lent: bool = False  # by a scan that is left out, so it counts only if no other has a value

    @property
    def current(self) -> Any:
        return next((row for row in self.history if row.replaced_at is None), None)


def histories(db: Transaction, samples: Collection[Sample]) -> Histories:
    names = {sample.id: sample.name for sample in samples}
    query = select(Property.name.label("property"), *ReferenceValue.__table__.columns).join(Property)
    found: Histories = {}
    for row in rows_among(db, query.order_by(ReferenceValue.id), ReferenceValue.sample_id, names):
        found.setdefault(names[row.sample_id], {}).setdefault(row.property, []).append(row)
    return found


def pass_on(
    db: Transaction,
    planned: Plan,
    stored: Histories,
    analysed_for: Mapping[int, Collection[str]],
    ids: Mapping[str, int],
) -> dict[str, dict[str, float]]:
    """Give the `stored` values to the new samples, whose rows are `ids`. Returns the values that those then have."""
    received: dict[tuple[str, str], list[Bequest]] = {}
    for source, by_property in stored.items():
        for name, history in by_property.items():
            heirs, borrowers = _heirs(planned, source, name, analysed_for)
            for heir in (*heirs, *borrowers):
                bequest = Bequest(source, history, is_copy=heir != heirs[0], is_lent=heir in borrowers)
                if heir in ids:
                    received.setdefault((heir, name), []).append(bequest)

    values: dict[str, dict[str, float]] = {}
    retired, moves, copies, problems = [], [], [], []
    for (heir, name), bequests in received.items():
        try:
            chosen = _choose(planned, heir, name, bequests, analysed_for)
        except ConflictError as error:
            problems += error.problems
            continue
        if chosen:
            values.setdefault(heir, {})[name] = chosen.current.value
        if chosen and chosen.is_copy:
            copied = ("property_id", "value", "results", "created_at", "created_by")
            copies.append({"sample_id": ids[heir]} | {column: getattr(chosen.current, column) for column in copied})
        for bequest in (bequest for bequest in bequests if not bequest.is_copy):
            retired += [bequest.current.id] if bequest.current else []
            ended = None if bequest is chosen else now()
            moves += [
                {"id": r.id, "sample_id": ids[heir], "replaced_at": r.replaced_at or ended} for r in bequest.history
            ]
    if problems:
        raise ConflictError(*problems)
    references.retire(db, retired)  # all of them first: a sample never has two current values, even for a moment
    for batch in batches(moves):
        db.execute(update(ReferenceValue), batch)
    db.insert(ReferenceValue, copies)
    return values


def _heirs(
    planned: Plan, source: str, name: str, analysed_for: Mapping[int, Collection[str]]
) -> tuple[list[str], list[str]]:
    """The samples that get a former sample's value of a property, and those that may borrow it."""
    scans = planned.held.get(source, [])
    if _is_split(planned, source):
        scans = [scan for scan in scans if name in analysed_for.get(scan.id, ())]
    groups = list(dict.fromkeys(scan.group for scan in scans if not scan.aside))
    if groups or not scans:
        return groups or [source], []
    return [scans[0].target], [scans[0].group]


def _is_split(planned: Plan, source: str) -> bool:
    return len({scan.group for scan in planned.held.get(source, [])}) > 1


def _choose(
    planned: Plan, heir: str, name: str, bequests: Sequence[Bequest], analysed_for: Mapping[int, Collection[str]]
) -> Bequest | None:
    """The one whose value the new sample gets. All others must repeat it, or have been corrected under another id."""
    offered = []
    corrected = _corrected(bequests)
    for bequest in (bequest for bequest in bequests if bequest.current):
        said = f"The {name} of {bequest.source} ({bequest.current.value:g})"
        scans = planned.held.get(bequest.source, [])
        is_unclaimed = _is_split(planned, bequest.source) and all(name not in analysed_for.get(s.id, ()) for s in scans)
        # A run is named after its first scan, but its values may have come under the name of any.
        if is_unclaimed and any(scan.name == heir for scan in scans):
            planned.tell(heir, "withdrawn_value", f"{said} could be any of its scans', so it is withdrawn.")
        elif (when := corrected.get(tuple(bequest.current.results))) and when > bequest.current.created_at:
            planned.tell(heir, "outdated_value", f"{said} was corrected under another id, and goes into the history.")
        else:
            offered.append(bequest)
            if is_unclaimed and all(scan.target != heir for scan in scans):
                planned.tell(heir, "waiting_value", f"{said} waits for a scan with this id.")

    if not (given := [bequest for bequest in offered if not bequest.is_lent]):
        for lent in offered[:1]:
            text = f"Its {name} ({lent.current.value:g}) was entered for {lent.source}, whose scan is left out."
            planned.tell(heir, "lent_value", text)
        return offered[0] if offered else None
    fullest = max(given, key=lambda bequest: (len(bequest.current.results), bequest.source == heir))
    if not all(references.repeats(fullest.current.results, bequest.current.results) for bequest in given):
        each = listed(f"{bequest.source} ({bequest.current.value:g})" for bequest in given)
        raise ConflictError(
            f"{each} have different reference values of {name}, so they are hardly the one sample {heir}; choose"
            " another rule, or withdraw the wrong value."
        )
    return fullest


def _corrected(bequests: Sequence[Bequest]) -> dict[tuple[float, ...], Any]:
    """When each of the results that a former sample no longer has was replaced or withdrawn."""
    return {
        tuple(row.results): row.replaced_at
        for bequest in bequests
        for row in bequest.history
        if row.replaced_at and not (bequest.current and references.repeats(bequest.current.results, row.results))
    }
