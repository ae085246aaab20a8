"""New calibrations from an old one: corrected for bias and slope, or transferred to another instrument."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from loamlight.arrays import Floats
from loamlight.calibration.metrics import rmse
from loamlight.calibration.model import OWNER, Calibration, floored
from loamlight.calibration.standardisation import Standardisation
from loamlight.errors import InputError
from loamlight.regressors.folds import assign_folds, sampled_rows, splits
from loamlight.spectra import Spectra

FEWEST_CHECKS = 10
FEWEST_STANDARDS = 5
MOST_STANDARDS = 200


class Adjustment(BaseModel):
    kind: Literal["bias", "bias_and_slope", "transfer"]
    sample_ids: list[str]
    rmse_before: float = Field(
        description="against reference values, or for a transfer the first instrument's estimates"
    )
    rmse_after: float = Field(description="the same, cross-validated")
    expected_sep: float = Field(description="the standard error to expect in service")


def correct(
    calibration: Calibration, ids: list[str], predicted: Floats, reference: Floats, novelty: Floats, *, slope: bool
) -> tuple[Calibration, Adjustment]:
    """Fit reference = offset + slope x predicted on check samples. Intervals are sized anew on their errors."""
    if len(ids) < FEWEST_CHECKS:
        raise InputError(
            f"A correction needs {FEWEST_CHECKS} samples that this version predicted as ok and was not trained on,"
            f" with reference values; there are {len(ids)}."
        )
    if abs(np.mean(predicted - reference)) > calibration.highest - calibration.lowest:
        raise InputError(
            "The values differ from the predictions by more than the model's whole range; check their unit."
        )

    def line(x: Floats, y: Floats) -> tuple[float, float]:
        gradient = float(np.cov(x, y)[0, 1] / x.var(ddof=1)) if slope and np.ptp(x) else 1.0
        return float(y.mean() - gradient * x.mean()), gradient

    offset, gradient = line(predicted, reference)
    if gradient <= 0:
        raise InputError("The reference values do not rise with the predictions, so no slope can mend them; retrain.")
    corrected = np.empty(len(ids))
    for train, test in splits(assign_folds(len(ids), 100)):
        fold_offset, fold_gradient = line(predicted[train], reference[train])
        corrected[test] = floored(fold_offset + fold_gradient * predicted[test], calibration.lowest)
    adjusted = replace(
        calibration,
        offset=offset + gradient * calibration.offset,
        slope=gradient * calibration.slope,
        intervals=calibration.intervals.recalibrated(corrected, reference, novelty),
    )
    return adjusted, Adjustment(
        kind="bias_and_slope" if slope else "bias",
        sample_ids=ids,
        rmse_before=rmse(predicted, reference),
        rmse_after=rmse(corrected, reference),
        expected_sep=float(np.std(corrected - reference, ddof=1)),
    )


def transfer(
    calibration: Calibration, first: Spectra, second: Spectra, expected_sep: float, instruments: tuple[str, ...] = ()
) -> tuple[Calibration, Adjustment]:
    """A calibration for the second instrument, from standards scanned on both: row i of each is the same sample."""
    if len(first) < FEWEST_STANDARDS:
        raise InputError(
            f"A transfer needs {FEWEST_STANDARDS} samples scanned on both instruments under the same ids;"
            f" there are {len(first)}."
        )
    if calibration.standardisation:
        raise InputError("This version is already a transfer; transfer the version that it came from.")
    rows = sampled_rows(len(first), MOST_STANDARDS)
    first, second = (spectra[rows].on_grid(calibration.wavelengths, OWNER) for spectra in (first, second))
    wanted, transferred = calibration.values(first), np.empty(len(first))
    for train, test in splits(assign_folds(len(first), 10)):
        transferred[test] = calibration.values(Standardisation.fit(first[train], second[train]).apply(second[test]))

    # The transfer's own error adds to the model's.
    added = rmse(transferred, wanted)
    widened = float(np.hypot(expected_sep, added))
    ratios = calibration.intervals.ratios * widened / (expected_sep or widened or 1)
    adjusted = replace(
        calibration,
        standardisation=Standardisation.fit(first, second),
        instruments=instruments,
        intervals=replace(calibration.intervals, ratios=ratios),
    )
    return adjusted, Adjustment(
        kind="transfer",
        sample_ids=list(first.ids),
        rmse_before=rmse(calibration.values(second), wanted),
        rmse_after=added,
        expected_sep=widened,
    )
