"""Each layer's depths and mass of fine earth, from the field sheet. Whatever is missing or in doubt is refused."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from loamlight.arrays import Floats, Mask
from loamlight.errors import InputError, Message, listed
from loamlight.readers.tables.headers import words
from loamlight.schemas.surveys import DensityKind, FragmentsKind, Stock
from loamlight.surveys.metadata import Table, columns_like, numbers_in, one_column, ranges_in

DEPTH = re.compile(r"((soil|sample|sampling|layer) )?(depth|tiefe|profundidade?|profondeur)( range| interval)?|layer")
TOP = re.compile(r"((depth|layer) )?(top|upper|from)( depth)?")
BOTTOM = re.compile(r"((depth|layer) )?(bottom|lower|to|base)( depth)?")
DENSITY = re.compile(r"(.* )?(bulk ?density|bd|lagerungsdichte)( .*)?|(fine earth|whole soil) (density|mass per).*")
_QUALIFIER = r"(content|share|fraction|by|mass|weight|wt|gravimetric|vol|volume|volumetric|2 ?mm)"
COARSE = re.compile(
    rf"({_QUALIFIER} )?(coarse( fragments?)?|rock fragments?|stones?|stoniness|gravel|cf)( {_QUALIFIER})*"
)
# In the words of a header, its unit included. The first that fits is the kind.
DENSITY_KINDS: dict[DensityKind, str] = {
    "fine_earth_per_core_volume": r"fine.* (total|whole|core|sample|soil) volume",
    "fine_earth": r"fine( ?earth| soil| fraction)?",
    "whole_soil": r"whole( ?soil)?|total|(with|incl|including) (stones|gravel|coarse)",
}
FRAGMENTS_KINDS: dict[FragmentsKind, str] = {
    "volume": r"vol|volume|volumetric|v v|c?m3",
    "mass": r"mass|weight|wt|gravimetric|w w|m m|k?g|100g",
}
EXACT_PAIRS: dict[DensityKind, FragmentsKind] = {"fine_earth": "volume", "whole_soil": "mass"}
WHICH_PAIRS = (
    "A stock is exact from the fine earth's density with stones by volume, or the whole soil's density with stones by"
    " mass."
)

LIGHTEST, DENSEST = 0.02, 2.65  # g/cm3: loose peat, and quartz
T_HA_PER_G_CM2 = 100
SLACK = 1e-6  # cm

Kind = TypeVar("Kind", DensityKind, FragmentsKind)


@dataclass(frozen=True, eq=False)
class Layers:
    """One entry a sample. Litter and layers below the stock's depth may lack numbers, which are then NaN."""

    top: Floats  # cm
    bottom: Floats
    density: Floats  # g/cm3
    coarse: Floats  # the share that is taken off
    density_kind: DensityKind
    fragments_kind: FragmentsKind | None  # None if nothing is taken off

    @cached_property
    def is_litter(self) -> Mask:
        return self.top < 0

    @cached_property
    def masses(self) -> Floats:
        """Of fine earth, in t/ha."""
        return T_HA_PER_G_CM2 * (self.bottom - self.top) * self.density * (1 - self.coarse)


