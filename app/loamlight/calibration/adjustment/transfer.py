"""A calibration for a second instrument."""

from dataclasses import replace

import numpy as np

from loamlight.calibration.metrics import rmse
from loamlight.calibration.model import OWNER, PROBES, Calibration
from loamlight.errors import InputError
from loamlight.regressors.folds import assign_folds, sampled_rows, splits
from loamlight.schemas.version_records import Adjustment
from loamlight.spectra import Spectra
from loamlight.spectra.standardisation import Standardisation

FEWEST_STANDARDS = 5
MOST_STANDARDS = 200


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
        probes=second.values[sampled_rows(len(second), PROBES)],
        intervals=replace(calibration.intervals, ratios=ratios),
    )
    return adjusted, Adjustment(
        kind="transfer",
        sample_ids=list(first.ids),
        rmse_before=rmse(calibration.values(second), wanted),
        rmse_after=added,
        expected_sep=widened,
    )
