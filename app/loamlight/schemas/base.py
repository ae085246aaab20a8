"""What all requests and replies share."""

from typing import Generic, TypeVar

from pydantic import BaseModel, ConfigDict

T = TypeVar("T")


class View(BaseModel):
    """What an operation returns, filled from a row's attributes."""

    model_config = ConfigDict(from_attributes=True, validate_by_name=True, serialize_by_alias=True)


class Page(BaseModel, Generic[T]):
    items: list[T]
    total: int


class Body(BaseModel):
    """A misspelt field is refused, never ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
