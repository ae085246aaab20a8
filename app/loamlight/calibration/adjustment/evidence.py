"""Test whether a bias holds for all soils, since a correction moves every later estimate."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import stats
from scipy.spatial.distance import cdist

from loamlight.arrays import Floats, rows_by
from loamlight.calibration.adjustment.monitoring import CheckValues
from loamlight.calibration.model import DEFAULT_LEVEL, Calibration
from loamlight.errors import InputError, Message, listed
from loamlight.regressors.folds import sampled_rows
from loamlight.schemas.version_records import Scope
from loamlight.spectra import Spectra

MOST_OF_ONE_CLIENT = 0.75  # of the check samples
FEWEST_IN_GROUP = 3
HARM, MOST_HARMED = 1.2, 0.25  # times a group's RMSE; the share of groups that may be harmed so
SIGNIFICANCE = 0.05
FEWEST_SCANS, MOST_SCANS, MOST_KNOWN, DRAWS = 5, 100, 500, 400
CONVINCING = 20  # check samples; fewer from one region often pass for a draw of all soils
LEAST_DISTANCE = 0.05  # energy distance; a gain 10% off gives about 0.02, and one country among all 0.12
ADVICE = (
    "A bias that belongs to some soils is for their order to mend, or for a new version that is trained with them."
    " To correct the model for everybody, check it on several clients' samples, predicted with a column named client."
)


def scope_of(
    calibration: Calibration, checks: CheckValues, corrected: Floats, scans: Spectra, serves_others: bool
) -> Scope:
    """Check that a correction holds for all soils, and return the evidence for that.

    Args:
        calibration: The version before the correction.
        checks: The check samples.
        corrected: Their estimates after the correction.
        scans: Those of their scans that are still kept.
        serves_others: Whether the version has results for another client than the check samples' main one.

    Raises:
        InputError: The bias is not shown to hold across groups.
    """
    last_ids = dict(zip(checks.moments, checks.ids, strict=True))
    runs = [f"the run with {last_ids[moment]}" for moment in checks.moments]
    for groups in (checks.clients, checks.groups, runs):
        if harmed := _harmed_groups(groups, checks, corrected):
            raise _refusal(f"The bias differs between groups: this correction would make {listed(harmed, 3)} worse.")
    clients, main = Counter(filter(None, checks.clients)), main_client(checks)
    value_range = (checks.predicted.min(), checks.predicted.max())
    if clients.total() - clients[main] >= (1 - MOST_OF_ONE_CLIENT) * len(checks.ids):
        return Scope(basis="clients", clients=len(clients), value_range=value_range)
    if serves_others:
        raise _refusal(f"The check samples are mostly of one client, {main}, and this version serves others too.")
    if len(scans) < FEWEST_SCANS:
        raise _refusal("The check samples' scans are no longer kept, so nothing shows which soils they stand for.")
    domain = calibration.domain
    if not spans(domain.points_of(calibration.standardised(scans)), domain.known_points):
        raise _refusal("The check samples are of one kind among the soils that the model knows, or unlike them all.")
    return Scope(basis="calibration", clients=len(clients), value_range=value_range)


def allowing_for_other_soils(
    adjusted: Calibration, original: Calibration, checks: CheckValues, corrected: Floats
) -> Calibration:
    """Widen the intervals of `adjusted` for soils that never had the bias, and so are off by the correction."""
    shifts = (corrected - checks.predicted) / original.intervals.usual_errors(checks.predicted, checks.novelty)
    least = original.intervals.widened(float(np.sqrt(1 + np.mean(shifts**2))))
    return replace(adjusted, intervals=adjusted.intervals.no_narrower_than(least, DEFAULT_LEVEL))


def main_client(checks: CheckValues) -> str:
    """The client with the most check samples, or "" if they name none."""
    return next((name for name, _ in Counter(checks.clients).most_common() if name), "")


def spans(points: Floats, known: Floats) -> bool:
    """Whether `points` and `known` could be of one population, by a permutation test of their energy distance."""
    pooled = np.vstack([points, known[sampled_rows(len(known), MOST_KNOWN)]])
    distances, is_checked = cdist(pooled, pooled), np.arange(len(pooled)) < len(points)
    shuffled = np.random.default_rng(0).permuted(np.tile(is_checked, (DRAWS, 1)), axis=1)
    first = np.vstack([is_checked, shuffled]).astype(float)  # a row for each way to split them, the true one first
    second, count, others = 1 - first, len(points), len(pooled) - len(points)
    across = np.vecdot(first @ distances, second) / (count * others)
    within = np.vecdot(first @ distances, first) / (count * (count - 1))
    within += np.vecdot(second @ distances, second) / (others * (others - 1))
    found, *by_chance = (2 * across - within) / (distances.mean() or 1)
    return bool(found <= max(np.quantile(by_chance, 1 - SIGNIFICANCE / 2), LEAST_DISTANCE))


def _harmed_groups(groups: Sequence[str], checks: CheckValues, corrected: Floats) -> list[str]:
    """The groups that the correction makes worse, if they are many and differ from the others beyond chance."""
    members = {name: rows for name, rows in rows_by(groups).items() if name and len(rows) >= FEWEST_IN_GROUP}
    before, after = checks.predicted - checks.reference, corrected - checks.reference
    harmed = [
        name for name, rows in members.items() if np.linalg.norm(after[rows]) > HARM * np.linalg.norm(before[rows])
    ]
    if len(members) < 2 or len(harmed) <= MOST_HARMED * len(members):
        return []
    return harmed if stats.f_oneway(*(after[rows] for rows in members.values())).pvalue < SIGNIFICANCE else []


def _refusal(cause: str) -> InputError:
    return InputError(Message(f"{cause} {ADVICE}", "correction_not_general"))
