"""Removing a data set to make room, even on a disk that is full."""

from sqlalchemy import delete, select

from loamlight.errors import DiskFullError
from loamlight.lab.datasets import catalogue
from loamlight.store.database import Store, Transaction
from loamlight.store.tables import OriginalFile, Sample

SAMPLES_AT_ONCE = 200
FILES_AT_ONCE = 20


def remove(store: Store, actor: str, name: str) -> None:
    """Remove a data set in one transaction or, if the disk cannot hold that, in parts."""
    try:
        with store.write(actor) as db:
            catalogue.remove(db, name)
    except DiskFullError:
        if store.space is None:
            raise
        store.space.release_reserve()
        more = True
        while more:
            with store.write(actor) as db:
                more = _remove_part(db, name)
            store.space.empty_log()
    store.give_space_back()


def _remove_part(db: Transaction, name: str) -> bool:
    """Remove some of a data set, and return whether any is left."""
    dataset = catalogue.find_to_remove(db, name)
    parts: dict[type[Sample | OriginalFile], int] = {Sample: SAMPLES_AT_ONCE, OriginalFile: FILES_AT_ONCE}
    for table, most in parts.items():
        if ids := db.scalars(select(table.id).where(table.dataset_id == dataset.id).limit(most)).all():
            db.execute(delete(table).where(table.id.in_(ids)))
            db.audit("dataset.remove_part", f"dataset:{name}", **{table.__tablename__: len(ids)})
            return True
    catalogue.remove(db, name)
    return False
