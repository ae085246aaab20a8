"""The flags that a result can carry, and all that follows from each."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Status = Literal["ok", "review", "rejected"]
Flag = Literal[
    "not_this_material",
    "outside_calibration",
    "foreign_batch",
    "beyond_standards",
    "too_wet",
    "coarse_scan",
    "noisy_scan",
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
    "doubtful_analysis",
    "moist",
    "raised_to_zero",
    "no_interval",
]


class FlagMeaning(NamedTuple):
    status: Status
    faults: Literal["scan", "model", "batch", "analysis"]  # a new scan settles the first, and an analysis the others
    for_lab: str
    for_client: str  # who can neither rescan nor retrain


FLAGS: dict[Flag, FlagMeaning] = {
    "not_this_material": FlagMeaning(
        "rejected",
        "scan",
        "The scan is plainly not the material or quantity this model knows. It may be a white panel or blank, another"
        " material, a reversed axis, or absorbance sent as reflectance. Check it and scan again.",
        "The scan was not usable, so no value is given.",
    ),
    "outside_calibration": FlagMeaning(
        "review",
        "model",
        "The spectrum is unlike those the model learned from. Check the scan, or have the sample analysed.",
        "The sample is unlike those that the method was calibrated on.",
    ),
    "foreign_batch": FlagMeaning(
        "review",
        "batch",
        "Taken together, the samples of this batch are unlike those the model learned from, and may share a bias."
        " Have a few of them analysed.",
        "As a whole, these samples are unlike those that the method was calibrated on.",
    ),
    "beyond_standards": FlagMeaning(
        "review",
        "model",
        "The sample is unlike the standards that transferred this model, and the transfer pulls it toward them. Have it"
        " analysed, or transfer again with standards like it.",
        "The sample is unlike those with which the method was adapted to this instrument.",
    ),
    "too_wet": FlagMeaning(
        "review",
        "scan",
        "The soil is too wet to be estimated as if dry. Dry it, and scan again.",
        "The sample was too wet when it was scanned.",
    ),
    "coarse_scan": FlagMeaning(
        "review",
        "scan",
        "The scan's bands lie so far apart that this model's error grows. Send finer scans, or train on such scans.",
        "The scan had less detail than the method needs.",
    ),
    "noisy_scan": FlagMeaning(
        "review",
        "scan",
        "The scan is far noisier than those the model learned from, or has a spike. Take a white reference and rescan.",
        "The scan was noisy.",
    ),
    "beyond_range": FlagMeaning(
        "review",
        "model",
        "The estimate lies beyond the reference values the model learned from. Have the sample analysed.",
        "The value lies beyond the calibrated range.",
    ),
    "replicates_disagree": FlagMeaning(
        "review",
        "scan",
        "The sample's scans disagree with each other. Check them for a bad one.",
        "Repeated scans of the sample disagreed.",
    ),
    "unseen_instrument": FlagMeaning(
        "review",
        "model",
        "No calibration sample was scanned on this instrument. Transfer the model to it, or retrain with its scans.",
        "The method was not calibrated on this instrument.",
    ),
    "instrument_warning": FlagMeaning(
        "review",
        "scan",
        "The instrument reported a fault, such as a saturated detector. Scan again.",
        "The instrument reported a fault.",
    ),
    "control_failed": FlagMeaning(
        "review",
        "scan",
        "A control soil read outside its limits. Check the instrument, and scan again.",
        "The laboratory's control sample was outside its limits.",
    ),
    "parts_disagree": FlagMeaning(
        "review",
        "model",
        "The fractions missed their total by far before they were made to add up. Check their models.",
        "The estimated fractions did not add up well.",
    ),
    "weak_model": FlagMeaning(
        "review",
        "model",
        "In cross-validation the model was hardly better than the mean. Check its reference values and retrain.",
        "The method is too weak to rely on for this property.",
    ),
    "unconfirmed": FlagMeaning(
        "review",
        "model",
        "The model rests on an archive, and too few local reference values confirm it. Have the suggested samples"
        " analysed, and train again.",
        "The method has not yet been confirmed by analyses of samples like these.",
    ),
    "uncertain_class": FlagMeaning(
        "review",
        "model",
        "The model cannot tell this class from a worse one here. Have the sample analysed.",
        "The class is uncertain.",
    ),
    "beyond_tolerance": FlagMeaning(
        "review",
        "model",
        "The interval is wider than the property's tolerance. Have the sample analysed.",
        "The value is less precise than the laboratory requires.",
    ),
    "doubtful_analysis": FlagMeaning(
        "review",
        "analysis",
        "The analysis lies very far from the sample's estimate, so it moves no other result. Check its id, unit and"
        " decimal mark, and then correct or accept it.",
        "The analysis differs greatly from what the scan suggests, and has not been checked yet.",
    ),
    "moist": FlagMeaning(
        "ok",
        "scan",
        "The soil looks moist, so it was estimated as if dry, with a wider interval. Dry it for a better estimate.",
        "The sample looked moist. The value is for the dry soil, and its interval allows for that.",
    ),
    "raised_to_zero": FlagMeaning(
        "ok",
        "model",
        "The model's estimate was below zero, which this property cannot be, so it is 0.",
        "The estimate was below zero, and is given as 0.",
    ),
    "no_interval": FlagMeaning(
        "ok",
        "model",
        "The model has too few labeled samples to give an interval at this level.",
        "No interval can be given.",
    ),
}


def status_of(flags: Iterable[Flag]) -> Status:
    statuses = {FLAGS[flag].status for flag in flags}
    return "rejected" if "rejected" in statuses else "review" if "review" in statuses else "ok"


def needs_rescan(flags: Iterable[Flag]) -> bool:
    return any(FLAGS[flag].status != "ok" and FLAGS[flag].faults == "scan" for flag in flags)


def needs_analysis(flags: Iterable[Flag]) -> bool:
    return any(FLAGS[flag].status != "ok" and FLAGS[flag].faults != "scan" for flag in flags)
