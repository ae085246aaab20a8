"""One run's results as a table with a row for each sample."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from sqlalchemy import select

from loamlight.calibration.groups import plain
from loamlight.errors import InputError, NotFoundError
from loamlight.lab.datasets.matching import loosened
from loamlight.lab.models import versions
from loamlight.schemas.models import VersionView
from loamlight.schemas.predictions import Result
from loamlight.store.database import Transaction
from loamlight.store.tables import Control

# Headers that name whose sample it is.
_CLIENT = re.compile(r"\b(client|customer|cliente|kunde|auftraggeber|klant|kund|asiakas|klient|grower|farmer|owner)")


@dataclass(frozen=True)
class Sheet:
    columns: list[Result]  # each model's first result, which says what the column holds
    details: list[str]  # the metadata columns
    rows: dict[str, list[Result]]  # by sample, in the order of `columns`

    @classmethod
    def of(cls, results: Iterable[Result]) -> Self:
        """From one run's results, in the order in which they were recorded."""
        rows: dict[str, list[Result]] = {}
        for result in results:
            rows.setdefault(result.sample_id, []).append(result)
        if not rows:
            raise NotFoundError("No result matches; check the `run_id` and any `metadata`.")
        details = dict.fromkeys(name for first, *_ in rows.values() for name in first.metadata)
        return cls(next(iter(rows.values())), list(details), rows)

    def title(self, column: Result) -> str:
        """The property as the lab writes it, and the model too if two estimate it."""
        name, is_shared = (
            column.label or column.property,
            sum(own.property == column.property for own in self.columns) > 1,
        )
        return f"{name} by {column.model}" if is_shared else name


def for_client(db: Transaction, sheet: Sheet) -> Sheet:
    """Without the lab's control soils. Refused if it would show one client the samples of another."""
    controls = set(db.scalars(select(Control.loose_id)))
    sheet = Sheet.of(own for name, row in sheet.rows.items() if loosened(name) not in controls for own in row)
    for column in filter(_CLIENT.search, sheet.details):
        clients = {plain(first.metadata.get(column, "")) for first, *_ in sheet.rows.values()}
        # A column such as `client ref` has a value for each sample, and names nobody.
        if len(clients) > 1 and not re.search(r"ref|sample|probe|order|note", column):
            raise InputError(
                f"This run holds samples of {len(clients)} clients, and a certificate is for one. Choose one,"
                f" as with `metadata={column}=NAME`."
            )
    return sheet


def summaries(db: Transaction, sheet: Sheet) -> list[VersionView]:
    return [versions.view(*versions.find_version(db, own.model, own.version)) for own in sheet.columns]
