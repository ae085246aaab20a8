"""Metadata as people type it: finding a column, and reading its numbers, spans and units."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from loamlight.calibration.groups import plain
from loamlight.errors import InputError, listed
from loamlight.readers.tables.cells import is_missing
from loamlight.readers.tables.headers import property_in, words
from loamlight.schemas.names import quoted

Table = Mapping[str, Sequence[str]]  # one cell a sample, as it was typed

_NUMBER = r"(?:\d+(?:[.,]\d+)?|[.,]\d+)(?:e[+-]?\d+)?"
_UNIT = r"(?:%|[^\W\d_])[^,;]{0,15}?"
_SPAN = re.compile(rf"([+-]?{_NUMBER}) ?(?:(?:([a-z]{{1,2}}) ?)?(?:-|to|\.\.) ?({_NUMBER}) ?)?({_UNIT})?", re.I)
_DASHES = str.maketrans("\u2010\u2011\u2012\u2013\u2014\u2212", "------")
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2},\d{3}(?!\d)")
_LAST_UNIT = re.compile(r"(.+?)[ _,.]*(?:[ _,.]([cm]?m|pct|percent)|[(\[](in|inch|inches|ft|fraction)[)\]])")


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
    found = [own for own in known if plain(own) == plain(name)]
    found = found or [own for own in known if name_and_unit(own)[0] == words(name)]
    if len(found) != 1:
        raise InputError(f"These samples have no metadata column {name!r}; they have: {listed(known)}.")
    return found[0]


def columns_like(table: Table, pattern: re.Pattern[str]) -> list[str]:
    return [header for header in table if pattern.fullmatch(name_and_unit(header)[0]) and any(table[header])]


def span_in(cell: str) -> Span | None:
    """Such as `1,35`, `0-30` or `0 - 30 cm`."""
    found = _SPAN.fullmatch(" ".join(cell.translate(_DASHES).split()))
    if not found or (found[2] and found[2].lower() != (found[4] or "").lower()):
        return None
    low, high = (float(text.replace(",", ".")) for text in (found[1], found[3] or found[1]))
    return Span(low, high, found[4]) if low <= high < float("inf") else None


def spans_in(header: str, cells: Sequence[str], ids: Sequence[str]) -> list[Span | None]:
    """None where a cell is empty. One that cannot be read is refused."""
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
    with_comma = [cell for cell in cells if "," in cell]
    if with_comma and all(map(_THOUSANDS.search, with_comma)):
        raise InputError(
            f"In the column {header!r}, the comma of {quoted(with_comma[0])} may mark decimals or thousands; write"
            " decimals with a point, and thousands with no mark."
        )
    return spans
