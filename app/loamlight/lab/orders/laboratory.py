"""The laboratory whose name stands on the reports."""

from loamlight.errors import Message, NotFoundError
from loamlight.schemas.reports import Laboratory
from loamlight.store.database import Transaction
from loamlight.store.tables import LaboratoryDetails

ONLY_ROW = 1


def lookup(db: Transaction) -> Laboratory | None:
    row = db.get(LaboratoryDetails, ONLY_ROW)
    return Laboratory.model_validate(row.details) if row else None


def find(db: Transaction) -> Laboratory:
    if laboratory := lookup(db):
        return laboratory
    raise NotFoundError(Message("The laboratory has no name and address yet; an admin can give them.", "no_laboratory"))


def describe(db: Transaction, laboratory: Laboratory) -> Laboratory:
    """Set the laboratory's details. Reports that were issued stay as they are."""
    db.lock("laboratory")
    db.merge(LaboratoryDetails(id=ONLY_ROW, details=laboratory.model_dump()))
    db.audit("laboratory.change", "laboratory", **laboratory.model_dump())
    return laboratory
