"""What a prediction says about one sample."""

from typing import Literal

from pydantic import BaseModel, Field

Status = Literal["ok", "review", "rejected"]
Flag = Literal[
    "not_this_material",
    "outside_calibration",
    "foreign_batch",
    "noisy_scan",
    "coarse_scan",
    "beyond_range",
    "replicates_disagree",
    "unseen_instrument",
    "instrument_warning",
    "control_failed",
    "parts_disagree",
    "weak_model",
    "unconfirmed",
    "uncertain_class",
    "beyond_tolerance",
    "raised_to_zero",
    "no_interval",
]

FLAGS: dict[Flag, tuple[Status, str]] = {
    "not_this_material": (
        "rejected",
        "The scan is plainly not the material or quantity this model knows. It may be a white panel or blank,"
        " another material, a reversed axis, or absorbance sent as reflectance. Check it and scan again.",
    ),
    "outside_calibration": (
        "review",
        "The spectrum is unlike those the model learned from. Check the scan, or have the sample analysed.",
    ),
    "foreign_batch": (
        "review",
        "Taken together, the samples of this batch are unlike those the model learned from, and may share a bias."
        " Have a few of them analysed.",
    ),
    "coarse_scan": (
        "review",
        "The scan's bands lie so far apart that this model's error grows. Send finer scans, or train on such scans.",
    ),
    "noisy_scan": (
        "review",
        "The scan is far noisier than those the model learned from, or has a spike. Take a white reference and rescan.",
    ),
    "beyond_range": (
        "review",
        "The estimate lies beyond the reference values the model learned from. Have the sample analysed.",
    ),
    "replicates_disagree": ("review", "The sample's scans disagree with each other. Check them for a bad one."),
    "unseen_instrument": (
        "review",
        "No calibration sample was scanned on this instrument. Transfer the model to it, or retrain with its scans.",
    ),
    "instrument_warning": ("review", "The instrument reported a fault, such as a saturated detector. Scan again."),
    "control_failed": (
        "review",
        "A control soil read outside its limits. Check the instrument, and scan again.",
    ),
    "parts_disagree": (
        "review",
        "The fractions missed their total by far before they were made to add up. Check their models.",
    ),
    "weak_model": (
        "review",
        "In cross-validation the model was hardly better than the mean. Check its reference values and retrain.",
    ),
    "unconfirmed": (
        "review",
        "The model rests on an archive, and too few local reference values confirm it. Have the suggested samples"
        " analysed, and train again.",
    ),
    "uncertain_class": ("review", "The model cannot tell this class from a worse one here. Have the sample analysed."),
    "beyond_tolerance": ("review", "The interval is wider than the property's tolerance. Have the sample analysed."),
    "raised_to_zero": ("ok", "The model's estimate was below zero, which this property cannot be, so it is 0."),
    "no_interval": ("ok", "The model has too few labeled samples to give an interval at this level."),
}


class Estimate(BaseModel):
    sample_id: str
    status: Status
    value: float | None = Field(description="null when rejected")
    lower: float | None
    upper: float | None
    flags: list[Flag]
    novelty: float = Field(description="distance from the calibration spectra; 1 is usual")
    known_group: bool = Field(
        False, description="the sample names a group that the model learned from, and has its interval"
    )
    class_name: str | None = None
    class_probabilities: dict[str, float] | None = Field(None, description="by class name")


def status_of(flags: list[Flag]) -> Status:
    statuses = {FLAGS[flag][0] for flag in flags}
    return "rejected" if "rejected" in statuses else "review" if "review" in statuses else "ok"
