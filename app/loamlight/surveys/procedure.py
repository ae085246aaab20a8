"""A survey from start to end: plan, calibrate, estimate each sample, and summarise."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import TypeAdapter

from loamlight.arrays import rows_by
from loamlight.calibration import KFold, Pools, calibrate
from loamlight.calibration.groups import plain
from loamlight.calibration.model import DEFAULT_LEVEL
from loamlight.calibration.moisture.learning import names_water
from loamlight.calibration.training.group_search import has_enough
from loamlight.calibration.trust.criteria import Criteria
from loamlight.errors import InputError, Message, listed, validated
from loamlight.schemas.assessment import Assessment
from loamlight.schemas.surveys import Stock, Strata, SurveyDesign, SurveyResult
from loamlight.spectra import Spectra
from loamlight.spectra.scan import Scan, as_scans
from loamlight.surveys import sampling_units
from loamlight.surveys.evidence import Drawn, SampleValues
from loamlight.surveys.plan import SurveyPlan, plan_of
from loamlight.surveys.summary import summarise


def survey(
    spectra: Spectra,
    values: ArrayLike,
    *,
    metadata: Mapping[str, Sequence[object]] | None = None,
    by: str | Sequence[str] | None = None,
    campaign: str | Literal[False] | None = None,
    differences: Sequence[Sequence[object]] | None = None,
    sampling_unit: str | Literal[False] | None = None,
    stock: Stock | None = None,
    strata: Strata | Literal[False] | None = None,
    change_to_detect: float | None = None,
    property: str = "",
    unit: str | None = None,
    level: float = DEFAULT_LEVEL,
    drawn: Drawn | None = None,
    **options: Any,
) -> SurveyResult:
    """Estimate an area's mean or stock, and its groups' means and differences, from many scans and a few analyses.

    Args:
        spectra: Reflectance as a fraction, (rows, bands). Rows with one id are replicates.
        values: Each row's reference value in `unit`, (rows,); NaN for a sample that was not analysed.
        metadata: Columns by header, each with a cell for every row, such as `{"depth (cm)": ["0-30", ...]}`.
        by: One or two of those columns, whose groups each get a row.
        campaign: The column that tells campaigns apart. By default it is found among `by`; False says there is none.
        differences: Pairs of groups to compare, each as (first, second). By default, campaigns or the only two groups.
        sampling_unit: The column of cores or sites. By default it is found; False makes each sample one.
        stock: Gives stocks in t/ha instead of concentrations.
        strata: Weights by area. By default, columns of strata and of areas are used if there are both.
        change_to_detect: A change in the result's unit, for which `effort` says what more it would take.
        property: The property's name, such as `soc`. Carbon gets totals in CO2 and a check of its layers.
        unit: The unit of `values`. A stock needs a share by mass, such as % or g/kg.
        level: The chance that an interval holds the truth.
        drawn: States that the analysed samples are a random draw, which makes the intervals design-based.
        **options: Passed to `calibrate`, such as `method`.

    Returns:
        The means in `rows`, with the whole last, the `differences`, and every sample, core and stratum behind them.

    Raises:
        InputError: Fewer than ten samples are analysed, or a column, unit, layer or area is missing or in doubt.
    """
    fields = {
        "by": by,
        "campaign": campaign,
        "differences": differences and [[str(name) for name in pair] for pair in differences],
        "sampling_unit": sampling_unit,
        "stock": stock,
        "strata": strata,
        "change_to_detect": change_to_detect,
        "level": level,
    }
    design, y = validated(TypeAdapter(SurveyDesign), fields, "survey"), np.asarray(values, float)
    columns = {
        plain(name): ["" if cell is None or cell != cell else str(cell).strip() for cell in column]
        for name, column in (metadata or {}).items()
    }
    pools = Pools.of(spectra, y, metadata=columns)
    samples = rows_by(spectra.ids)
    if torn := [name for name, rows in samples.items() if len({str(y[row]) for row in rows}) > 1]:
        raise InputError(f"The replicates of {listed(torn)} have different values; give each sample one.")
    first = [rows[0] for rows in samples.values()]
    table = {name: [column[row] for row in first] for name, column in columns.items()}
    plan = plan_of(design, list(samples), y[first], table, property, unit)
    criteria = Criteria.of(plain(property), unit)
    return summarise(plan, calibrated_values(plan, pools, as_scans(spectra), criteria, **options), drawn)


def calibrated_values(
    plan: SurveyPlan, pools: Pools, scans: Sequence[Scan], criteria: Criteria, **options: Any
) -> SampleValues:
    """Train a calibration on the plan's analysed samples, and judge the others as a run would."""
    pools, group_by = _training_pools(plan, pools)
    calibration, assessment = calibrate(pools, validation=KFold(group_by=group_by), **options)
    if names_water(plan.name):
        calibration = replace(calibration, dryer=None)
    measured = calibration.measure(scans).with_analyses(plan.values)
    # Each group is a batch, since one campaign may have drifted. So is litter.
    batches = sampling_units.crossed(plan.groups.finest.numbers, plan.is_litter.astype(np.intp))
    judged = calibration.judge(measured, criteria=criteria, batches=batches)
    by_id = {sample.sample_id: sample.estimate for sample in assessment.samples}
    held_out = np.array([by_id.get(name, np.nan) for name in plan.ids])
    # An analysed sample is its own nearest neighbour, so the usual novelty stands in for its own.
    estimates = np.nan_to_num(np.where(measured.analysed, held_out, judged.values))
    novelty = np.where(measured.analysed | np.isnan(judged.values), 1, judged.novelty)
    spread = np.where(measured.analysed, 1, measured.spread)  # drying a moist scan adds to its error
    return SampleValues(
        values=judged.values,
        flags=judged.flags_by_sample(),
        held_out=held_out,
        error_sizes=calibration.intervals.sizes(estimates, novelty) * spread,
        can_be_negative=calibration.lowest < 0,
        method=assessment.method,
        cross_validation=assessment.metrics.cross_validation,
        grouping=assessment.grouping,
        notes=_training_notes(assessment),
    )


def _training_pools(plan: SurveyPlan, pools: Pools) -> tuple[Pools, str | None]:
    """Drop litter, and group the samples by the plan's sampling units. Without any, training looks for groups."""
    row_of = {name: row for row, name in enumerate(plan.ids)}
    analysed = np.array([row_of[name] for name in pools.labels.ids], np.intp)
    is_soil = ~plan.is_litter[analysed]
    pools, analysed = pools.only(is_soil), analysed[is_soil]
    pools.labels.check()
    usable = {
        name: units
        for name, units in plan.levels.items()
        if has_enough(np.unique(units[analysed], return_inverse=True)[1])
    }
    if not (level := sampling_units.coarsest(usable, plan.groups.finest.numbers)):
        return pools, None
    groups = [str(number) for number in level.units[analysed]]
    return replace(pools, labels=replace(pools.labels, groups=groups)), level.column


def _training_notes(assessment: Assessment) -> list[str]:
    """Reword training's notes. That on new sites does not concern a survey, and that on foreign scans misleads."""
    notes = [note for note in assessment.notes if Message(note).code not in ("no_groups_found", "foreign_scans")]
    if assessment.strays:
        notes.append(
            f"The scans of {listed(assessment.strays)} are plainly another material or quantity, so the model did not"
            " learn from them. Their reference values count."
        )
    return [*(f"{item.sample_id}: {item.explanation}" for item in assessment.suspect_references), *notes]
