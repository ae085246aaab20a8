"""All that a survey's request and metadata settle before any training, so that a fault is refused at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from loamlight.arrays import Floats, Indices, Mask
from loamlight.errors import InputError
from loamlight.schemas.surveys import SurveyDesign
from loamlight.surveys import sampling_units
from loamlight.surveys.coordinates import Places, places_of
from loamlight.surveys.groups import Division, Groups, groups_of
from loamlight.surveys.metadata import Table, column_named
from loamlight.surveys.stocks import Cores, cores_of
from loamlight.surveys.strata import strata_of


@dataclass(frozen=True, eq=False)
class SurveyPlan:
    design: SurveyDesign
    ids: list[str]
    values: Floats  # NaN where not analysed
    table: Table
    name: str  # the property's
    unit: str | None
    groups: Groups
    strata: Division
    areas: Floats | None  # of the strata, in hectares
    levels: sampling_units.Levels
    places: Places
    cores: Cores | None

    @property
    def items(self) -> Indices:
        """What a mean is taken over: each sample's core for a stock, and else the sample itself."""
        return self.cores.numbers if self.cores else np.arange(len(self.ids))

    @cached_property
    def stratum_times(self) -> Indices:
        """Each sample's number among the pairs of a stratum and a campaign."""
        return sampling_units.crossed(self.strata.numbers, self.groups.campaigns.numbers)

    @property
    def counted(self) -> Mask:
        """The samples that some figure holds."""
        if not self.cores:
            return np.ones(len(self.ids), bool)
        return self.cores.counted_masses + self.cores.fixed_depth_masses > 0

    @property
    def is_litter(self) -> Mask:
        return self.cores.layers.is_litter if self.cores else np.zeros(len(self.ids), bool)


def plan_of(
    design: SurveyDesign,
    ids: list[str],
    values: Floats,
    table: Table,
    name: str,
    unit: str | None,
    sheet: Table | None = None,
) -> SurveyPlan:
    """Settle a survey's groups, strata, cores and sampling units.

    `name` and `unit` are the property's. `sheet` is the table with the samples that were left out, if any were.
    """
    groups, places = groups_of(design, table, len(ids)), places_of(table, ids)
    strata, areas = strata_of(design.strata, table, sheet or table, ids, groups.campaigns)
    cores = cores_of(design.stock, table, ids, groups, strata, name, unit) if design.stock else None

    levels = sampling_units.named_levels(table, places) if design.sampling_unit is None else {}
    if design.sampling_unit:
        header = column_named(table, design.sampling_unit)
        levels = {header: sampling_units.units_in(table, header)}
    if cores:
        levels = {column: units for column, units in levels.items() if sampling_units.holds_whole(units, cores.numbers)}
        if design.sampling_unit and not levels:
            raise InputError(
                f"The sampling unit {design.sampling_unit!r} divides a core; name the cores or their sites."
            )
        first_rows = np.unique(cores.numbers, return_index=True)[1]
        levels |= {cores.column: sampling_units.units_in(table, cores.column)[first_rows[cores.numbers]]}
    return SurveyPlan(design, ids, values, table, name, unit, groups, strata, areas, levels, places, cores)
