"""Gathering an upload's problems, so that they are reported together."""

from collections.abc import Iterator
from contextlib import contextmanager

from loamlight.errors import InputError, Message, TooLargeError
from loamlight.readers import limits


class Problems:
    """Raises by itself once it is full, so that a hopeless upload is not read to its end."""

    def __init__(self) -> None:
        self._found: dict[str, None] = {}
        self._advice: dict[str, None] = {}

    def add(self, problem: str) -> None:
        if len(self._found) >= limits.PROBLEMS:
            raise InputError(*self._found, "There are more problems; correct these and send the upload again.")
        self._found[problem] = None

    @contextmanager
    def gathering(self, place: str = "", advice: str | None = None, **values: object) -> Iterator[None]:
        """Keep the problems of a refusal, each under the name of its place, and carry on. A limit ends all reading.

        `advice` is given once, after all the problems. Each problem gains the `values`.
        """
        try:
            yield
        except TooLargeError as error:
            raise TooLargeError(*(problem.at(place, **values) for problem in error.problems)) from None
        except InputError as error:
            if advice:
                self._advice[advice] = None
            for problem in error.problems:
                self.add(problem.at(place, **values))

    def raise_any(self) -> None:
        if self._found:
            raise InputError(*self._found, *self._advice)


def in_doubt(problem: str, field: str = "columns") -> Message:
    """A question, which the upload's `field` answers."""
    return Message(problem, "in_doubt", field=field)


class NoTableError(InputError):
    """Text, or a sheet, that holds nothing like a table of samples."""
