"""How long work says how far it has come."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

Progress = Callable[[float], None]


def silent(_share_done: float) -> None:
    """Report progress to nobody."""


def part(progress: Progress, index: int, count: int) -> Progress:
    """Progress within the `index`-th of `count` equal parts."""
    return lambda share: progress((index + share) / count)


def tracked(items: Iterable[T], progress: Progress, count: int, done: int = 0) -> Iterator[T]:
    """Report each item as one of `count` once the caller is done with it."""
    for number, item in enumerate(items, done + 1):
        yield item
        progress(number / count)
