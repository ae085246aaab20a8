"""A calibration from too few labels to validate, or from none. The archive's own errors size its intervals."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from loamlight.calibration.borrowing import account
from loamlight.calibration.borrowing.lenders import Borrowable, lenders_for
from loamlight.calibration.borrowing.widening import archive_intervals, shown_by_labels
from loamlight.calibration.groups import cells
from loamlight.calibration.metrics import rmse, score
from loamlight.calibration.model import PROBES, Calibration, floored
from loamlight.calibration.pools import FEWEST_LABELS, Pools
from loamlight.calibration.training.diagnosis import sample_results
from loamlight.calibration.training.screening import STRAYS
from loamlight.calibration.training.strays import strays
from loamlight.calibration.training.validation import KFold, LeaveOneOut, Validation, inseparable
from loamlight.calibration.trust.domain import Domain
from loamlight.errors import InputError, listed
from loamlight.progress import Progress, tracked
from loamlight.regressors import Context
from loamlight.regressors.borrowing import Borrowing
from loamlight.regressors.folds import assign_folds, sampled_rows, splits
from loamlight.schemas.assessment import Assessment
from loamlight.schemas.metrics import Metrics
from loamlight.spectra import Recipe, Spectra
from loamlight.spectra.cleaning import cleaning, remembering_splices

FEWEST_SCANS = 10  # to know an unfamiliar scan by
NOTHING_LENT = (
    "Nothing could be borrowed: {}. So a calibration needs at least {} labeled samples; add reference values, or borrow"
    " from another data set."
)


def check(validation: Validation, scans: int) -> None:
    if not isinstance(validation, KFold | LeaveOneOut):
        raise InputError(f"With fewer than {FEWEST_LABELS} labeled samples none can be held out; use k_fold.")
    if scans < FEWEST_SCANS:
        raise InputError(
            f"Borrowing needs at least {FEWEST_SCANS} scanned samples of the project, with or without reference values,"
            f" and there are {scans}; upload more scans."
        )


def calibrate_unconfirmed(
    pools: Pools,
    borrow: Sequence[Borrowable],
    recipe: Recipe | None,
    validation: Validation,
    former_groups: str | None,
    keep_strays: bool,
    progress: Progress,
) -> tuple[Calibration, Assessment]:
    check(validation, len(pools.labeled) + len(pools.unlabeled))
    pools, stray_labels, notes = (pools, [], []) if keep_strays else _without_strays(pools)
    labels, y = validation.with_groups(pools.labels), pools.labels.values
    unlabeled = pools.unlabeled[sampled_rows(len(pools.unlabeled), Borrowing.most_unlabeled)]
    scans = Spectra.stack([pools.labeled, unlabeled])
    steps = remembering_splices(recipe or cleaning(scans), scans)
    processed = steps.apply(scans)
    lenders = lenders_for(borrow, pools, processed.wavelengths)
    if not any(lender.lesson.lends for lender in lenders):
        raise InputError(NOTHING_LENT.format("no archive's other soils predict their own values", FEWEST_LABELS))

    named = labels.groups or cells(former_groups or "", labels.ids, labels.columns)
    groups = inseparable(pools.labeled, named) if len(y) else np.arange(0)
    X, lessons = processed.values[: len(y)], [lender.lesson for lender in lenders]
    context = Context(processed.wavelengths, processed.values[len(y) :], groups=groups, lessons=lessons)
    model = Borrowing().fit(X, y, context)
    if not model.loans_:
        raise InputError(NOTHING_LENT.format(f"the {len(y)} reference values contradict the archive", FEWEST_LABELS))
    intervals = archive_intervals(lenders, model)
    known = np.append(intervals.reference, y)

    held_out = np.empty(len(y))
    for train, test in tracked(splits(groups), progress, groups.max() + 2) if len(y) else ():
        fold = replace(context, unlabeled=np.vstack([X[test], processed.values[len(y) :]]), groups=groups[train])
        held_out[test] = floored(Borrowing().fit(X[train], y[train], fold).predict(X[test]), known.min())
    widening = shown_by_labels(intervals, held_out, y)

    scans = scans.on_grid(processed.wavelengths, "the recipe")
    folds = assign_folds(len(scans), FEWEST_SCANS)
    calibration = Calibration(
        wavelengths=scans.wavelengths,
        recipe=steps.settled(scans),
        regressor=model,
        intervals=intervals.widened(widening),
        domain=Domain.fit(scans, folds)[0].with_batch_limit(folds),
        lowest=float(known.min()),
        highest=float(known.max()),
        is_weak=False,
        is_unconfirmed=True,
        probes=scans.values[sampled_rows(len(scans), PROBES)],
        instruments=pools.instruments,
    )
    expected = widening * rmse(intervals.estimates, intervals.reference)
    borrowed = account.unconfirmed(lenders, model, max(expected, rmse(held_out, y)) if len(y) else expected, len(y))
    metrics = Metrics()
    if len(y):
        metrics = Metrics(calibration=score(calibration.values(pools.labeled), y), cross_validation=score(held_out, y))
    importance = {"wavelength": processed.wavelengths, **model.importance()}
    progress(1)
    return calibration, Assessment(
        method="auto",
        recipe=[step.model_dump(mode="json") for step in steps.steps],
        parameters=model.chosen(),
        validation=validation.model_dump(mode="json"),
        grouping=None,
        metrics=metrics,
        gain=None,
        borrowed=borrowed,
        unlabeled=len(unlabeled),
        samples=sample_results(labels, held_out, "calibration"),
        suspect_references=[],
        strays=stray_labels,
        importance={name: values.tolist() for name, values in importance.items()},
        details={},
        notes=[borrowed.summary, *notes, *processed.notes],
    )


def _without_strays(pools: Pools) -> tuple[Pools, list[str], list[str]]:
    """The labeled scans are too few to judge by, so all scans judge each other."""
    scans = Spectra.stack([pools.labeled, pools.unlabeled])
    is_stray = strays(scans)
    labeled, unlabeled = np.split(is_stray, [len(pools.labeled)])
    notes = [STRAYS.format(listed(scans[is_stray].ids))] if is_stray.any() else []
    return replace(pools.only(~labeled), unlabeled=pools.unlabeled[~unlabeled]), list(pools.labels[labeled].ids), notes
