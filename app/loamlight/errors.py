"""Refusals and notes. Each is a sentence that names the cause and the remedy, with a request's fields in backticks."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any, Self, TypeVar

from pydantic import TypeAdapter, ValidationError

from loamlight.patterns import ADVICE

T = TypeVar("T")

MOST_FAULTS = 1000
BY_STATUS: dict[int, type["LoamlightError"]] = {}  # each error that states a status of its own


class Message(str):
    """A sentence with a code and values, for code to act on. One that nothing acts on can stay a plain string."""

    code: str | None
    values: dict[str, Any]

    def __new__(cls, text: str, code: str | None = None, **values: Any) -> Self:
        """Wrapping a message again keeps its code and values."""
        self = super().__new__(cls, text)
        self.code, self.values = code or getattr(text, "code", None), getattr(text, "values", {}) | values
        return self

    def at(self, place: str, **values: Any) -> Self:
        """The same message, headed by the place that it is about."""
        return type(self)(f"{place}: {self}" if place else self, self.code, **self.values | values)


class LoamlightError(Exception):
    """The base of every error that Loamlight raises on purpose.

    Attributes:
        problems: One `Message` for each thing that is wrong. The error's text is all of them, joined.
        status: The HTTP status that the service answers with.
    """

    status = 500  # in HTTP

    def __init_subclass__(cls) -> None:
        if "status" in vars(cls):
            BY_STATUS.setdefault(cls.status, cls)

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = [Message(problem) for problem in problems]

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
    """The database does not answer. Waiting may help."""


class DiskFullError(UnavailableError):
    """There is no room to store the result."""

    status = 507


class JobFailedError(LoamlightError):
    """The job failed or was cancelled."""


def listed(names: Iterable[object], most: int = 8) -> str:
    """Name the first few of many things in a message."""
    rest = iter(names)
    first = ", ".join(map(str, islice(rest, most)))
    more = sum(1 for _ in rest)
    return f"{first} and {more} more" if more else first or "none"


def explained(faults: Iterable[Mapping[str, Any]], *within: str) -> list[Message]:
    """Turn pydantic's errors into messages whose code is the error type, leaving out the input that they echo."""
    problems = []
    for fault in faults:
        path = [str(part) for part in (*within, *fault["loc"])]
        limits = {name: str(value) for name, value in fault.get("ctx", {}).items()}
        text = fault["msg"]
        if pattern := limits.pop("pattern", None):
            limits["advice"] = ADVICE.get(pattern, "this cannot be used as it is written")
            text = limits["advice"].capitalize()
        problems.append(Message(f"{'.'.join(path) or 'body'}: {text}.", fault["type"], **limits, path=path))
    return problems


def validated(adapter: TypeAdapter[T], value: object, name: str) -> T:
    """Validate a value, or raise an `InputError` whose problems start with `name`."""
    try:
        return adapter.validate_python(value)
    except ValidationError as error:
        if error.error_count() > MOST_FAULTS:  # listing each would take far more memory than the value does
            raise InputError(f"{name}: {error.error_count():,} fields are missing or wrong.") from None
        raise InputError(*explained(error.errors(), name)) from None
