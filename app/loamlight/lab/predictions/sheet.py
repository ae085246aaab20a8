"""One run's results as a table with a row for each sample."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Self

from sqlalchemy import select

from loamlight.calibration.groups import plain
from loamlight.errors import InputError, NotFoundError, listed
from loamlight.lab.models import versions
from loamlight.lab.predictions.control_soils import control_of
from loamlight.schemas.models import VersionView
from loamlight.schemas.names import names_client
from loamlight.schemas.predictions import Result
from loamlight.store.database import Transaction
from loamlight.store.tables import Control

# Any other text that differs between samples may say whose they are.
_PLACE = re.compile(r"(field|plot|site|profile|core|point|horizon|layer|depth|date|crop|lat|lon)(?![a-z])")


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


def for_client(db: Transaction, sheet: Sheet, *, is_chosen: bool, is_one_client: bool) -> Sheet:
    """Without the lab's control soils. Refused if it might show one client the samples of another.

    `is_chosen` says that the request picked samples by their metadata, and `is_one_client` that it vouches for all.
    """
    controls = set(db.scalars(select(Control.loose_id)))
    if not (results := [own for name, row in sheet.rows.items() if not control_of(name, controls) for own in row]):
        raise InputError("This run holds only control soils, which no certificate shows.")
    sheet = Sheet.of(results)
    texts = {
        column: {plain(first.metadata.get(column, "")) for first, *_ in sheet.rows.values()} for column in sheet.details
    }
    differing = [column for column, own in texts.items() if len(own) > 1]
    if clients := list(filter(names_client, sheet.details)):
        doubtful = [column for column in clients if column in differing]
    else:
        doubtful = [] if is_chosen else [column for column in differing if _may_name_clients(column, texts[column])]
    if doubtful and not is_one_client:
        raise InputError(
            f"These samples differ in {listed(doubtful)}, and a certificate is for one client. Choose that client's, as"
            f" with `metadata={doubtful[0]}=NAME`, or say that all are theirs with `one_client=true`."
        )
    return sheet


def _may_name_clients(column: str, texts: Collection[str]) -> bool:
    return not _PLACE.match(column) and any(map(str.isalpha, "".join(texts)))


def summaries(db: Transaction, sheet: Sheet) -> list[VersionView]:
    return [versions.view(*versions.find_version(db, own.model, own.version)) for own in sheet.columns]
