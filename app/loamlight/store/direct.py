"""Statements that go straight to the driver.

A prediction makes seven and an upload thousands, and SQLAlchemy's work around each takes longer than the database's
own. It still writes their SQL and converts their values. All other code should use a session.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from types import SimpleNamespace
from typing import Any
from weakref import WeakKeyDictionary

from sqlalchemy import Connection, Dialect, Insert, bindparam, exc, insert
from sqlalchemy.engine.interfaces import DBAPICursor

from loamlight.store.columns import Base
from loamlight.store.queries import Query

Converter = Callable[[Any], Any]


@contextmanager
def cursor_of(connection: Connection) -> Iterator[DBAPICursor]:
    """The driver's errors are raised as SQLAlchemy's."""
    errors = connection.dialect.loaded_dbapi.Error
    try:
        with closing(connection.connection.cursor()) as cursor:
            yield cursor
    except errors as error:
        raise exc.DBAPIError.instance(None, None, error, errors) from error


class _Compiled:
    def __init__(self, statement: Query | Insert, dialect: Dialect) -> None:
        compiled = statement.compile(dialect=dialect)
        self.sql = str(compiled)
        self.inputs: dict[str, Converter | None] = {
            name: bound.type.dialect_impl(dialect).bind_processor(dialect) for name, bound in compiled.binds.items()
        }
        self.outputs: dict[str, Converter | None] = {
            str(name): column.type.dialect_impl(dialect).result_processor(dialect, None)
            for name, column in statement.exported_columns.items()
        }

    def bound(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: convert(values[name]) if convert else values[name] for name, convert in self.inputs.items()}

    def named(self, row: Sequence[Any]) -> SimpleNamespace:
        cells = zip(self.outputs.items(), row, strict=True)
        return SimpleNamespace(**{name: convert(cell) if convert else cell for (name, convert), cell in cells})


class Direct:
    """A statement whose values are all named parameters."""

    def __init__(self, statement: Query | Insert) -> None:
        self._statement = statement
        self._compiled: WeakKeyDictionary[Dialect, _Compiled] = WeakKeyDictionary()

    @classmethod
    def insert(cls, model: type[Base]) -> "Direct":
        """Takes a value for every column but a counted id. Defaults do not apply."""
        table = Base.metadata.tables[model.__tablename__]
        given = [column for column in table.columns if column is not table.autoincrement_column]
        return cls(insert(table).inline().values({column: bindparam(column.name) for column in given}))

    def rows(self, connection: Connection, **values: Any) -> list[SimpleNamespace]:
        compiled = self._for(connection.dialect)
        with cursor_of(connection) as cursor:
            cursor.execute(compiled.sql, compiled.bound(values))
            return [compiled.named(row) for row in cursor.fetchall()]

    def run(self, connection: Connection, *each: Mapping[str, Any]) -> None:
        compiled = self._for(connection.dialect)
        with cursor_of(connection) as cursor:
            cursor.executemany(compiled.sql, [compiled.bound(values) for values in each])

    def _for(self, dialect: Dialect) -> _Compiled:
        if (compiled := self._compiled.get(dialect)) is None:
            compiled = self._compiled[dialect] = _Compiled(self._statement, dialect)
        return compiled
