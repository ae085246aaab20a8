"""Cores, and how much of each layer their stocks hold: down to a fixed depth, or down to a reference mass of soil.

Equivalent soil mass reads a core's cumulative stock against its cumulative mass of fine earth, so that compaction is
no gain. It is linear between the layers' ends, which keeps a stock a weighted sum of the layers' values.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from loamlight.arrays import Floats, Indices, rows_by
from loamlight.calibration.groups import plain
from loamlight.errors import InputError, listed
from loamlight.readers.tables.headers import says
from loamlight.schemas.surveys import Stock
from loamlight.schemas.units import conversion
from loamlight.surveys.groups import Division, Groups
from loamlight.surveys.layers import SLACK, Layers, layers_of
from loamlight.surveys.metadata import Table, one_column
from loamlight.surveys.sampling_units import CORE, POINT, SITE
from loamlight.surveys.strata import for_each_stratum

CARBON = re.compile(
    r"(?!.*\b(n|nitrogen|matter)\b)(.* )?(soc|oc|toc|tc|c|corg|orgc|carbon|carbono?e?|kohlenstoff)( .*)?"
)
ORGANIC_MATTER = re.compile(r"(.* )?(som|om|organic matter|humus|loi)( .*)?")
CARBON_IN_ORGANIC_MATTER = 0.58
CO2_PER_CARBON = 44 / 12

MOST_CARBON_DENSITY = 0.15  # g/cm3: half carbon at a dense peat's 0.3 g/cm3
LIGHTEST_MINERAL, MOST_MINERAL_CARBON = 0.4, 0.03  # g/cm3, and the share of carbon below which soil is plainly mineral
DENSEST_FINE_EARTH = 2.1  # g/cm3, which leaves a fifth of the volume for pores
SHORTFALL_NOTED = 0.1
MOST_PROBLEMS = 5


@dataclass(frozen=True, eq=False)
class Cores:
    """The layers, joined into cores. Arrays have one entry a sample, and masses are of fine earth in t/ha."""

    column: str  # that names them
    numbers: Indices  # a core that is in two groups, as in two campaigns, counts as two
    layers: Layers
    fixed_depth_masses: Floats  # each layer's part above the stock's depth
    counted_masses: Floats  # its part above the reference mass, if there is one
    reference_masses: Floats | None  # one entry a stratum
    mass_fraction: float  # of one unit of the property
    is_carbon: bool
    carbon_share: float | None  # of the property, if it is carbon or organic matter
    notes: list[str]

    def doubts(self, values: Floats) -> list[str | None]:
        """Why each layer's value and bulk density hardly belong together, if so."""
        density, carbon = self.layers.density, values * self.mass_fraction * (self.carbon_share or np.nan)
        is_stony = self.layers.density_kind != "fine_earth"
        causes = {
            "too dense for so much carbon": carbon * density * (1 - is_stony * self.layers.coarse)
            > MOST_CARBON_DENSITY,
            "too light for a mineral soil": (density < LIGHTEST_MINERAL) & (carbon < MOST_MINERAL_CARBON),
            "too dense for fine earth": (density > DENSEST_FINE_EARTH) & (self.layers.density_kind != "whole_soil"),
        }
        counted = self.fixed_depth_masses + self.counted_masses > 0
        return [
            cause or None for cause in np.select([counted & mask for mask in causes.values()], [*causes], "").tolist()
        ]


