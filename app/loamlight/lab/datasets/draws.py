"""Random draws of samples to analyse. Each is recorded, for a survey to rest on and an auditor to repeat."""

import secrets
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sqlalchemy import select

from loamlight.errors import InputError, Message, NotFoundError, listed
from loamlight.lab.datasets import catalogue, work_list
from loamlight.lab.datasets.selection import Selection, selected
from loamlight.lab.datasets.surveyed import table_of
from loamlight.readers.tables.headers import Heading
from loamlight.schemas.base import Page
from loamlight.schemas.exploration import SEEDS, Suggestions
from loamlight.schemas.surveys import DrawSummary, DrawView
from loamlight.store.database import Transaction
from loamlight.store.queries import Window, each, paged
from loamlight.store.tables import Dataset, Draw
from loamlight.surveys import Drawn
from loamlight.surveys.groups import Division
from loamlight.surveys.metadata import column_named

FEWEST_IN_STRATUM = 2  # for its variance
NOT_AS_DRAWN = Message(
    "The intervals rest on the model, not on the recorded draw. For that, every drawn sample must be analysed, no other"
    " may have been since, and no unanalysed sample may have been added.",
    "draw_not_followed",
)


class Followed(NamedTuple):
    """The draws that a selection's analyses followed, if any, and notes on the others."""

    drawn: Drawn | None
    views: list[DrawView]
    notes: list[str]


def draw(db: Transaction, name: str, asked: Heading, count: int, seed: int | None, by: Sequence[str]) -> Suggestions:
    """Draw from the unlabeled pool at random, within the strata that the columns `by` make if there are any."""
    dataset = catalogue.find_to_change(db, name)
    selection = selected(db, name, asked.name, must_exist=False)
    pool = sorted(selection.unlabeled, key=lambda member: member.name)
    if not pool:
        raise InputError("Every sample has been analysed for this property; upload more scans to choose from.")
    among, strata = [member.name for member in pool], _strata(replace(selection, members=pool), by) if by else None
    seed = secrets.randbelow(SEEDS) if seed is None else seed
    shuffled = [among[row] for row in np.random.default_rng(seed).permutation(len(among))]
    ids = _first_of_each(shuffled, list(strata.values()), count) if strata else shuffled[:count]
    row = Draw(dataset_id=dataset.id, property=asked.name, seed=seed, among=among, sample_ids=ids, created_by=db.actor)
    row.unit, row.strata = asked.unit, strata
    db.add(row)
    db.flush()
    db.audit("samples.draw", f"dataset:{name}", draw=row.id, property=asked.name, seed=seed, count=len(ids))
    recorded = DrawView.model_validate(row)
    return Suggestions(sample_ids=ids, labeled=len(selection.labeled), unlabeled=len(among), notes=[], draw=recorded)


def _strata(pool: Selection, by: Sequence[str]) -> dict[str, list[str]]:
    table, ids = table_of(pool), np.array([member.name for member in pool.members])
    strata = Division.of(table, [column_named(table, name) for name in by], len(ids))
    if lacking := ids[strata.numbers == len(strata.labels)].tolist():
        raise InputError(f"Samples {listed(lacking)} have no {' or '.join(by)}; add it, or exclude them.")
    return {name: ids[strata.numbers == number].tolist() for number, name in enumerate(strata.names)}


def _first_of_each(shuffled: list[str], strata: list[list[str]], count: int) -> list[str]:
    """Take each stratum's first samples, sharing the count in proportion to their sizes by Sainte-Laguë's method."""
    sizes = np.array([len(ids) for ids in strata])
    shares = np.minimum(sizes, FEWEST_IN_STRATUM)
    if count < shares.sum():
        raise InputError(f"Each of the {len(strata)} strata needs two samples; set `count` to {shares.sum()} or more.")
    for _ in range(min(count, sizes.sum()) - shares.sum()):
        shares[np.argmax((shares < sizes) * sizes / (2 * shares + 1))] += 1
    place = {name: number for number, name in enumerate(shuffled)}
    chosen: set[str] = set()
    for ids, share in zip(strata, shares, strict=True):
        chosen.update(sorted(ids, key=place.__getitem__)[:share])
    return [name for name in shuffled if name in chosen]