def layers_of(stock: Stock, table: Table, ids: list[str]) -> Layers:
    top, bottom = _depths(stock, table, ids)
    needed = (top >= 0) & (top < stock.depth_cm - SLACK)
    header = one_column(table, stock.bulk_density, "stock.bulk_density", DENSITY)
    density = numbers_in(table, header, ids, "g/cm3", stock.bulk_density_unit, "stock.bulk_density_unit", needed)
    possible = (density >= np.where(top < 0, 0, LIGHTEST)) & (density <= DENSEST)
    if odd := np.array(ids)[needed & ~possible].tolist():
        raise InputError(
            f"The {header} of {listed(odd)} lies outside {LIGHTEST} to {DENSEST} g/cm3; check its value and unit."
        )
    density[~possible] = np.nan
    density_kind = _kind(header, DENSITY_KINDS, stock.bulk_density_kind, "stock.bulk_density_kind")
    if stock.coarse_fragments is False or density_kind == "fine_earth_per_core_volume":
        return Layers(top, bottom, density, np.zeros(len(ids)), density_kind or "fine_earth_per_core_volume", None)

    coarse_header, coarse = _coarse_fragments(stock, table, ids, needed)
    coarse[top < 0] = 0
    if not (coarse > 0).any():  # without stones, the kinds are all one
        return Layers(top, bottom, density, coarse, density_kind or "fine_earth", None)
    fragments_kind = _kind(coarse_header, FRAGMENTS_KINDS, stock.coarse_fragments_kind, "stock.coarse_fragments_kind")
    if not density_kind or not fragments_kind:
        questions = {
            "bulk_density_kind": not density_kind and f"Is {header!r} that of the fine earth or of the whole soil?",
            "coarse_fragments_kind": not fragments_kind and f"Is {coarse_header!r} by volume or by mass?",
        }
        raise InputError(
            *(
                Message(f"{question} Say so in its header, or in `stock.{field}`.", "unstated_kind", field=field)
                for field, question in questions.items()
                if question
            ),
            WHICH_PAIRS,
        )
    if EXACT_PAIRS[density_kind] != fragments_kind:
        raise InputError(
            f"{header!r} is of the {density_kind.replace('_', ' ')} and {coarse_header!r} is by {fragments_kind}, which"
            f" can err by a third. {WHICH_PAIRS} Convert one of them with the stones' own density."
        )
    return Layers(top, bottom, density, coarse, density_kind, fragments_kind)


def _depths(stock: Stock, table: Table, ids: list[str]) -> tuple[Floats, Floats]:
    reading = "cm", stock.depth_unit, "stock.depth_unit", np.ones(len(ids), bool)
    if not stock.depth and (stock.top or stock.bottom or (columns_like(table, TOP) and columns_like(table, BOTTOM))):
        top = numbers_in(table, one_column(table, stock.top, "stock.top", TOP), ids, *reading)
        bottom = numbers_in(table, one_column(table, stock.bottom, "stock.bottom", BOTTOM), ids, *reading)
    else:
        top, bottom = ranges_in(table, one_column(table, stock.depth, "stock.depth", DEPTH), ids, *reading).T
    if odd := np.array(ids)[bottom <= top].tolist():
        raise InputError(f"The depths of {listed(odd)} name no layer; give a top and a deeper bottom, such as 0-30.")
    if odd := np.array(ids)[(top < 0) & (bottom > 0)].tolist():
        raise InputError(f"The layers {listed(odd)} mix litter and mineral soil; litter ends at 0, as in -5-0.")
    return top, bottom


def _coarse_fragments(stock: Stock, table: Table, ids: list[str], needed: Mask) -> tuple[str, Floats]:
    if not stock.coarse_fragments and not columns_like(table, COARSE):
        raise InputError(
            "No column of coarse fragments was found; add one, name it in `stock.coarse_fragments`, or set that to"
            " false if there are none."
        )
    header = one_column(table, stock.coarse_fragments or None, "stock.coarse_fragments", COARSE)
    shares = numbers_in(
        table, header, ids, "fraction", stock.coarse_fragments_unit, "stock.coarse_fragments_unit", needed
    )
    possible = (shares >= 0) & (shares < 1)
    if odd := np.array(ids)[needed & ~possible].tolist():
        raise InputError(f"The {header} of {listed(odd)} is not from 0 to under 100%; check its value and unit.")
    return header, np.where(possible, shares, np.nan)


def _kind(header: str, kinds: Mapping[Kind, str], given: Kind | None, field: str) -> Kind | None:
    said = words(header.replace("³", "3"))
    stated = next((kind for kind, pattern in kinds.items() if re.search(rf"\b({pattern})\b", said)), None)
    # `Fine earth density` is also what labs call its mass over the whole core's volume.
    if stated and given and not given.startswith(stated):
        raise InputError(f"`{field}` is {given}, but the header {header!r} says {stated}; correct one of them.")
    return given or stated
