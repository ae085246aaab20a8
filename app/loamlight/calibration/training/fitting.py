"""Fit a calibration, and measure it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from loamlight.arrays import Floats, Indices
from loamlight.calibration.borrowing import account
from loamlight.calibration.borrowing.archive import check_method
from loamlight.calibration.borrowing.lenders import Borrowable, lenders_for
from loamlight.calibration.borrowing.unconfirmed import calibrate_unconfirmed
from loamlight.calibration.borrowing.widening import toward_archive
from loamlight.calibration.metrics import is_weak, rmse
from loamlight.calibration.model import PROBES, Calibration
from loamlight.calibration.pools import FEWEST_LABELS, Labels, Pools
from loamlight.calibration.training import screening
from loamlight.calibration.training.diagnosis import correlations, sample_results
from loamlight.calibration.training.suspects import suspects
from loamlight.calibration.training.trial import Trial, run_trial
from loamlight.calibration.training.validation import TEN_FOLDS, Split, Validation, folds_within_groups, split
from loamlight.calibration.trust.domain import MOST_ROWS, Domain
from loamlight.calibration.trust.intervals import Intervals, KnownGroups
from loamlight.errors import TooLargeError
from loamlight.progress import Progress, silent
from loamlight.regressors import Regressor, build
from loamlight.regressors.borrowing import Borrowing
from loamlight.regressors.folds import sampled_rows
from loamlight.regressors.memo import Memo
from loamlight.schemas.assessment import Assessment, Grouping
from loamlight.spectra import Recipe, RecipeLike, Spectra
from loamlight.spectra.cleaning import remembering_splices

MOST_REFITS = 500
WEAK = (
    "This model is hardly better than the mean of its reference values, so all its estimates will be marked for review."
    " Check that the values belong to these scans and share one unit, or add samples."
)


@dataclass(frozen=True, eq=False)
class Shared:
    """What the properties of a panel have in common."""

    folds: Mapping[str, int]  # by sample id
    memo: Memo


def check(regressor: Regressor, recipe: Recipe | None, validation: Validation, labels: Labels, probe: Spectra) -> None:
    """Refuse what cannot succeed, from the labels and any one of their spectra."""
    validation.check(labels)
    if regressor.most_labels and len(labels) > regressor.most_labels:
        raise TooLargeError(
            f"This method takes at most {regressor.most_labels} labeled samples, and there are {len(labels)};"
            " train on a part of them, or use plsr."
        )
    if (
        validation.fold_count() is None
        and (refits := len(set(validation.with_groups(labels).groups or labels.ids))) > MOST_REFITS
    ):
        raise TooLargeError(
            f"Leave-one-out would tune and fit {refits} models, over the limit of {MOST_REFITS}; use k_fold."
        )
    regressor.check(len(labels), len((recipe or Recipe()).apply(probe).wavelengths))


def calibrate(
    pools: Pools,
    method: str = "auto",
    *,
    recipe: RecipeLike | None = None,
    parameters: Mapping[str, Any] | None = None,
    validation: Validation = TEN_FOLDS,
    borrow: Sequence[Borrowable] = (),
    former_groups: str | None = None,
    keep_strays: bool = False,
    leave_out_outliers: bool = False,
    shared: Shared | None = None,
    progress: Progress = silent,
) -> tuple[Calibration, Assessment]:
    """Train a calibration. Without a recipe the method chooses one, and parameters left out are tuned.

    `borrow` holds archives to learn from too. `former_groups` is the column by which the version before was validated.
    """
    regressor, given = build(method, parameters), None if recipe is None else Recipe.of(recipe)
    if borrow:
        check_method(method, given)
        regressor = Borrowing()
        if len(pools.labels) < FEWEST_LABELS:
            return calibrate_unconfirmed(pools, borrow, given, validation, former_groups, keep_strays, progress)
    check(regressor, given, validation, pools.labels, pools.labeled[:1])
    pools, outliers = screening.without_outliers(pools, validation) if leave_out_outliers else (pools, [])
    pools, strays, notes = (pools, [], []) if keep_strays else screening.without_strays(pools, validation)
    if borrow and len(pools.labels) < FEWEST_LABELS:  # screening left too few
        calibration, found = calibrate_unconfirmed(pools, borrow, given, validation, former_groups, True, progress)
        found.strays, found.outliers, found.notes = strays, outliers, [*found.notes, *notes]
        return calibration, found
    groups = screening.grouped(pools, validation, former_groups)
    steps = remembering_splices(given or regressor.default_recipe(pools.labeled), pools.labeled)
    bands = steps.needed_bands(pools.labeled.wavelengths)
    parts = split(groups.pools, validation, bands, shared.folds if shared else None)
    within = folds_within_groups(parts.calibration, groups.finer)
    lenders = lenders_for(borrow, pools, bands)
    lessons = [lender.lesson for lender in lenders]
    trial = run_trial(regressor, steps, parts, progress, within, shared.memo if shared else None, lessons)

    labels = parts.calibration.labels
    calibration = _with_limits(trial, parts, bands, within, groups.grouping)
    borrowed = None
    if isinstance(trial.regressor, Borrowing):
        calibration = replace(calibration, intervals=toward_archive(calibration.intervals, lenders, trial.regressor))
        errors = (rmse(estimates, labels.values) for estimates in (trial.cross_validated, trial.supervised))
        borrowed = account.validated(lenders, trial.regressor, *errors)
        notes.insert(0, borrowed.summary)
    if calibration.is_weak:
        notes.insert(0, WEAK)
    samples = sample_results(labels, trial.cross_validated, "calibration")
    if parts.validation and trial.validated is not None:
        samples += sample_results(parts.validation.labels, trial.validated, "validation")
    importance = {
        "wavelength": trial.processed.wavelengths,
        **trial.regressor.importance(),
        "correlation": correlations(trial.processed.values, labels.values),
    }
    return calibration, Assessment(
        method=method,
        recipe=[step.model_dump(mode="json") for step in steps.steps],
        parameters=trial.regressor.chosen(),
        validation=validation.model_dump(mode="json"),
        grouping=groups.grouping,
        metrics=trial.metrics,
        gain=None if borrowed else trial.gain,
        borrowed=borrowed,
        unlabeled=regressor.pool_size(len(pools.unlabeled)),
        samples=samples,
        suspect_references=suspects(groups.pools.labeled, groups.pools.labels),
        importance={name: values.tolist() for name, values in importance.items()},
        details=trial.regressor.details(),
        strays=strays,
        outliers=outliers,
        notes=list(dict.fromkeys([*notes, *groups.notes, *trial.processed.notes])),
    )


def _with_limits(
    trial: Trial, parts: Split, bands: Floats, within: Indices | None, grouping: Grouping | None
) -> Calibration:
    """The fit, with all that its held-out estimates say about where and how far it can be trusted."""
    labels, spectra = parts.calibration.labels, parts.calibration.labeled.on_grid(bands, "the recipe")
    domain, novelty = Domain.fit(spectra, parts.fold_of)
    intervals, known = Intervals.fit(trial.cross_validated, labels.values, novelty), None
    if within is not None and grouping:
        tried = within >= 0
        familiar = domain.held_out_novelty(spectra, within)[tried]
        narrower = intervals.recalibrated(trial.within_groups[tried], labels.values[tried], familiar)
        groups = labels.groups or [""] * len(labels)
        known = KnownGroups(grouping.by, [groups[row] for row in sampled_rows(len(labels), MOST_ROWS)], narrower)
    return Calibration(
        wavelengths=bands,
        recipe=trial.recipe.settled(spectra),
        regressor=trial.regressor,
        intervals=intervals,
        domain=domain.with_batch_limit(parts.fold_of),
        lowest=float(labels.values.min()),
        highest=float(labels.values.max()),
        is_weak=is_weak(trial.cross_validated, labels.values),
        probes=spectra.values[sampled_rows(len(spectra), PROBES)],
        instruments=parts.calibration.instruments,
        known_groups=known,
    )
