"""How long work says how far it has come."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

Progress = Callable[[float], None]


def silent(_share_done: float) -> None:
    """Report progress to nobody."""


def part(progress: Progress, index: int, count: int) -> Progress:
    """Progress within the `index`-th of `count` equal parts."""
    return lambda share: progress((index + share) / count)


def tracked(items: Sequence[T], progress: Progress) -> Iterator[T]:
    for done, item in enumerate(items, 1):
        yield item
        progress(done / len(items))
