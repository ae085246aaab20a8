"""Named ranges of a property."""

from bisect import bisect_right
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator


class Classes(BaseModel):
    """A value at a limit belongs to the class above it."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    names: list[Annotated[str, Field(min_length=1, max_length=100)]] = Field(min_length=2, max_length=20)
    limits: list[float] = Field(description="ascending, one fewer than the names")

    @model_validator(mode="after")
    def _is_a_partition(self) -> Self:
        if len(self.limits) != len(self.names) - 1 or any(low >= high for low, high in pairwise(self.limits)):
            raise ValueError("give ascending limits, one between each two names")
        if len(set(self.names)) < len(self.names):
            raise ValueError("give each class its own name")
        return self

    def of(self, value: float) -> str:
        return self.names[bisect_right(self.limits, value)]


ClassesName = Literal["usda_salinity"]

NAMED_CLASSES: dict[ClassesName, Classes] = {
    # In dS/m of a saturated-paste extract. A 1:5 extract reads several times lower, so no unit implies these.
    "usda_salinity": Classes(
        names=["non-saline", "very slightly saline", "slightly saline", "moderately saline", "strongly saline"],
        limits=[2, 4, 8, 16],
    ),
}
