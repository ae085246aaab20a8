"""What all requests and replies share."""

from datetime import datetime
from typing import Annotated, Any, Generic, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict

T = TypeVar("T")


class Deferred(BaseModel):
    """Built when it is first used, so that a command pays only for the replies that it reads.

    A request cannot be one: FastAPI silences a warning of pydantic's only while it sets its routes up.
    """

    model_config = ConfigDict(defer_build=True)


class View(Deferred):
    """The base of replies, which can be filled from a row's attributes."""

    model_config = ConfigDict(from_attributes=True, validate_by_name=True, serialize_by_alias=True)

    @classmethod
    def of(cls, row: object, /, **given: Any) -> Self:
        """Fill the fields that are not `given` from a row's attributes of the same names."""
        names = (name for name in cls.model_fields if name not in given and hasattr(row, name))
        return cls(**{name: getattr(row, name) for name in names}, **given)


class Page(Deferred, Generic[T]):
    items: list[T]
    total: int


class Body(BaseModel):
    """The base of requests. A misspelt field is refused, never ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def _in_living_memory(moment: datetime) -> datetime:
    if not 1900 < moment.year < 9000:
        raise ValueError("give a date between 1900 and 9000")
    return moment


Moment = Annotated[datetime, AfterValidator(_in_living_memory)]
