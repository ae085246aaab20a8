"""One run's or order's results as a table with a row for each sample."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from loamlight.arrays import by_key
from loamlight.errors import NotFoundError
from loamlight.schemas.predictions import SampleResultView


@dataclass(frozen=True)
class Sheet:
    columns: list[SampleResultView]  # each model's first result, which says what the column holds
    details: list[str]  # the metadata columns
    rows: dict[str, list[SampleResultView]]  # by sample, in the order of `columns`

    @classmethod
    def of(cls, results: Iterable[SampleResultView]) -> Self:
        """From one run's results, in the order in which they were recorded."""
        if not (rows := by_key(results, lambda result: result.sample_id)):
            raise NotFoundError("No result matches; check the `run_id` and any `metadata`.")
        details = dict.fromkeys(name for first, *_ in rows.values() for name in first.metadata)
        return cls(next(iter(rows.values())), list(details), rows)

    def title(self, column: SampleResultView) -> str:
        """The property as the lab writes it, and the model too if two estimate it."""
        name = column.label or column.property
        is_shared = sum(other.property == column.property for other in self.columns) > 1
        return f"{name} by {column.model}" if is_shared else name
