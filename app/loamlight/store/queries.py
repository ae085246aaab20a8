"""Small pieces that many queries share."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import QueryableAttribute, Session

from loamlight.errors import NotFoundError, listed
from loamlight.schemas.base import Page
from loamlight.schemas.names import ID_CHARACTERS, printable
from loamlight.store.tables import Dataset, Model, Panel

T = TypeVar("T")
Named = TypeVar("Named", Dataset, Model, Panel)
Query = Select[*tuple[Any, ...]]

MOST_PARAMETERS = 2000


@dataclass(frozen=True)
class Window:
    limit: int = 100
    offset: int = 0


def paged(session: Session, query: Query, window: Window, views: Callable[[Sequence[Any]], Iterable[T]]) -> Page[T]:
    rows = session.execute(query.limit(window.limit).offset(window.offset)).all()
    return Page(items=list(views(rows)), total=count(session, query))


def each(view: Callable[..., T]) -> Callable[[Sequence[Any]], Iterable[T]]:
    return lambda rows: (view(*row) for row in rows)


def count(session: Session, query: Query) -> int:
    return session.scalar(select(func.count()).select_from(query.order_by(None).subquery())) or 0


def id_holds(column: QueryableAttribute[str], part: str) -> ColumnElement[bool]:
    """Whether an id holds this text in any letter case. SQLite, and Postgres in the C locale, fold only a to z."""
    if part.isascii():
        return column.icontains(part, autoescape=True)
    cases = ({letter, letter.lower(), letter.upper()} for letter in printable(part)[: ID_CHARACTERS + 1])
    return column.regexp_match("".join(f"(?:{'|'.join(map(re.escape, sorted(forms)))})" for forms in cases))


def batches(items: Iterable[T], size: int = MOST_PARAMETERS) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def rows_among(session: Session, query: Query, column: QueryableAttribute[Any], values: Iterable[Any]) -> Iterator[Any]:
    """Run the query for any number of values of `column`, in batches, since a statement can hold only so many."""
    for batch in batches(values):
        yield from session.execute(query.where(column.in_(batch)))


def by_name(session: Session, table: type[Named], name: str, kind: str, remedy: str) -> Named:
    """Find a row by its name, or refuse with the names that there are."""
    if row := session.scalar(select(table).where(table.name == name)):
        return row
    names = session.scalars(select(table.name).order_by(table.name))
    raise NotFoundError(f"There is no {kind} {name!r}; {remedy}, or use one of these: {listed(names)}.")


def in_period(column: Any, since: datetime | None, until: datetime | None) -> list[ColumnElement[bool]]:
    """Make the conditions for a period that includes its start and not its end. Either may be open."""
    return ([column >= since] if since else []) + ([column < until] if until else [])
