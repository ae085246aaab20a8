"""What the reader of a survey should know besides its figures."""

from collections.abc import Sequence

from loamlight.errors import Message, listed
from loamlight.schemas.surveys import SurveyResult
from loamlight.surveys.estimators import FEWEST_DRAWN
from loamlight.surveys.metadata import varying_columns
from loamlight.surveys.plan import SurveyPlan
from loamlight.surveys.strata import AREA, STRATUM

# By code. Each is given where there is something to name.
NOTES = {
    "implausible_layers": "These layers are implausible, and count as they stand: {}. Check the field sheet.",
    "mixed_campaigns": "Every figure mixes the samples of more than one {}. To compare them, name that column in `by`.",
    "unrepeated_groups": "Not every campaign has samples of {}, so the change of the whole compares different land.",
    "areas_without_strata": "The column {} weights nothing, as no column of strata was found; give `strata.column`.",
    "strata_without_areas": "The column {} is not weighted by area, so each sample counts alike; give `strata.areas`.",
    "rejected_scans": "The scans of {} were rejected. They add nothing to the means, and widen the intervals.",
    "flagged_scans": "The scans of {} are flagged. Their estimates count, but may be worse than the intervals allow.",
    "ungrouped": "Samples {} are in no group, and count only in the whole.",
    "unanalysed_groups": "No sample of {} was analysed, so the intervals there allow for an unmeasured bias.",
    "too_few_drawn": (
        f"Fewer than {FEWEST_DRAWN} samples of {{}} were drawn, or fewer than two in a stratum of the draw, so the"
        " intervals there rest on the model."
    ),
    "one_sampling_unit": "There is no interval for the area of {}: it, or a stratum of it, has one sampling unit.",
    "rejected_groups": "Every scan of {} was rejected, so there is no mean and no difference for it.",
    "litter": "Samples {} are litter. They are no part of the mineral soil's stock, and did not train its model.",
    "unknown_litter": "The litter of the cores {} has no stock, since it lacks an analysis or a bulk density.",
    "deep_layers": "Samples {} lie below the stock, and serve only the calibration.",
}


def notes_on(plan: SurveyPlan, result: SurveyResult) -> list[str]:
    counted = [sample for sample in result.samples if sample.counted]
    layers = [(sample, sample.layer) for sample in result.samples if sample.layer]
    rows = [row for row in result.rows if row.mean is not None]
    is_drawn = any(sample.draw_stratum for sample in counted)
    is_unweighted = plan.design.strata is None and plan.areas is None
    named: dict[str, Sequence[object]] = {
        "implausible_layers": [f"{sample.sample_id} ({layer.doubt})" for sample, layer in layers if layer.doubt],
        "mixed_campaigns": plan.groups.mixed,
        "unrepeated_groups": plan.groups.unrepeated,
        "areas_without_strata": varying_columns(plan.table, AREA) if is_unweighted else [],
        "strata_without_areas": varying_columns(plan.table, STRATUM) if is_unweighted else [],
        "rejected_scans": [sample.sample_id for sample in counted if sample.status == "rejected"],
        "flagged_scans": [sample.sample_id for sample in counted if sample.status == "review"],
        "ungrouped": [sample.sample_id for sample in counted if result.by and sample.group is None],
        "unanalysed_groups": [row.group or "the whole" for row in rows if not row.analysed],
        "too_few_drawn": [row.group or "the whole" for row in rows if is_drawn and row.basis == "model"],
        "one_sampling_unit": [row.group or "the whole" for row in rows if row.lower is None],
        "rejected_groups": [row.group for row in result.rows if row.mean is None],
        "litter": [sample.sample_id for sample, layer in layers if layer.top_cm < 0],
        "unknown_litter": [core.core for core in result.cores if core.litter is None] if plan.is_litter.any() else [],
        "deep_layers": [sample.sample_id for sample, layer in layers if layer.top_cm >= 0 and not sample.counted],
    }
    notes = [Message(NOTES[code].format(listed(names)), code) for code, names in named.items() if names]
    return [*notes, *(plan.cores.notes if plan.cores else ()), *plan.places.notes]
