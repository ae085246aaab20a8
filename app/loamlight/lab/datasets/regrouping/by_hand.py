"""The corrections that a lab made by hand, which no rule should undo. The audit trail has them all."""

from dataclasses import dataclass, field

from sqlalchemy import select

from loamlight.store.database import Transaction
from loamlight.store.tables import AuditEntry, Dataset


@dataclass(frozen=True)
class ByHand:
    moved_scans: set[str] = field(default_factory=set)  # their hashes
    typed_cells: set[tuple[str, str, str]] = field(default_factory=set)  # sample, column and text


def read(db: Transaction, dataset: Dataset) -> ByHand:
    query = select(AuditEntry.action, AuditEntry.detail).where(
        AuditEntry.subject == f"dataset:{dataset.name}",
        AuditEntry.action.in_(("scan.move", "sample.change")),
        AuditEntry.created_at >= dataset.created_at,  # an earlier data set may have had its name
    )
    found = ByHand()
    for action, detail in db.execute(query):
        if action == "scan.move":
            found.moved_scans.add(detail["scan"])
        else:
            typed = detail["after"].items() - detail["before"].items()
            found.typed_cells.update((detail["sample_id"], column, text) for column, text in typed)
    return found
