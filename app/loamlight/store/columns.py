"""Column types that behave alike on SQLite and Postgres."""

from datetime import UTC, datetime
from typing import Any, ClassVar

import numpy as np
from sqlalchemy import JSON, BigInteger, DateTime, Dialect, Double, Integer, LargeBinary, MetaData, Text, TypeDecorator
from sqlalchemy.orm import DeclarativeBase

from loamlight.arrays import Floats


def now() -> datetime:
    return datetime.now(UTC)


class Moment(TypeDecorator[datetime]):
    """Always in UTC. SQLite keeps no time zone, and Postgres answers in its session's."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return None if value is None else _in_utc(value)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return None if value is None else _in_utc(value)


def _in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


class Array(TypeDecorator[Floats]):
    """A whole spectrum as little-endian float64."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: Floats | None, dialect: Dialect) -> bytes | None:
        return None if value is None else value.astype("<f8", copy=False).tobytes()

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> Floats | None:
        return None if value is None else np.frombuffer(value, "<f8")

    def compare_values(self, x: Any, y: Any) -> bool:
        return x is y


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: Text,
        int: BigInteger().with_variant(Integer, "sqlite"),  # only INTEGER keys count up by themselves on SQLite
        float: Double,
        datetime: Moment,
        dict[str, Any]: JSON(none_as_null=True),
        list[Any]: JSON(none_as_null=True),
    }
