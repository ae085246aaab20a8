"""Named ranges of a property."""

from bisect import bisect_right
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from loamlight.schemas.base import Body
from loamlight.schemas.units import conversion


class Classes(Body):
    """Named ranges of a property. A value at a limit belongs to the class above it."""

    names: list[Annotated[str, Field(min_length=1, max_length=100)]] = Field(min_length=2, max_length=20)
    limits: list[float] = Field(fail_fast=True, description="ascending, one fewer than the names")
    worse: Literal["higher", "lower"] | None = Field(
        None, description="the side on which a wrong class does harm; by default both"
    )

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
        worse="higher",
    ),
}


def name_of(stored: Classes | dict[str, Any] | None) -> ClassesName | None:
    """The name of these classes, or None if they are a lab's own, however much they resemble named ones."""
    classes = Classes.model_validate(stored) if stored else None
    return next((name for name, named in NAMED_CLASSES.items() if classes == named), None)


def in_unit(stored: Classes | dict[str, Any] | None, unit: str | None) -> Classes | None:
    """The classes as they apply to values in this unit. USDA's are converted, and are void if it is no conductivity."""
    classes = Classes.model_validate(stored) if stored else None
    if classes is None or unit is None or name_of(classes) != "usda_salinity":
        return classes
    if (factor := conversion("dS/m", unit)) is None:
        return None
    return classes.model_copy(update={"limits": [factor * limit for limit in classes.limits]})
