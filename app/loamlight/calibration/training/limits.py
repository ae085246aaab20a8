"""From a cross-validated fit to a Calibration, which also knows where and how far it can be trusted."""

from collections.abc import Sequence

import numpy as np

from loamlight.arrays import Indices
from loamlight.calibration.borrowing.priors import ArchivePrior
from loamlight.calibration.borrowing.widening import borrowed_intervals
from loamlight.calibration.metrics import is_weak
from loamlight.calibration.model import PROBES, Calibration
from loamlight.calibration.moisture.learning import with_dryer
from loamlight.calibration.pools import FEWEST_LABELS
from loamlight.calibration.training.trial import Trial
from loamlight.calibration.training.validation import FEWEST_SCANS, Split
from loamlight.calibration.trust.domain import MOST_ROWS, Domain
from loamlight.calibration.trust.intervals import Intervals, KnownGroups
from loamlight.regressors.borrowing import Borrowing
from loamlight.regressors.folds import assign_folds, sampled_rows
from loamlight.schemas.assessment import Grouping
from loamlight.spectra import Spectra


def with_limits(
    trial: Trial,
    parts: Split,
    scans: Spectra,
    within: Indices | None,
    grouping: Grouping | None,
    priors: Sequence[ArchivePrior],
) -> Calibration:
    """Add intervals and a domain to a trial's fit.

    `scans` are those that the model is to know, on its bands: the labeled ones first.
    """
    labels, held_out = parts.calibration.labels, trial.cross_validated
    y, is_unconfirmed = labels.values, len(labels) < FEWEST_LABELS
    fold_of = assign_folds(len(scans), FEWEST_SCANS) if is_unconfirmed else parts.fold_of
    domain, novelty = Domain.fit(scans, fold_of)
    if isinstance(trial.regressor, Borrowing):
        intervals = borrowed_intervals(priors, trial.regressor, held_out, y, novelty)
    else:
        intervals = Intervals.fit(held_out, y, novelty)
    known_groups, known_values = None, np.append(intervals.reference, y)
    if within is not None and grouping:
        tried = within >= 0
        familiar = domain.held_out_novelty(scans, within)[tried]
        narrower = intervals.recalibrated(trial.within_groups[tried], y[tried], familiar)
        groups = labels.groups or [""] * len(labels)
        known_groups = KnownGroups(grouping.by, [groups[row] for row in sampled_rows(len(y), MOST_ROWS)], narrower)
    calibration = Calibration(
        wavelengths=scans.wavelengths,
        recipe=trial.recipe.settled(scans),
        regressor=trial.regressor,
        intervals=intervals,
        domain=domain.with_batch_limit(fold_of),
        lowest=float(known_values.min()),
        highest=float(known_values.max()),
        is_weak=not is_unconfirmed and is_weak(held_out, y),
        is_unconfirmed=is_unconfirmed,
        probes=scans.values[sampled_rows(len(scans), PROBES)],
        instruments=parts.calibration.instruments,
        known_groups=known_groups,
    )
    return with_dryer(calibration)
