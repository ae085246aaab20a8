"""A survey's workbook, from which a verifier can rebuild every figure."""

from collections.abc import Iterator
from typing import Any

from loamlight.documents import survey_words
from loamlight.errors import ConflictError
from loamlight.schemas.jobs import JobView
from loamlight.schemas.surveys import Difference, FixedDepth, SurveyedSample, SurveyResult, SurveyRow, Total, Workings

Row = dict[str, Any]

STOCK_STEPS = [
    "A layer's Fine earth is 100 x (Bottom - Top) x Bulk density x (1 - Coarse fragments).",
    "Its Fixed-depth mass is the part of that between 0 and the stock's depth. On equivalent soil mass, its Counted"
    " mass is the part that lies within the stratum's Reference mass, adding up the core's layers from 0 down.",
    "Unless it was given, a stratum's Reference mass is the mean Fixed-depth mass of its cores in the first campaign,"
    " or the Fine earth of its lightest core in any campaign if that is less.",
    "A layer's Stock is Value x Mass fraction x Counted mass, or Fixed-depth mass. A core's is the sum of its layers'.",
    "A core's Litter is the sum of Value x Mass fraction x Fine earth over its layers above 0 cm.",
]
STEPS = [
    "The Weight of {item} is its stratum's area over the stratum's Count in that campaign. Without areas it is 1.",
    "A group's Uncorrected mean is the weighted mean of its {items}. A sample's share of it is w x Value, where w is"
    " the sample's Weight over the sum of the Weights of the group's {items}{factor}.",
    "Where the Basis is model, the Correction is the group's sum of w x Model correction. That column is the bias"
    " that a mixed model finds in the Residuals, by group, stratum and sampling unit.",
    "Where the Basis is design, take each Draw stratum in the group, counting only samples whose w is above 0."
    " Multiply the mean of w x Residual over its analysed samples by the number of its others. The Correction is the"
    " sum of those products.",
    "A Mean is Uncorrected + Correction, and a Difference is the second group's Mean less the first's.",
    "For the Sampling variance, sum each sampling unit's weighted deviations from its stratum's mean, times"
    " √(n / (n - 1)) for the stratum's n units. Add up the squares. In a difference, a unit that is in both groups"
    " gives the second's sum less the first's. A group that cuts across strata is taken as one stratum.",
    "The interval is the figure ± Student's t for the Level and the Degrees of freedom x the root of the three"
    " variances' sum. The relative uncertainty is that half-width over the figure.",
]
TOTAL_STEP = "A total is the figure x the Area. A tonne of carbon is 44/12 tonnes of CO2."


def survey_sheets(job: JobView, result: SurveyResult) -> dict[str, list[Row]]:
    """The rows of each sheet that has any. Columns that are empty throughout are left out."""
    if result.rows[-1].workings is None:
        raise ConflictError("This survey was run before its workings were kept; run it again for a workbook.")
    sheets = {
        "Read me": [{"Topic": topic, "Text": text} for topic, text in _read_me(job, result)],
        "Means": [line for row in result.rows for line in _means(row, result)],
        "Differences": [line for change in result.differences for line in _differences(change, result)],
        "Corrections": list(_corrections(result)),
        "Strata": [
            {
                "Stratum": row.stratum,
                "Campaign": row.campaign,
                "Area (ha)": row.area_ha,
                "Count": row.count,
                "Reference mass (t/ha)": row.reference_mass,
                "Uncorrected mean": row.mean,
                "Uncorrected mean to fixed depth": row.fixed_depth_mean,
            }
            for row in result.strata
        ],
        "Cores": [
            {
                "Core number": number,
                "Core": core.core,
                "Group": core.group,
                "Stratum": core.stratum,
                "Weight": core.weight,
                "Stock (t/ha)": core.stock,
                "Fixed-depth stock (t/ha)": core.fixed_depth_stock,
                "Litter (t/ha)": core.litter,
            }
            for number, core in enumerate(result.cores, 1)
        ],
        "Layers" if result.stock else "Samples": [_sample(sample, result) for sample in result.samples],
        "Excluded": [{"Sample": name, "Reason": reason} for name, reason in result.excluded.items()],
    }
    return {name: _without_empty_columns(rows) for name, rows in sheets.items() if rows}


def _read_me(job: JobView, result: SurveyResult) -> Iterator[tuple[str, Any]]:
    yield from (("Finding", sentence) for sentence in survey_words.finding(job, result))
    yield from survey_words.design(job, result)
    yield from (("Assumption", sentence) for sentence in survey_words.assumptions(result))
    yield from (("Note", note) for note in result.notes)
    yield "Standards", "This file claims compliance with no standard."
    yield from {"Property": job.request["property"], "Unit of values": result.sample_unit}.items()
    yield from {"Unit of means": result.unit, "Level": result.level}.items()
    if result.stock:
        yield from {"Depth (cm)": result.stock_depth_cm, "Mass fraction": result.stock.mass_fraction}.items()
        terms = {"item": "a core", "items": "cores", "factor": ", times Mass fraction x the layer's mass that counts"}
    else:
        terms = {"item": "a sample", "items": "samples that have a Value", "factor": ""}
    steps = [step.format(**terms) for step in STEPS]
    for number, step in enumerate([*STOCK_STEPS, *steps, TOTAL_STEP] if result.stock else steps, 1):
        yield f"Step {number}", step


