"""A survey's result: its rows, differences, samples and notes."""

from collections import Counter
from typing import Any

import numpy as np

from loamlight.arrays import Indices, rows_by
from loamlight.calibration import Calibration
from loamlight.calibration.training.screening import NO_GROUPS_FOUND, STRAYS
from loamlight.calibration.trust.verdicts import Verdicts
from loamlight.errors import listed
from loamlight.schemas.assessment import Assessment
from loamlight.schemas.flags import status_of
from loamlight.schemas.surveys import CoreStock, Difference, SurveyedSample, SurveyResult, SurveyRow
from loamlight.surveys import units
from loamlight.surveys.estimators import FEWEST_DRAWN, Drawn, Mean, Result, equivalent_items, estimate
from loamlight.surveys.evidence import Evidence, evidence_of
from loamlight.surveys.plan import Plan


def summarise(
    plan: Plan, calibration: Calibration, assessment: Assessment, found: Verdicts, drawn: Drawn | None = None
) -> SurveyResult:
    """`found` holds the results of the plan's samples, in its order."""
    evidence = evidence_of(plan, calibration, assessment, found, drawn)
    samples, counted = _samples(plan, evidence), evidence.samples.factors > 0
    means = [
        Mean(np.flatnonzero(counted & (plan.groups == own)), evidence.group_units) for own in range(len(plan.names))
    ]
    means.append(Mean(np.flatnonzero(counted), evidence.units))

    valued = [index for index, mean in enumerate(means) if np.isfinite(evidence.samples.values[mean.rows]).any()]
    pairs = [pair for pair in plan.pairs if set(pair) <= set(valued)]
    places = [(valued.index(first), valued.index(second)) for first, second in pairs]
    results = estimate(evidence.samples, [means[index] for index in valued], places)
    result_of = dict(zip(valued, results, strict=False))
    lowest = 0 if calibration.lowest >= 0 else -np.inf
    rows = [
        _row(plan, evidence, name, mean, result_of.get(index), [samples[row] for row in mean.rows], lowest)
        for index, (name, mean) in enumerate(zip([*plan.names, None], means, strict=True))
    ]
    differences = [
        Difference(
            first=plan.names[first],
            second=plan.names[second],
            difference=result.value,
            basis=result.basis,
            pairs=len(np.intersect1d(_units(evidence, means[first]), _units(evidence, means[second]))),
            detectable_change=result.area.detectable(plan.level) if result.area else None,
            **_bounds(result, plan.level, -np.inf),
        )
        for (first, second), result in zip(pairs, results[len(valued) :], strict=True)
    ]
    surveyed = [samples[row] for row in means[-1].rows]
    return SurveyResult(
        unit="t/ha" if plan.stock else plan.unit,
        sample_unit=plan.unit,
        level=plan.level,
        by=plan.by,
        stock_depth_cm=plan.stock.depth_cm if plan.stock else None,
        basis=rows[-1].basis,
        sampling_unit=evidence.sampling_unit,
        rows=rows,
        differences=differences,
        cores=_cores(plan, evidence),
        samples=surveyed,
        coordinates=plan.places.kind,
        method=assessment.method,
        cross_validation=assessment.metrics.cross_validation,
        grouping=assessment.grouping,
        notes=[*_notes(plan, rows, surveyed), *_training_notes(assessment)],
    )


def _units(evidence: Evidence, mean: Mean) -> Indices:
    return np.unique(mean.units[mean.rows[np.isfinite(evidence.samples.values[mean.rows])]])


def _row(
    plan: Plan,
    evidence: Evidence,
    name: str | None,
    mean: Mean,
    result: Result | None,
    own: list[SurveyedSample],
    lowest: float,
) -> SurveyRow:
    counts = Counter(sample.status for sample in own)
    figures: dict[str, Any] = {}
    if result:
        items = units.count(evidence.samples.items[mean.rows])
        figures = _bounds(result, plan.level, lowest) | {"mean": max(result.value, lowest), "basis": result.basis}
        figures["equivalent_analyses"] = round(equivalent_items(result, items, plan.level) * len(own) / items)
    return SurveyRow(
        group=name,
        scanned=len(own),
        analysed=counts["analysed"],
        flagged=counts["review"],
        rejected=counts["rejected"],
        sampling_units=len(_units(evidence, mean)),
        **figures,
    )


