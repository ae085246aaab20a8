"""Random draws of samples to analyse. Each is recorded, for a survey to rest on and an auditor to repeat."""

import secrets
from collections.abc import Collection, Sequence

import numpy as np
from sqlalchemy import select

from loamlight.errors import InputError, NotFoundError
from loamlight.lab.datasets import catalogue
from loamlight.lab.datasets.selection import selected
from loamlight.schemas.exploration import SEEDS, Suggestions
from loamlight.schemas.surveys import DrawView
from loamlight.store.database import Transaction
from loamlight.store.tables import Dataset, Draw


def draw(db: Transaction, name: str, measured: str, unit: str | None, count: int, seed: int | None) -> Suggestions:
    """A simple random sample of the unlabeled pool."""
    dataset = catalogue.find_to_change(db, name)
    selection = selected(db, name, measured, must_exist=False)
    among = sorted(member.name for member in selection.unlabeled)
    if not among:
        raise InputError("Every sample has been analysed for this property; upload more scans to choose from.")
    seed = secrets.randbelow(SEEDS) if seed is None else seed
    ids = [among[row] for row in np.random.default_rng(seed).permutation(len(among))[:count]]
    row = Draw(dataset_id=dataset.id, property=measured, seed=seed, among=among, sample_ids=ids, created_by=db.actor)
    row.unit = unit
    db.add(row)
    db.flush()
    db.audit("samples.draw", f"dataset:{name}", draw=row.id, property=measured, seed=seed, count=len(ids))
    recorded = DrawView.model_validate(row)
    return Suggestions(sample_ids=ids, labeled=len(selection.labeled), unlabeled=len(among), notes=[], draw=recorded)


def of_dataset(db: Transaction, dataset: Dataset) -> Sequence[Draw]:
    """The data set's draws, oldest first."""
    return db.scalars(select(Draw).where(Draw.dataset_id == dataset.id).order_by(Draw.id)).all()


def find(db: Transaction, name: str, number: int) -> Draw:
    row = db.get(Draw, number)
    if row is None or row.dataset_id != catalogue.find(db, name).id:
        raise NotFoundError(f"The data set {name!r} has no draw {number}.")
    return row


def behind(draws: Sequence[Draw], analysed: Collection[str], others: Collection[str]) -> list[Draw]:
    """The draws that chose exactly these analysed samples, where all the others had the same chance; or none.

    Samples analysed before the first draw had no part in it. A further draw from all that the earlier ones left makes
    one larger random sample with them.
    """
    for start, first in enumerate(draws):
        left, chain = set(first.among), []
        if not left.issuperset(others):
            continue
        wanted = left.intersection(analysed)
        for later in draws[start:]:
            if set(later.among) == left and set(later.sample_ids).isdisjoint(others):
                chain.append(later)
                left -= set(later.sample_ids)
        if wanted and wanted.isdisjoint(left):
            return chain
    return []