def cores_of(
    stock: Stock, table: Table, ids: list[str], groups: Groups, strata: Division, name: str, unit: str | None
) -> Cores:
    """Join the layers into cores, and weigh each layer. `name` and `unit` are the property's."""
    if not (mass_fraction := conversion(unit, "fraction")):
        said = f"is {unit!r}, which a stock cannot use" if unit else "is not stated"
        raise InputError(f"The unit of the property {said}. Set it to a share by mass, such as %, g/kg or mg/kg.")
    column = one_column(table, stock.core, "stock.core", CORE, POINT, SITE)
    if lacking := [sample for sample, cell in zip(ids, table[column], strict=True) if not cell]:
        raise InputError(f"Samples {listed(lacking)} have no {column}; add it, or exclude them.")
    layers = layers_of(stock, table, ids)
    keys = zip(map(plain, table[column]), groups.finest.numbers.tolist(), strata.numbers.tolist(), strict=True)
    members = [np.array(rows)[np.argsort(layers.top[rows])] for rows in rows_by(list(keys)).values()]
    names, numbers = [f"{column} {table[column][rows[0]]}" for rows in members], np.empty(len(ids), np.intp)
    for number, rows in enumerate(members):
        numbers[rows] = number
    columns = [rows[~layers.is_litter[rows]] for rows in members]  # of mineral soil, from the top down
    faults = [
        _fault([(layers.top[row], layers.bottom[row], ids[row]) for row in rows], stock.depth_cm) for rows in columns
    ]
    if problems := [f"The {core} {fault}." for core, fault in zip(names, faults, strict=True) if fault]:
        more = [f"{len(problems)} cores are at fault in all."] if problems[MOST_PROBLEMS:] else []
        raise InputError(*problems[:MOST_PROBLEMS], *more)

    above = np.clip((stock.depth_cm - layers.top) / (layers.bottom - layers.top), 0, 1)
    fixed = np.where(layers.is_litter | (layers.top >= stock.depth_cm - SLACK), 0, above * layers.masses)
    counted, references, notes = fixed, None, list[str]()
    if stock.comparison == "fixed_depth" and stock.reference_mass:
        raise InputError("A stock to a fixed depth has no reference mass; leave out `stock.reference_mass`.")
    if stock.comparison != "fixed_depth" and (stock.comparison or stock.reference_mass or groups.compares_soils):
        columns = [_unbroken(layers, rows) for rows in columns]
        references, notes = _reference_masses(stock, layers, fixed, columns, names, groups.campaigns, strata)
        counted = np.zeros(len(ids))
        for rows in columns:
            reached = np.minimum(np.cumsum(layers.masses[rows]), references[strata.numbers[rows[0]]])
            counted[rows] = np.diff(reached, prepend=0)
        counted[counted < SLACK] = 0
    is_carbon = says(CARBON, name) if stock.is_carbon is None else stock.is_carbon
    share = 1 if is_carbon else CARBON_IN_ORGANIC_MATTER if says(ORGANIC_MATTER, name) else None
    return Cores(column, numbers, layers, fixed, counted, references, mass_fraction, is_carbon, share, notes)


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


def _unbroken(layers: Layers, rows: Indices) -> Indices:
    """A core's layers down to the first gap, overlap or unknown mass."""
    follows = np.abs(layers.top[rows] - np.append(0, layers.bottom[rows[:-1]])) <= SLACK
    return np.asarray(rows[np.logical_and.accumulate(follows & np.isfinite(layers.masses[rows]))])


def _reference_masses(
    stock: Stock,
    layers: Layers,
    fixed: Floats,
    columns: list[Indices],
    names: list[str],
    campaigns: Division,
    strata: Division,
) -> tuple[Floats, list[str]]:
    """Return each stratum's reference mass, and notes.

    By default it is the first campaign's mean mass to the stock's depth, or the most that all its cores reach.
    """
    masses, tops = layers.masses, np.array([rows[0] for rows in columns])
    reaches, to_depth = (np.array([part[rows].sum() for rows in columns]) for part in (masses, fixed))
    given, notes = stock.reference_mass, []
    if isinstance(given, dict):
        references = for_each_stratum(strata, given, "stock.reference_mass")
    else:
        references = np.full(len(strata.labels) or 1, given, float)
    for number, name in enumerate(strata.names or ["the area"]):
        cores = np.flatnonzero(strata.numbers[tops] == number)
        lightest, times = cores[reaches[cores].argmin()], campaigns.numbers[tops[cores]]
        usual = to_depth[cores[times == times.min()]].mean()
        if given is None:
            references[number] = min(usual, reaches[lightest])
            if reaches[lightest] < (1 - SHORTFALL_NOTED) * usual:
                notes.append(
                    f"The reference mass of {name} is only {reaches[lightest] / usual:.0%} of its usual mass to"
                    f" {stock.depth_cm:g} cm, because the {names[lightest]} holds no more. Deeper cores, or strata of"
                    " like density and stoniness, would let the stock hold more."
                )
        elif references[number] > reaches[lightest] + SLACK:
            raise InputError(
                f"The {names[lightest]} holds {np.floor(reaches[lightest]):g} t/ha of fine earth, short of the"
                f" reference mass of {references[number]:g}; add deeper layers, or lower `stock.reference_mass`."
            )
    return references, notes
