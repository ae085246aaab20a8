"""What a calibration says of a survey's samples, in the form that the estimators take."""

from dataclasses import dataclass

import numpy as np

from loamlight.arrays import Floats, Indices, Mask
from loamlight.calibration import Calibration
from loamlight.calibration.groups import cells, numbered, plain
from loamlight.calibration.trust.verdicts import Verdicts
from loamlight.errors import InputError, listed
from loamlight.schemas.assessment import Assessment
from loamlight.schemas.flags import Flag
from loamlight.surveys import units
from loamlight.surveys.estimators import Drawn, Samples
from loamlight.surveys.plan import Plan
from loamlight.surveys.shared_errors import Errors


@dataclass(frozen=True, eq=False)
class Evidence:
    samples: Samples
    flags: list[list[Flag]]  # empty for an analysed sample, whose scan no result rests on
    sampling_unit: str | None
    units: Indices  # of the whole
    group_units: Indices  # finer, where the groups are themselves the whole's units


def evidence_of(
    plan: Plan, calibration: Calibration, assessment: Assessment, found: Verdicts, drawn: Drawn | None
) -> Evidence:
    """`found` holds the plan's samples, in its order."""
    values, analysed, count = found.values, np.isfinite(plan.values), len(plan.ids)
    by_id = {sample.sample_id: sample.estimate for sample in assessment.samples}
    held_out = np.array([by_id.get(name, np.nan) for name in plan.ids])
    # An analysed sample is its own nearest neighbour, so the usual novelty stands in for its own.
    estimates = np.nan_to_num(np.where(analysed, held_out, values))
    sizes = calibration.intervals.sizes(estimates, np.where(analysed | np.isnan(values), 1, found.novelty))

    items, factors = (plan.layers.cores, plan.layers.factors) if plan.layers else (np.arange(count), np.ones(count))
    if plan.layers and (lost := np.array(plan.ids)[np.isnan(values) & (factors > 0)].tolist()):
        raise InputError(
            f"The scans of {listed(lost)} were rejected, so their cores have no stock; scan them again, have them"
            " analysed, or exclude those cores."
        )
    validated_by = assessment.grouping.by if assessment.grouping else None
    levels = plan.levels
    if plan.seeks_units:
        measured = units.measured_levels(plan.table, plan.ids, values, validated_by)
        levels = levels | {name: own for name, own in measured.items() if units.holds_whole(own, items)}
    name, whole = units.coarsest(levels, np.zeros(count, np.intp))
    finer, within = units.coarsest(levels, plan.groups)
    if plan.layers and finer is None:
        within = items

    in_draw = None
    if drawn:
        among = set(drawn.among)
        in_draw = np.array([own in among for own in plan.ids])
        if outside := np.array(plan.ids)[~in_draw & ~analysed].tolist():
            raise InputError(f"Samples {listed(outside)} had no chance of being drawn; leave them out, or draw again.")
    residuals = plan.values - held_out
    errors = Errors(residuals, estimates, sizes, plan.groups, within, _held_whole(plan, residuals, validated_by))
    samples = Samples(values, analysed, errors, items, factors, in_draw)
    return Evidence(samples, found.flags_by_sample(), name, whole, within)


def _held_whole(plan: Plan, residuals: Floats, validated_by: str | None) -> Mask:
    folded = np.arange(len(plan.ids))
    if validated_by in plan.levels:
        folded = plan.levels[validated_by]
    elif validated_by:
        folded = numbered([plain(cell) for cell in cells(validated_by, plan.ids, plan.table)])
    seen = np.isfinite(residuals)
    whole = [group for group in np.unique(plan.groups) if units.count(folded[seen & (plan.groups == group)]) == 1]
    return np.isin(plan.groups, whole)
