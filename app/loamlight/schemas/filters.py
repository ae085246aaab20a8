"""A job's `where`."""

from typing import Annotated, Self

from pydantic import Field, model_serializer, model_validator

from loamlight.schemas.base import Body
from loamlight.schemas.names import ColumnName, LongText


class Range(Body):
    """Limits on a metadata column. A layer such as 0-30 is in the range if all of it is."""

    min: float | None = None
    max: float | None = None
    above: float | None = Field(None, description="as `min`, without the limit itself")
    below: float | None = Field(None, description="as `max`, without the limit itself")

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if not self.limits():
            raise ValueError("a range needs min, max, above or below")
        return self

    @model_serializer
    def limits(self) -> dict[str, float]:
        return {name: limit for name, limit in self if limit is not None}

    def __str__(self) -> str:
        return ", ".join(f"{name} {limit:g}" for name, limit in self.limits().items())

    def holds(self, low: float, high: float) -> bool:
        """A layer that only ends at a limit lies above or below it."""
        return (
            (self.min is None or low >= self.min)
            and (self.max is None or high <= self.max)
            and (self.above is None or (low >= self.above and high > self.above))
            and (self.below is None or (high <= self.below and low < self.below))
        )


Filters = dict[ColumnName, LongText | Annotated[list[LongText], Field(min_length=1, fail_fast=True)] | Range]
