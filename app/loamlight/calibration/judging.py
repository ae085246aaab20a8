"""Judging the same samples for several properties, so that the parts of a composition add up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from loamlight.arrays import Floats
from loamlight.calibration.compositions import SLACK, parts_disagree, reconciled
from loamlight.calibration.groups import Metadata
from loamlight.calibration.model import Calibration
from loamlight.calibration.texture import texture_class, texture_parts
from loamlight.calibration.trust.criteria import Criteria
from loamlight.calibration.trust.verdicts import Measurements, Verdicts
from loamlight.schemas.panels import Composition


@dataclass(frozen=True)
class Assay:
    """How one property is estimated, and what the lab asks of its results."""

    property: str
    calibration: Calibration
    criteria: Criteria
    is_corrected: bool


def judge_together(
    assays: Sequence[Assay],
    measured: Sequence[Measurements],
    compositions: Sequence[Composition],
    level: float,
    metadata: Metadata,
    confirmed: Sequence[bool] = (),
) -> list[Verdicts]:
    """Judge what each assay measured. `confirmed` says for which of them analyses have settled doubts of the batch."""
    measured, criteria = list(measured), [assay.criteria for assay in assays]
    textures: list[dict[str, str]] = [{} for _ in assays]
    # A panel's own models come first, and others may estimate the same properties.
    place_of = {assay.property: place for place, assay in reversed(list(enumerate(assays)))}
    for composition in compositions:
        fractions, total = texture_parts(composition.parts), composition.total
        places = [place_of[name] for name in fractions or composition.parts]
        estimates = np.array([measured[at].values for at in places])
        errors = np.array([_expected_errors(assays[at].calibration, measured[at]) for at in places])
        values = reconciled(estimates, errors, total, np.array([assays[at].is_corrected for at in places]))
        most_gap = min(assays[at].calibration.thresholds.most_gap for at in places)
        disagree = parts_disagree(estimates, errors, total, most_gap)
        for at, part in zip(places, values, strict=True):
            measured[at] = replace(measured[at], values=part).with_flags({"parts_disagree": disagree})
            criteria[at] = replace(criteria[at], ceiling=total)
        if fractions:
            percentages = zip(measured[0].ids, 100 / total * values.T, strict=True)
            adding_up = ((name, shares) for name, shares in percentages if abs(shares.sum() / 100 - 1) <= SLACK)
            classes = {name: texture_class(*shares) for name, shares in adding_up}
            textures = [classes if at in places else texture for at, texture in enumerate(textures)]
    verdicts = []
    for at, found in enumerate(measured):
        # Analyses or the other fractions may have moved an estimate off its floor.
        moved = found.with_flags({"raised_to_zero": found.flags["raised_to_zero"] & (found.values == 0)})
        calibration, is_confirmed = assays[at].calibration, confirmed[at] if confirmed else False
        judged = calibration.judge(moved, level, metadata=metadata, criteria=criteria[at], is_confirmed=is_confirmed)
        verdicts.append(replace(judged, texture_classes=textures[at]))
    return verdicts


def _expected_errors(calibration: Calibration, found: Measurements) -> Floats:
    usual = calibration.intervals.usual_errors(found.values, found.novelty)
    return np.where(found.analysed, 0, usual * found.spread + np.finfo(float).eps)