def _measures(figure: SurveyRow | Difference, result: SurveyResult) -> Iterator[tuple[str, Any, Workings]]:
    """The figure itself, and then that to a fixed depth, each with its name and its workings."""
    if figure.workings:
        yield (result.stock.comparison.replace("_", " ") if result.stock else "concentration"), figure, figure.workings
    if figure.fixed_depth:
        yield "fixed depth", figure.fixed_depth, figure.fixed_depth.workings


def _means(row: SurveyRow, result: SurveyResult) -> Iterator[Row]:
    for measure, figure, _ in _measures(row, result):
        yield {
            "Group": row.group or "The whole",
            **_labels(row.labels, result),
            "Measure": measure,
            "Mean": figure.value if isinstance(figure, FixedDepth) else row.mean,
            **_bounds(figure),
            "Scanned": row.scanned,
            "Analysed": row.analysed,
            "Sampling unit": row.sampling_unit,
            "Sampling units": row.sampling_units,
            "Litter (t/ha)": row.litter,
            **_totals(row.total if figure is row else None),
        }


def _differences(change: Difference, result: SurveyResult) -> Iterator[Row]:
    for measure, figure, _ in _measures(change, result):
        yield {
            "From": change.first,
            "To": change.second,
            "Measure": measure,
            "Difference": figure.value if isinstance(figure, FixedDepth) else change.difference,
            **_bounds(figure),
            "Pairs": change.pairs,
            **_totals(change.total if figure is change else None),
        }


def _corrections(result: SurveyResult) -> Iterator[Row]:
    named: list[tuple[str, str | None, SurveyRow | Difference]]
    named = [(row.group or "The whole", None, row) for row in result.rows]
    named += [(change.second, change.first, change) for change in result.differences]
    for group, less, figure in named:
        for measure, _, workings in _measures(figure, result):
            yield {
                "Group": group,
                "Less the group": less,
                "Measure": measure,
                "Basis": workings.basis,
                "Uncorrected": workings.uncorrected,
                "Correction": workings.correction,
                "Sampling variance": workings.sampling_variance,
                "Variance from using estimates": workings.scanned_variance,
                "Variance that estimates smooth away": workings.smoothing_variance,
                "Degrees of freedom": workings.degrees_of_freedom,
            }


def _sample(sample: SurveyedSample, result: SurveyResult) -> Row:
    held_out, cells = sample.held_out_estimate, {}
    if (layer := sample.layer) and result.stock:
        cells = {
            "Core number": layer.core_number,
            "Core": layer.core,
            "Top (cm)": layer.top_cm,
            "Bottom (cm)": layer.bottom_cm,
            "Bulk density (g/cm3)": layer.bulk_density,
            "Coarse fragments": layer.coarse_fragments,
            "Fine earth (t/ha)": layer.mass,
            "Counted mass (t/ha)": layer.counted_mass,
            "Fixed-depth mass (t/ha)": layer.fixed_depth_mass,
            "Stock (t/ha)": (sample.value or 0) * result.stock.mass_fraction * layer.counted_mass,
            "Implausible": layer.doubt,
        }
    return {
        "Sample": sample.sample_id,
        **_labels(sample.labels, result),
        "Stratum": sample.stratum,
        "Value": sample.value,
        "Status": sample.status,
        **cells,
        "Weight": sample.weight,
        "Held-out estimate": held_out,
        "Residual": None if held_out is None or sample.value is None else sample.value - held_out,
        "Model correction": sample.model_correction,
        "Draw stratum": sample.draw_stratum,
        **{f"Sampling unit: {column}": number for column, number in sample.sampling_units.items()},
        "Flags": " ".join(sample.flags) or None,
        "East": sample.x,
        "North": sample.y,
    }


def _labels(labels: dict[str, str], result: SurveyResult) -> Row:
    finest = result.rows[-2].labels if result.rows[:-1] else {}
    return {f"Group: {column}": labels.get(column) for column in finest}


def _bounds(figure: SurveyRow | Difference | FixedDepth) -> Row:
    return {"Lower": figure.lower, "Upper": figure.upper, "Relative uncertainty": figure.relative_uncertainty}


def _totals(total: Total | None) -> Row:
    cells: Row = {"Area (ha)": total and total.area_ha}
    for unit, figure in (("t", total and total.tonnes), ("t CO2", total and total.tonnes_co2)):
        for name, field in (("Total", "value"), ("Lower", "lower"), ("Upper", "upper")):
            cells[f"{name} ({unit})"] = getattr(figure, field, None)
    return cells


def _without_empty_columns(rows: list[Row]) -> list[Row]:
    kept = [column for column in rows[0] if any(row[column] is not None for row in rows)]
    return [{column: row[column] for column in kept} for row in rows]
