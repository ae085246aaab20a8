"""What is known of a survey's samples, in the form that the estimators take."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from loamlight.arrays import Floats, Indices, Mask
from loamlight.calibration.groups import cells, numbered, plain
from loamlight.errors import InputError, Message, listed
from loamlight.schemas.assessment import Grouping
from loamlight.schemas.flags import Flag
from loamlight.schemas.metrics import Scores
from loamlight.surveys import sampling_units
from loamlight.surveys.estimators import NOT_DRAWN, Samples
from loamlight.surveys.groups import Division
from loamlight.surveys.plan import SurveyPlan
from loamlight.surveys.sampling_units import Level, crossed
from loamlight.surveys.shared_errors import Errors


class Drawn(NamedTuple):
    """States that the analysed samples among these ids were drawn at random from them.

    Attributes:
        among: The ids that had a chance of being drawn. Any other sample must have been analysed before.
        strata: For a stratified draw, those ids by stratum.
    """

    among: Collection[str]
    strata: Mapping[str, Collection[str]] | None = None

    def by_stratum(self) -> Mapping[str, Collection[str]]:
        return self.strata or {"all": self.among}


@dataclass(frozen=True, eq=False)
class SampleValues:
    """The results of a plan's samples, in its order, and what is known of their errors."""

    values: Floats  # the reference value, or else the estimate; NaN if rejected
    flags: list[list[Flag]]  # empty for an analysed sample, whose scan no result rests on
    held_out: Floats  # an analysed sample's estimate, made without its analysis; NaN for the others
    error_sizes: Floats  # in proportion to the expected error of each estimate
    can_be_negative: bool
    method: str
    are_final: bool = False  # the estimates are corrected already, and `error_sizes` are their standard errors
    cross_validation: Scores | None = None
    grouping: Grouping | None = None
    notes: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Evidence:
    samples: Samples
    levels: dict[Division, Level]  # the sampling units of each division's groups


def evidence_of(plan: SurveyPlan, found: SampleValues, drawn: Drawn | None) -> Evidence:
    values, analysed, items = found.values, np.isfinite(plan.values), plan.items
    if plan.cores and (lost := np.array(plan.ids)[np.isnan(values) & plan.counted].tolist()):
        problem = (
            f"The scans of {listed(lost)} were rejected, so their cores have no stock; scan them again, have them"
            " analysed, or exclude those cores."
        )
        raise InputError(Message(problem, "rejected_layers", sample_ids=lost))
    validated_by, candidates = found.grouping.by if found.grouping else None, plan.levels
    if plan.design.sampling_unit is None:
        measured = sampling_units.measured_levels(plan.table, plan.ids, values, validated_by)
        candidates = candidates | {
            name: units
            for name, units in measured.items()
            if name not in candidates and sampling_units.holds_whole(units, items)
        }
    divisions = dict.fromkeys([plan.groups.finest, *(group.division for group in plan.groups.reported)])
    levels = {}
    for division in divisions:
        level = sampling_units.coarsest(candidates, crossed(division.numbers, plan.strata.numbers))
        column, units = level or (None, items)
        levels[division] = Level(column, crossed(units, plan.strata.numbers))  # a name may recur in another stratum

    residuals = np.where(plan.is_litter, np.nan, plan.values - found.held_out)
    errors = Errors(
        residuals=residuals,
        estimates=np.nan_to_num(np.where(analysed, found.held_out, values)),
        sizes=found.error_sizes,
        groupings=[division.numbers for division in (*divisions, plan.strata)],
        clusters=levels[plan.groups.finest].units,
        held_whole=_held_whole(plan, residuals, validated_by),
        are_final=found.are_final,
    )
    factors = plan.cores.counted_masses * plan.cores.mass_fraction if plan.cores else np.ones(len(values))
    draw_strata = _draw_strata(plan, drawn) if drawn else None
    return Evidence(Samples(values, analysed, errors, items, factors, _item_weights(plan, values), draw_strata), levels)


def _item_weights(plan: SurveyPlan, values: Floats) -> Floats:
    """The hectares that each sample's item stands for in its campaign."""
    if plan.areas is None:
        return np.ones(len(values))
    parts, valued = plan.stratum_times, np.isfinite(values) & plan.counted
    first_rows = np.flatnonzero(valued)[np.unique(plan.items[valued], return_index=True)[1]]
    counts = np.bincount(parts[first_rows], minlength=parts.max() + 1)[parts]
    if lost := np.array(plan.ids)[counts == 0].tolist():
        raise InputError(f"The scans of {listed(lost)} were rejected, and their stratum has no other; scan them again.")
    return np.asarray(plan.areas[plan.strata.numbers] / counts)


def _draw_strata(plan: SurveyPlan, drawn: Drawn) -> Indices:
    numbers = {name: number for number, ids in enumerate(drawn.by_stratum().values()) for name in ids}
    strata = np.array([numbers.get(name, NOT_DRAWN) for name in plan.ids])
    if outside := np.array(plan.ids)[(strata == NOT_DRAWN) & np.isnan(plan.values)].tolist():
        raise InputError(f"Samples {listed(outside)} had no chance of being drawn; leave them out, or draw again.")
    return strata


def _held_whole(plan: SurveyPlan, residuals: Floats, validated_by: str | None) -> Mask:
    folded, groups = np.arange(len(plan.ids)), plan.groups.finest.numbers
    if validated_by in plan.levels:
        folded = plan.levels[validated_by]
    elif validated_by:
        folded = numbered([plain(cell) for cell in cells(validated_by, plan.ids, plan.table)])
    seen = np.isfinite(residuals)
    whole = [group for group in np.unique(groups) if sampling_units.count(folded[seen & (groups == group)]) == 1]
    return np.isin(groups, whole)
