"""What each layer adds to its core's stock. Whatever is missing or in doubt is refused."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from loamlight.arrays import Floats, Indices, rows_by
from loamlight.calibration.groups import plain
from loamlight.errors import InputError, listed
from loamlight.readers.tables.headers import words
from loamlight.schemas.surveys import Stock
from loamlight.schemas.units import conversion
from loamlight.surveys.metadata import Table, column_named, columns_like, name_and_unit, spans_in
from loamlight.surveys.units import CORE, POINT, SITE

DEPTH = re.compile(r"((soil|sample|sampling|layer) )?(depth|tiefe|profundidade?|profondeur)( range| interval)?|layer")
TOP = re.compile(r"((depth|layer) )?(top|upper|from)( depth)?")
BOTTOM = re.compile(r"((depth|layer) )?(bottom|lower|to|base)( depth)?")
DENSITY = re.compile(r"(fine earth |dry |soil )?(bulk ?density|bd)( fine( earth)?)?")
COARSE = re.compile(r"(coarse( fragments?| fraction)?|rock fragments?|stones?|gravel|cf)( content)?( \w+)?")
BY_MASS = re.compile(r".*\b(mass|weight|wt|w w|m m)\b.*")

LIGHTEST, DENSEST = 0.02, 2.65  # g/cm3: loose peat, and quartz
SLACK = 1e-6  # cm
MOST_PROBLEMS = 5


@dataclass(frozen=True, eq=False)
class Layers:
    """One entry a sample."""

    factors: Floats  # t/ha for each unit of the property; 0 below the stock's depth
    cores: Indices  # a core that is in two groups, as in two campaigns, counts as two
    column: str  # that names the cores
    notes: list[str]


def layers_of(stock: Stock, table: Table, ids: list[str], groups: Indices, unit: str | None) -> Layers:
    """t/ha = per cent x g/cm3 x cm x the share of fine earth."""
    per_cent = _factor("%", unit, "the property", "Set the property's unit")
    column = _column(table, stock.core, "core", CORE, POINT, SITE)
    if lacking := [name for name, cell in zip(ids, table[column], strict=True) if not cell]:
        raise InputError(f"Samples {listed(lacking)} have no {column}; add it, or exclude them.")
    top, bottom = _depths(stock, table, ids)
    cores = np.empty(len(ids), np.intp)
    problems = []
    for number, rows in enumerate(rows_by(list(zip(map(plain, table[column]), groups.tolist(), strict=True))).values()):
        cores[rows] = number
        if fault := _fault(sorted((top[row], bottom[row], ids[row]) for row in rows), stock.depth_cm):
            problems.append(f"The {column} {table[column][rows[0]]} {fault}.")
    if problems:
        more = [f"{len(problems)} cores are at fault in all."] if problems[MOST_PROBLEMS:] else []
        raise InputError(*problems[:MOST_PROBLEMS], *more)

    used = np.flatnonzero(top < stock.depth_cm - SLACK).tolist()
    within, names = {header: [own[row] for row in used] for header, own in table.items()}, [ids[row] for row in used]
    thickness = np.minimum(bottom, stock.depth_cm)[used] - top[used]
    factors = np.zeros(len(ids))
    factors[used] = per_cent * thickness * _density(stock, within, names) * (1 - _coarse(stock, within, names))
    notes = []
    if cut := [ids[row] for row in used if bottom[row] > stock.depth_cm + SLACK]:
        notes.append(f"Layers {listed(cut)} reach below {stock.depth_cm:g} cm, and count for their part above it.")
    if deeper := len(ids) - len(used):
        notes.append(f"{deeper} samples lie below {stock.depth_cm:g} cm. They serve only the calibration.")
    if stock.coarse_fragments is False:
        notes.append("As requested, nothing was taken off for coarse fragments.")
    return Layers(factors, cores, column, notes)


def _fault(layers: Sequence[tuple[float, float, str]], depth: float) -> str | None:
    reached = 0.0
    for top, bottom, name in layers:
        if top >= depth - SLACK and reached >= depth - SLACK:
            break
        if top > reached + SLACK:
            return f"has a gap from {reached:g} to {top:g} cm; add that layer, or exclude the core's samples"
        if top < reached - SLACK:
            return (
                f"has layers that overlap at {top:g} cm ({name}); correct the depths, give each core its own name, or"
                " tell campaigns apart with `by` or `where`"
            )
        reached = bottom
    if reached < depth - SLACK:
        return f"ends at {reached:g} cm, short of {depth:g}; choose a smaller depth, or exclude the core's samples"
    return None


def _depths(stock: Stock, table: Table, ids: list[str]) -> tuple[Floats, Floats]:
    def read(header: str) -> Floats:
        return _amounts(table, header, ids, "cm", stock.depth_unit, "depth_unit")

    if not stock.depth and (stock.top or stock.bottom or (columns_like(table, TOP) and columns_like(table, BOTTOM))):
        top = _single(read(header := _column(table, stock.top, "top", TOP)), header, ids)
        bottom = _single(read(header := _column(table, stock.bottom, "bottom", BOTTOM)), header, ids)
    else:
        top, bottom = read(_column(table, stock.depth, "depth", DEPTH)).T
    if odd := np.array(ids)[(top < 0) | (bottom <= top)].tolist():
        raise InputError(f"The depths of {listed(odd)} name no layer; give a top and a deeper bottom, such as 0-30.")
    return top, bottom


def _density(stock: Stock, table: Table, ids: list[str]) -> Floats:
    header = _column(table, stock.bulk_density, "bulk_density", DENSITY)
    found = _amounts(table, header, ids, "g/cm3", stock.bulk_density_unit, "bulk_density_unit")
    density = _single(found, header, ids)
    if odd := np.array(ids)[(density < LIGHTEST) | (density > DENSEST)].tolist():
        raise InputError(
            f"The {header} of {listed(odd)} lies outside {LIGHTEST} to {DENSEST} g/cm3; check its value and unit."
        )
    return density


def _coarse(stock: Stock, table: Table, ids: list[str]) -> Floats:
    if stock.coarse_fragments is False:
        return np.zeros(len(ids))
    if not stock.coarse_fragments and not columns_like(table, COARSE):
        raise InputError(
            "No column of coarse fragments was found; add one, name it in `stock.coarse_fragments`, or set that to"
            " false if there are none."
        )
    header = _column(table, stock.coarse_fragments, "coarse_fragments", COARSE)
    if BY_MASS.fullmatch(words(header)):
        raise InputError(f"The column {header!r} is by mass; give coarse fragments as a share of the volume.")
    found = _amounts(table, header, ids, "m3/m3", stock.coarse_fragments_unit, "coarse_fragments_unit")
    shares = _single(found, header, ids)
    if odd := np.array(ids)[(shares < 0) | (shares >= 1)].tolist():
        raise InputError(f"The {header} of {listed(odd)} is not from 0 to under 100%; check its value and unit.")
    return shares


def _column(table: Table, given: str | None, field: str, *patterns: re.Pattern[str]) -> str:
    if given:
        return column_named(table, given)
    found = next(filter(None, (columns_like(table, pattern) for pattern in patterns)), [])
    if len(found) != 1:
        raise InputError(
            f"A stock needs one column for each layer's {field.replace('_', ' ')}; add it, or name it in"
            f" `stock.{field}`. The columns are: {listed(found or sorted(table), 20)}."
        )
    return found[0]


def _amounts(table: Table, header: str, ids: list[str], wanted: str, given: str | None, field: str) -> Floats:
    """Both ends of each cell, converted: (samples, 2). The cell's unit comes first, then the header's."""
    spans = spans_in(header, table[header], ids)
    if lacking := [name for name, span in zip(ids, spans, strict=True) if span is None]:
        raise InputError(f"Samples {listed(lacking)} have no {header}; add it, or exclude their cores.")
    what, remedy, stated = (
        f"the column {header!r}",
        f"Put it in the header, or in `stock.{field}`",
        name_and_unit(header)[1],
    )
    known = [span for span in spans if span]
    factors = {unit: _factor(wanted, unit or stated or given, what, remedy) for unit in {span.unit for span in known}}
    if given and set(factors.values()) != {_factor(wanted, given, what, remedy)}:
        raise InputError(f"`stock.{field}` is {given}, but {what} states another unit; leave the field out.")
    return np.array([(span.low * factors[span.unit], span.high * factors[span.unit]) for span in known])


def _single(spans: Floats, header: str, ids: list[str]) -> Floats:
    if odd := np.array(ids)[spans[:, 0] != spans[:, 1]].tolist():
        raise InputError(f"The {header} of {listed(odd)} is a span; give one number.")
    return spans[:, 0]


def _factor(wanted: str, unit: str | None, what: str, remedy: str) -> float:
    # A metadata header has lost its letter case, and a plain share may be one of the volume.
    spelled = re.sub("^mg(?=.m)", "Mg", unit or "")
    if wanted == "m3/m3" and spelled in ("%", "percent", "pct", "fraction"):
        wanted = "fraction"
    if factor := conversion(spelled, wanted):
        return factor
    said = f"is {unit!r}, which a stock cannot use" if unit else "is not stated"
    raise InputError(f"The unit of {what} {said}. {remedy}, such as {wanted}.")
