"""What the reader of a survey should know besides its figures."""

from collections.abc import Sequence

from loamlight.calibration.groups import plain
from loamlight.errors import Message, listed
from loamlight.schemas.surveys import SurveyResult
from loamlight.surveys.estimators import FEWEST_DRAWN
from loamlight.surveys.groups import CAMPAIGN
from loamlight.surveys.metadata import columns_like
from loamlight.surveys.plan import SurveyPlan
from loamlight.surveys.strata import STRATUM

# By code. Each is given where there is something to name.
NOTES = {
    "implausible_layers": "These layers are implausible, and count as they stand: {}. Check the field sheet.",
    "mixed_campaigns": "Every figure mixes the samples of more than one {}. To compare them, name that column in `by`.",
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
    seeks_campaigns = plan.design.campaign is None and not plan.groups.campaigns.columns
    named: dict[str, Sequence[object]] = {
        "implausible_layers": [f"{sample.sample_id} ({layer.doubt})" for sample, layer in layers if layer.doubt],
        "mixed_campaigns": _varying(plan, columns_like(plan.table, CAMPAIGN)) if seeks_campaigns else [],
        "strata_without_areas": (
            _varying(plan, columns_like(plan.table, STRATUM))
            if plan.design.strata is None and plan.areas is None
            else []
        ),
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


def _varying(plan: SurveyPlan, columns: list[str]) -> list[str]:
    return [column for column in columns if len({plain(cell) for cell in plan.table[column]} - {""}) > 1]
