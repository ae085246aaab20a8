"""Every refusal Loamlight makes. Each problem is a sentence that names the cause and the remedy."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

T = TypeVar("T")


class LoamlightError(Exception):
    status = 500  # in HTTP

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = list(problems)

    def __str__(self) -> str:
        return " ".join(self.problems)


class InputError(LoamlightError, ValueError):
    """The data or the request cannot be used as it is."""

    status = 422


class TooLargeError(InputError):
    """The input is past a stated limit."""

    status = 413


class NotFoundError(LoamlightError):
    """Nothing has the given name."""

    status = 404


class ConflictError(LoamlightError):
    """The request contradicts what is already stored."""

    status = 409


class UnauthenticatedError(LoamlightError):
    """The key is missing, unknown or revoked."""

    status = 401


class ForbiddenError(LoamlightError):
    """The key's role does not allow this."""

    status = 403


class UnavailableError(LoamlightError):
    """The database or the model store cannot be used right now."""

    status = 503


class DatabaseDownError(UnavailableError):
    """Waiting may help."""


class DiskFullError(UnavailableError):
    """There is no room to store the result."""

    status = 507


class JobFailedError(LoamlightError):
    """The job failed or was cancelled."""


BY_STATUS: dict[int, type[LoamlightError]] = {
    kind.status: kind
    for kind in (
        InputError,
        TooLargeError,
        NotFoundError,
        ConflictError,
        UnauthenticatedError,
        ForbiddenError,
        UnavailableError,
        DiskFullError,
    )
}


def listed(names: Iterable[object], most: int = 8) -> str:
    """Name the first few of many things in a message."""
    rest = iter(names)
    first = ", ".join(map(str, islice(rest, most)))
    more = sum(1 for _ in rest)
    return f"{first} and {more} more" if more else first or "none"


def explained(faults: Iterable[Mapping[str, Any]], *within: str) -> list[str]:
    """Pydantic's faults as problems, without the input that they would echo."""
    return [f"{'.'.join(map(str, (*within, *fault['loc']))) or 'body'}: {fault['msg']}." for fault in faults]


def validated(adapter: TypeAdapter[T], value: object, name: str) -> T:
    try:
        return adapter.validate_python(value)
    except ValidationError as error:
        raise InputError(*explained(error.errors(), name)) from None
