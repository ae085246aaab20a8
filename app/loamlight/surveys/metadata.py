"""Metadata as people type it: finding a column, and reading its numbers, spans and units."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from loamlight.arrays import Floats, Mask
from loamlight.calibration.groups import plain
from loamlight.errors import InputError, listed
from loamlight.readers.tables.cells import is_missing
from loamlight.readers.tables.headers import property_in, words
from loamlight.schemas.names import quoted
from loamlight.schemas.units import Unit

Table = Mapping[str, Sequence[str]]  # one cell a sample, as it was typed

_NUMBER = r"(?:\d+(?:[.,]\d+)?|[.,]\d+)(?:e[+-]?\d+)?"
_UNIT = r"(?:%|[^\W\d_])[^,;]{0,15}?"
_SPAN = re.compile(rf"([+-]?{_NUMBER}) ?(?:(?:([a-z]{{1,2}}) ?)?(?:-|to|\.\.) ?(-?{_NUMBER}) ?)?({_UNIT})?", re.I)
_DASHES = str.maketrans("\u2010\u2011\u2012\u2013\u2014\u2212", "------")
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2},\d{3}(?!\d)")
_LAST_UNIT = re.compile(
    r"(.+?)[ _,.]*(?:[ _,.]([cm]?m|pct|percent|ha)|[(\[](in|inch|inches|ft|fraction|ha|hectares|ac|acres)[)\]])"
)


class Span(NamedTuple):
    """A single number has the same two ends."""

    low: float
    high: float
    unit: str | None


def name_and_unit(header: str) -> tuple[str, str | None]:
    """`Depth (cm)` and `depth_cm` are both a depth in cm."""
    about = property_in(header)
    if about.unit is None and (last := _LAST_UNIT.fullmatch(about.name)):
        return words(last[1]), last[2] or last[3]
    return words(about.label), about.unit


def column_named(headers: Iterable[str], name: str) -> str:
    """The header, which may be named without its unit."""
    known = sorted(headers)
    found = [header for header in known if plain(header) == plain(name)]
    found = found or [header for header in known if name_and_unit(header)[0] == words(name)]
    if len(found) != 1:
        raise InputError(f"These samples have no metadata column {name!r}; they have: {listed(known)}.")
    return found[0]


def columns_like(table: Table, pattern: re.Pattern[str]) -> list[str]:
    return [header for header in table if pattern.fullmatch(name_and_unit(header)[0]) and any(table[header])]


def varying_columns(table: Table, pattern: re.Pattern[str]) -> list[str]:
    return [header for header in columns_like(table, pattern) if len({*map(plain, table[header])} - {""}) > 1]


def one_column(table: Table, given: str | None, field: str, *patterns: re.Pattern[str]) -> str:
    """The column that the request's `field` names, or else the only one that fits the first pattern that any fits."""
    if given:
        return column_named(table, given)
    found = next(filter(None, (columns_like(table, pattern) for pattern in patterns)), [])
    if len(found) != 1:
        raise InputError(
            f"{'Several columns fit' if found else 'No column fits'} `{field}`; name one there. The columns are:"
            f" {listed(found or sorted(table), 20)}."
        )
    return found[0]


def span_in(cell: str) -> Span | None:
    """Read a number or a span, such as `1,35`, `0-30`, `0 - 30 cm` or `-5-0`."""
    found = _SPAN.fullmatch(" ".join(cell.translate(_DASHES).split()))
    if not found or (found[2] and found[2].lower() != (found[4] or "").lower()):
        return None
    low, high = (float(text.replace(",", ".")) for text in (found[1], found[3] or found[1]))
    return Span(low, high, found[4]) if low <= high < float("inf") else None


def spans_in(header: str, cells: Sequence[str], ids: Sequence[str]) -> list[Span | None]:
    """Read a column's spans, with None for an empty cell. One that cannot be read is refused."""
    spans = [span_in(cell) for cell in cells]
    rows = zip(ids, cells, spans, strict=True)
    if odd := [f"{name} ({quoted(cell)})" for name, cell, span in rows if span is None and not is_missing(cell)]:
        raise InputError(f"The {header} of {listed(odd)} is no number or span such as 0-30; correct it.")
    return spans


def comparable_spans(header: str, cells: Sequence[str], ids: Sequence[str]) -> list[Span | None]:
    """As `spans_in`, for a column of which nothing else is known, so that it must leave no doubt."""
    spans = spans_in(header, cells, ids)
    units = {span.unit for span in spans if span} | {name_and_unit(header)[1]}
    if len(stated := {unit.lower() for unit in units if unit}) > 1:
        raise InputError(f"The column {header!r} mixes the units {listed(sorted(stated))}; write it in one.")
    check_commas(header, cells)
    return spans


def check_commas(header: str, cells: Sequence[str]) -> None:
    """Refuse a column whose commas may all mark thousands."""
    with_comma = [cell for cell in cells if "," in cell]
    if with_comma and all(map(_THOUSANDS.search, with_comma)):
        raise InputError(
            f"In the column {header!r}, the comma of {quoted(with_comma[0])} may mark decimals or thousands; write"
            " decimals with a point, and thousands with no mark."
        )


def ranges_in(
    table: Table, header: str, ids: list[str], wanted: str, given: str | None, field: str, needed: Mask | None = None
) -> Floats:
    """Both ends of each cell in the `wanted` unit, (samples, 2). A cell that is not `needed` may be unknown, and NaN.

    A cell's unit comes first, then the header's, and then the one `given` in the request's `field`.
    """
    cells = table[header]
    if needed is not None:
        cells = [cell if is_needed or span_in(cell) else "" for cell, is_needed in zip(cells, needed, strict=True)]
    spans = spans_in(header, cells, ids)
    if needed is not None and (lacking := [ids[row] for row in np.flatnonzero(needed) if spans[row] is None]):
        raise InputError(f"Samples {listed(lacking)} have no {header}; add it, or exclude their cores.")
    what, remedy, stated = f"the column {header!r}", f"Put it in the header, or in `{field}`", name_and_unit(header)[1]
    units = {span.unit for span in spans if span}
    factors = {unit: factor_to(wanted, unit or stated or given, what, remedy) for unit in units}
    if given and set(factors.values()) - {factor_to(wanted, given, what, remedy)}:
        raise InputError(f"`{field}` is {given}, but {what} states another unit; leave the field out.")
    return np.array([np.multiply(span[:2], factors[span.unit]) if span else [np.nan] * 2 for span in spans])


def numbers_in(
    table: Table, header: str, ids: list[str], wanted: str, given: str | None, field: str, needed: Mask | None = None
) -> Floats:
    """As `ranges_in`, for a column of single numbers."""
    low, high = ranges_in(table, header, ids, wanted, given, field, needed).T
    if odd := np.array(ids)[low < high].tolist():
        raise InputError(f"The {header} of {listed(odd)} is a span; give one number.")
    return np.asarray(low)


def factor_to(wanted: str, unit: str | None, what: str, remedy: str) -> float:
    """Return the factor from `unit` to the `wanted` one, or refuse. A `fraction` may be by mass or by volume."""
    # A metadata header has lost its letter case, and no field sheet means milligrams in a cubic metre.
    found = Unit.parse(re.sub("^mg(?=.m)", "Mg", unit or ""))
    if wanted == "fraction" and found.ceiling:
        return 1 / found.ceiling
    if factor := found.factor_to(Unit.parse(wanted)):
        return factor
    said = f"is {unit!r}, which cannot be converted" if unit else "is not stated"
    raise InputError(f"The unit of {what} {said}. {remedy}, such as {'%' if wanted == 'fraction' else wanted}.")
