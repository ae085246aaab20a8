"""An archive's own errors, as evidence on how wide a borrowing model's intervals must be."""

from collections.abc import Sequence

import numpy as np

from loamlight.arrays import Floats
from loamlight.calibration.borrowing.lenders import Lender
from loamlight.calibration.metrics import rmse
from loamlight.calibration.model import DEFAULT_LEVEL, floored
from loamlight.calibration.pools import FEWEST_LABELS
from loamlight.calibration.trust.intervals import Intervals
from loamlight.regressors.borrowing import Borrowing


def archive_intervals(lenders: Sequence[Lender], model: Borrowing) -> Intervals:
    """From the leading archive's held-out sites, in the project's unit. The model must hold a loan."""
    leading = int(model.shares_[1:].argmax())
    lesson, loan = lenders[model.lenders_[leading]].lesson, model.loans_[leading]
    factor = 1 if loan.reading == "as_it_is" else loan.factor
    estimates, reference = lesson.held_out / factor, lesson.reference / factor
    return Intervals.fit(floored(estimates, reference.min()), reference, np.ones(len(reference)))


def toward_archive(local: Intervals, lenders: Sequence[Lender], model: Borrowing) -> Intervals:
    """Few labels on few sites can look better than the archive does on its own by luck. More labels are believed."""
    if not any(loan.reading != "as_a_trend" for loan in model.loans_):
        return local
    usual = np.ones(len(local.estimates))
    ours, theirs = (
        own.half_widths(local.estimates, usual, DEFAULT_LEVEL) for own in (local, archive_intervals(lenders, model))
    )
    if ours is None or theirs is None or not ours.any():
        return local
    return local.widened(float(np.clip(theirs.mean() / ours.mean(), 1, 1 + FEWEST_LABELS / len(usual))))


def shown_by_labels(archive: Intervals, held_out: Floats, y: Floats) -> float:
    """A factor. A few labels can show that the archive's errors are too small here, never that they are too large."""
    if not len(y):
        return 1
    usual = archive.usual_errors(held_out, np.ones(len(y))) + 1e-300
    return max(1, rmse(held_out / usual, y / usual))
