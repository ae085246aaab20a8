"""A calibration for a second instrument."""

from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from loamlight.arrays import Floats
from loamlight.calibration.adjustment.standards import Standards
from loamlight.calibration.metrics import rmse
from loamlight.calibration.model import OWNER, PROBES, Calibration
from loamlight.errors import InputError, Message, listed
from loamlight.regressors.folds import assign_folds, sampled_rows, splits
from loamlight.schemas.version_records import Adjustment, Scope
from loamlight.spectra import Spectra
from loamlight.spectra.standardisation import Standardisation

FEWEST_STANDARDS = 5
MOST_STANDARDS = 200
MISMATCH = 2  # times the distance between a sample's two scans, at which a pair looks wrong
MOST_MISMATCHED = 0.25  # of the pairs; so few are left out


def transfer(
    calibration: Calibration, first: Spectra, second: Spectra, expected_sep: float, instruments: tuple[str, ...] = ()
) -> tuple[Calibration, Adjustment, list[str]]:
    """A calibration for the second instrument, from standards scanned on both: row i of each is the same sample.

    Returns:
        The calibration, its measured effect, and a note if some pairs were left out as mixed up.

    Raises:
        InputError: The standards are too few or mixed up, or the transfer does not beat chance.
    """
    if len(first) < FEWEST_STANDARDS:
        raise InputError(
            f"A transfer needs {FEWEST_STANDARDS} samples scanned on both instruments under the same ids;"
            f" there are {len(first)}."
        )
    if calibration.standardisation:
        raise InputError("This version is already a transfer; transfer the version that it came from.")
    rows = sampled_rows(len(first), MOST_STANDARDS)
    first, second = (spectra[rows].on_grid(calibration.wavelengths, OWNER) for spectra in (first, second))
    first, second, notes = _without_mix_ups(calibration, first, second)
    estimate = replace(calibration, dryer=None).values  # a standard is what it is, and drying would add jumps
    imitated = first.with_values(np.empty_like(first.values))
    for train, test in splits(assign_folds(len(first), 10)):
        mapping = Standardisation.fit(first[train], second[train], estimate)
        imitated.values[test] = mapping.apply(second[test]).values
    wanted, transferred = estimate(first), estimate(imitated)
    # The transfer's own error adds to the model's.
    added = rmse(transferred, wanted)
    if added >= max(wanted.std(), expected_sep):
        raise InputError(
            Message(
                f"The transfer does not beat chance: it misses the first instrument's estimates by {added:.3g}, and"
                f" their mean would miss by {wanted.std():.3g}. The worst pairs are"
                f" {listed(first.ids[row] for row in np.argsort(-np.abs(transferred - wanted))[:5])}. Check that each"
                " id is the same sample on both instruments, and use standards that differ more.",
                "transfer_no_gain",
            )
        )
    widened = float(np.hypot(expected_sep, added))
    factor, known = widened / (expected_sep or widened or 1), calibration.known_groups
    mapping = Standardisation.fit(first, second, estimate)
    mapped = estimate(mapping.apply(second))
    adjusted = replace(
        calibration,
        standardisation=mapping,
        standards=Standards.of(calibration.domain.points_of(second), mapped),
        instruments=instruments,
        probes=second.values[sampled_rows(len(second), PROBES)],
        intervals=calibration.intervals.widened(factor),
        known_groups=known and replace(known, intervals=known.intervals.widened(factor)),
        domain=calibration.domain.allowing_for(first, imitated),
    )
    change = Adjustment(
        kind="transfer",
        sample_ids=list(first.ids),
        samples=len(first),
        scope=Scope(basis="standards", value_range=(mapped.min(), mapped.max())),
        rmse_before=rmse(estimate(second), wanted),
        rmse_after=added,
        expected_sep=widened,
    )
    return adjusted, change, notes


def _without_mix_ups(calibration: Calibration, first: Spectra, second: Spectra) -> tuple[Spectra, Spectra, list[str]]:
    """The pairs whose two scans can be of one sample, and a note on any others."""
    partners = mismatched(*map(calibration.domain.points_of, (first, second)))
    if not partners:
        return first, second, []
    named = listed(f"{second.ids[row]} (like {first.ids[partner]})" for row, partner in partners.items())
    found = f"On the second instrument, {len(partners)} of the {len(first)} standards look like another one: {named}."
    sample_ids, kept = [second.ids[row] for row in partners], ~np.isin(np.arange(len(first)), list(partners))
    if len(partners) > MOST_MISMATCHED * len(first) or kept.sum() < FEWEST_STANDARDS:
        advice = "Check that each id is the same sample on both instruments."
        raise InputError(Message(f"{found} {advice}", "standards_mixed_up", sample_ids=sample_ids))
    note = Message(f"{found} The transfer left them out.", "standards_mixed_up", sample_ids=sample_ids)
    return first[kept], second[kept], [note]


def mismatched(first: Floats, second: Floats) -> dict[int, int]:
    """The rows of `second` that plainly match another row of `first` than their own, each with that row."""
    # Scaling each instrument's scans by themselves removes most of the difference between the instruments.
    first, second = ((points - points.mean(axis=0)) / (points.std(axis=0) + 1e-12) for points in (first, second))
    distances = cdist(second, first)
    rows, partners = linear_sum_assignment(distances**2)
    best = distances[rows, partners]
    wrong = distances.diagonal() > MISMATCH * np.maximum(best, np.median(best))
    return dict(zip(rows[wrong].tolist(), partners[wrong].tolist(), strict=True))
