"""A calibration corrected for bias and slope."""

from dataclasses import replace

import numpy as np
from scipy import stats

from loamlight.arrays import Floats
from loamlight.calibration.adjustment.monitoring import CheckValues
from loamlight.calibration.groups import numbered
from loamlight.calibration.metrics import is_weak, rmse
from loamlight.calibration.model import DEFAULT_LEVEL, Calibration, floored
from loamlight.errors import InputError
from loamlight.regressors.folds import assign_folds, splits
from loamlight.schemas.version_records import Adjustment

FEWEST_CHECKS = 10


def correct(
    calibration: Calibration, checks: CheckValues, expected_sep: float, *, slope: bool
) -> tuple[Calibration, Adjustment]:
    """Fit reference = offset + slope x predicted on check samples. Intervals are sized anew on their errors.

    A few check samples can agree by luck, and a line removes no scatter, so neither the error nor the intervals shrink
    below those of a validated `calibration`, whose standard error was `expected_sep`.
    """
    ids, predicted, reference, novelty = checks.ids, checks.predicted, checks.reference, checks.novelty
    if len(ids) < FEWEST_CHECKS:
        raise InputError(
            f"A correction needs {FEWEST_CHECKS} samples that this version predicted from sound scans and never saw,"
            f" with reference values; there are {len(ids)}."
        )
    if abs(np.mean(predicted - reference)) > calibration.highest - calibration.lowest:
        raise InputError(
            "The values differ from the predictions by more than the model's whole range; check their unit."
        )

    def line(x: Floats, y: Floats) -> tuple[float, float]:
        gradient = float(stats.linregress(x, y).slope) if slope and np.ptp(x) else 1.0
        return float(y.mean() - gradient * x.mean()), gradient

    offset, gradient = line(predicted, reference)
    if gradient <= 0:
        raise InputError("The reference values do not rise with the predictions, so no slope can mend them; retrain.")
    corrected = np.empty(len(ids))
    groups = numbered(checks.groups)
    for train, test in splits(assign_folds(len(ids), 100, groups if groups.any() else None)):
        fold_offset, fold_gradient = line(predicted[train], reference[train])
        corrected[test] = floored(fold_offset + fold_gradient * predicted[test], calibration.lowest)
    intervals = calibration.intervals.recalibrated(corrected, reference, novelty)
    sep = float(np.std(corrected - reference, ddof=1))
    if calibration.is_unconfirmed:  # these are its first validation, and the archive's range no longer vouches for it
        lowest, highest, weak = float(reference.min()), float(reference.max()), is_weak(corrected, reference)
        calibration = replace(calibration, lowest=lowest, highest=highest, is_weak=weak, is_unconfirmed=False)
    else:
        intervals, sep = intervals.no_narrower_than(calibration.intervals, DEFAULT_LEVEL), max(sep, expected_sep)
    adjusted = replace(
        calibration,
        offset=offset + gradient * calibration.offset,
        slope=gradient * calibration.slope,
        intervals=intervals,
        standards=calibration.standards and calibration.standards.corrected(offset, gradient),
        known_groups=None,  # their errors were those before the correction
    )
    return adjusted, Adjustment(
        kind="bias_and_slope" if slope else "bias",
        sample_ids=ids,
        samples=len(ids),
        offset=offset,
        slope=gradient,
        rmse_before=rmse(predicted, reference),
        rmse_after=rmse(corrected, reference),
        expected_sep=sep,
    )