def page(db: Transaction, name: str, window: Window) -> Page[DrawSummary]:
    """List a data set's draws, newest first."""
    query = select(Draw).where(Draw.dataset_id == catalogue.find(db, name).id).order_by(Draw.id.desc())
    return paged(db, query, window, each(DrawSummary.model_validate))


def of_dataset(db: Transaction, dataset: Dataset) -> Sequence[Draw]:
    """The data set's draws, oldest first."""
    return db.scalars(select(Draw).where(Draw.dataset_id == dataset.id).order_by(Draw.id)).all()


def find(db: Transaction, name: str, number: int) -> Draw:
    row = db.get(Draw, number)
    if row is None or row.dataset_id != catalogue.find(db, name).id:
        raise NotFoundError(f"The data set {name!r} has no draw {number}.")
    return row


def sheet(db: Transaction, name: str, number: int) -> tuple[work_list.Rows, list[str]]:
    """Make the rows and columns of a work list of the drawn samples that lack an analysis."""
    row = find(db, name, number)
    asked = work_list.asked_for(db, name, row.property)
    done = work_list.analysed(db, name, asked)
    lacking = [sample for sample in row.sample_ids if sample not in done]
    return work_list.laid_out({asked._replace(unit=asked.unit or row.unit): {}}, lacking)


def followed(selection: Selection, measured: str) -> Followed:
    """Find the draws that the analyses followed.

    A draw stays random within what a filter keeps, but not once a drawn sample is excluded or removed.
    """
    recorded = of_dataset(selection.db, selection.dataset)
    analysed, others = ({member.name for member in pool} for pool in (selection.labeled, selection.unlabeled))
    used, notes = _behind(recorded, analysed, others), list[str]()
    if used:
        unfiltered = selected(selection.db, selection.dataset.name)
        present = {member.name for member in (*unfiltered.members, *unfiltered.excluded)}
        present -= {member.name for member in selection.excluded}
        if lost := [name for row in used for name in row.sample_ids if name not in present]:
            note = (
                f"The intervals rest on the model, not on the recorded draw, because the drawn samples {listed(lost)}"
                " were excluded, renamed or removed."
            )
            return Followed(None, [], [Message(note, NOT_AS_DRAWN.code)])
    unused = [row.id for row in recorded if row.property == measured and row not in used]
    if not used:
        return Followed(None, [], [NOT_AS_DRAWN] if unused else [])
    if unused:
        notes.append(f"Other draws were recorded for this property, and not used: numbers {listed(unused)}.")
    return Followed(Drawn(used[0].among, used[0].strata), [DrawView.model_validate(row) for row in used], notes)


def _behind(draws: Sequence[Draw], analysed: Collection[str], others: Collection[str]) -> list[Draw]:
    """Find the draws that chose exactly the analysed samples, where all the others had the same chance.

    Samples analysed before the first draw had no part in it. A further draw from all that the earlier ones left makes
    one larger random sample with them, if it has no strata or the same ones.
    """
    for start, first in enumerate(draws):
        left, chain = set(first.among), []
        if not left.issuperset(others):
            continue
        wanted = left.intersection(analysed)
        for later in draws[start:]:
            is_alike = not later.strata or _parts(later, left) == _parts(first, left)
            if is_alike and set(later.among) == left and set(later.sample_ids).isdisjoint(others):
                chain.append(later)
                left -= set(later.sample_ids)
        if wanted and wanted.isdisjoint(left):
            return chain
    return []


def _parts(row: Draw, kept: set[str]) -> set[frozenset[str]]:
    """How a draw's strata divide these samples."""
    return {frozenset(kept.intersection(ids)) for ids in (row.strata or {}).values()} - {frozenset()}
