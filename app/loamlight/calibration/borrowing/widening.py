"""A borrowing model's intervals, for which the archive's held-out errors are evidence too."""

from collections.abc import Sequence

import numpy as np

from loamlight.arrays import Floats
from loamlight.calibration.borrowing.priors import ArchivePrior
from loamlight.calibration.metrics import rmse
from loamlight.calibration.model import DEFAULT_LEVEL, floored
from loamlight.calibration.pools import FEWEST_LABELS
from loamlight.calibration.trust.intervals import Intervals
from loamlight.regressors.borrowing import Borrowing


def borrowed_intervals(
    priors: Sequence[ArchivePrior], model: Borrowing, held_out: Floats, y: Floats, novelty: Floats
) -> Intervals:
    """Size intervals on the project's errors, or with too few labels on the archive's. The other may widen them."""
    if len(y) >= FEWEST_LABELS:
        return toward_archive(Intervals.fit(held_out, y, novelty), priors, model)
    archive = _archive_intervals(priors, model)
    return archive.widened(_shown_by_labels(archive, held_out, y))


def unconfirmed_error(priors: Sequence[ArchivePrior], model: Borrowing, held_out: Floats, y: Floats) -> float:
    """The RMSE to expect of a model with too few labels to validate it."""
    archive = _archive_intervals(priors, model)
    expected = _shown_by_labels(archive, held_out, y) * rmse(archive.estimates, archive.reference)
    return max(expected, rmse(held_out, y)) if len(y) else expected


def toward_archive(local: Intervals, priors: Sequence[ArchivePrior], model: Borrowing) -> Intervals:
    """Widen the project's intervals toward the archive's.

    Few labels on few sites can look better than the archive does on its own by luck. More labels are believed.
    """
    if all(localised.reading == "as_a_trend" for localised in model.localised_):
        return local
    usual = np.ones(len(local.estimates))
    ours = local.half_widths(local.estimates, usual, DEFAULT_LEVEL)
    theirs = _archive_intervals(priors, model).half_widths(local.estimates, usual, DEFAULT_LEVEL)
    if ours is None or theirs is None or not ours.any():
        return local
    return local.widened(float(np.clip(theirs.mean() / ours.mean(), 1, 1 + FEWEST_LABELS / len(usual))))


def _archive_intervals(priors: Sequence[ArchivePrior], model: Borrowing) -> Intervals:
    """Size intervals on the leading archive's held-out sites, in the project's unit. The model must have borrowed."""
    leading = int(model.shares_[1:].argmax())
    archive, localised = priors[model.used_priors_[leading]].model, model.localised_[leading]
    factor = 1 if localised.reading == "as_it_is" else localised.factor
    estimates, reference = archive.held_out / factor, archive.reference / factor
    return Intervals.fit(floored(estimates, reference.min()), reference, np.ones(len(reference)))


def _shown_by_labels(archive: Intervals, held_out: Floats, y: Floats) -> float:
    """Return the factor by which the labels err more than the archive. It is at least 1, since they are few."""
    if not len(y):
        return 1
    usual = archive.usual_errors(held_out, np.ones(len(y))) + 1e-300
    return max(1, rmse(held_out / usual, y / usual))
