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
    imitated = first.with_values(np.empty_like(first.values))
    for train, test in splits(assign_folds(len(first), 10)):
        mapping = Standardisation.fit(first[train], second[train], calibration.values)
        imitated.values[test] = mapping.apply(second[test]).values
    wanted, transferred = calibration.values(first), calibration.values(imitated)
    # The transfer's own error adds to the model's.
    added = rmse(transferred, wanted)
    widened = float(np.hypot(expected_sep, added))
    factor, known = widened / (expected_sep or widened or 1), calibration.known_groups
    adjusted = replace(
        calibration,
        standardisation=Standardisation.fit(first, second, calibration.values),
        instruments=instruments,
        probes=second.values[sampled_rows(len(second), PROBES)],
        intervals=calibration.intervals.widened(factor),
        known_groups=known and replace(known, intervals=known.intervals.widened(factor)),
        domain=calibration.domain.allowing_for(first, imitated),
    )
    return adjusted, Adjustment(
        kind="transfer",
        sample_ids=list(first.ids),
        samples=len(first),
        rmse_before=rmse(calibration.values(second), wanted),
        rmse_after=added,
        expected_sep=widened,
    )