def _bounds(result: Result, level: float, lowest: float) -> dict[str, Any]:
    bounds: dict[str, float | None] = {"lower": None, "upper": None}
    for prefix, variance in (("scanned_", result.scanned), ("", result.area)):
        if variance:
            bounds[f"{prefix}lower"] = max(result.value - variance.half_width(level), lowest)
            bounds[f"{prefix}upper"] = max(result.value, lowest) + variance.half_width(level)
    return bounds


def _samples(plan: Plan, evidence: Evidence) -> list[SurveyedSample]:
    numbers = np.column_stack([evidence.samples.values, plan.places.points])
    return [
        SurveyedSample(
            sample_id=plan.ids[row],
            group=plan.group_of(row),
            value=value,
            status="analysed" if evidence.samples.analysed[row] else status_of(evidence.flags[row]),
            flags=evidence.flags[row],
            x=x,
            y=y,
        )
        for row, (value, x, y) in enumerate(np.where(np.isnan(numbers), np.array(None), numbers).tolist())
    ]


def _cores(plan: Plan, evidence: Evidence) -> list[CoreStock]:
    if not (layers := plan.layers):
        return []
    amounts = layers.factors * np.nan_to_num(evidence.samples.values)  # only a layer that is too deep can lack one
    return [
        CoreStock(
            core=plan.table[layers.column][rows[0]],
            group=plan.group_of(rows[0]),
            layers=int(np.count_nonzero(layers.factors[rows])),
            stock=amounts[rows].sum(),
        )
        for rows in rows_by(layers.cores.tolist()).values()
    ]


def _notes(plan: Plan, rows: list[SurveyRow], samples: list[SurveyedSample]) -> list[str]:
    groups, is_design = [row for row in rows[:-1] if row.mean is not None], rows[-1].basis == "design"
    named: dict[str, list[Any]] = {
        "The scans of {} were rejected. They add nothing to the means, and widen the intervals.": [
            sample.sample_id for sample in samples if sample.status == "rejected"
        ],
        "The scans of {} are flagged. Their estimates count, but may be worse than the intervals allow.": [
            sample.sample_id for sample in samples if sample.status == "review"
        ],
        "Samples {} are in no group, and count only in the whole.": [
            sample.sample_id for sample in samples if plan.by and sample.group is None
        ],
        "No sample of {} was analysed, so the intervals there allow for a bias that nothing has measured.": [
            row.group for row in groups if not row.analysed
        ],
        f"Fewer than {FEWEST_DRAWN} samples of {{}} were drawn, so the intervals there rest on the model.": [
            row.group for row in groups if is_design and row.basis == "model"
        ],
        "There is no interval for the area of {}, which has one sampling unit.": [
            row.group or "the whole" for row in rows if row.sampling_units == 1
        ],
        "Every scan of {} was rejected, so there is no mean and no difference for it.": [
            row.group for row in rows if row.mean is None
        ],
    }
    notes = [text.format(listed(names)) for text, names in named.items() if names]
    return [*notes, *(plan.layers.notes if plan.layers else ()), *plan.places.notes]


def _training_notes(assessment: Assessment) -> list[str]:
    """Training's remark on new sites does not concern a survey, and that on strays would mislead in one."""
    notes = [own for own in assessment.notes if own != NO_GROUPS_FOUND and not own.startswith(STRAYS.split("{")[0])]
    if assessment.strays:
        notes.append(
            f"The scans of {listed(assessment.strays)} are plainly another material or quantity, so the model did not"
            " learn from them. Their reference values count."
        )
    return [*(f"{item.sample_id}: {item.explanation}" for item in assessment.suspect_references), *notes]
