"""The training pipeline: screen, split, cross-validate, and set the limits of trust."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from loamlight.calibration.borrowing import account
from loamlight.calibration.borrowing.priors import Borrowable, priors_for
from loamlight.calibration.model import Calibration
from loamlight.calibration.pools import Pools
from loamlight.calibration.training import screening
from loamlight.calibration.training.diagnosis import band_importance, sample_results
from loamlight.calibration.training.limits import with_limits
from loamlight.calibration.training.pipeline import Pipeline
from loamlight.calibration.training.suspects import suspects
from loamlight.calibration.training.trial import run_trial
from loamlight.calibration.training.validation import TEN_FOLDS, Validation, folds_within_groups, split
from loamlight.errors import Message
from loamlight.progress import Progress, silent
from loamlight.regressors.memo import Memo
from loamlight.schemas.assessment import Assessment
from loamlight.spectra import RecipeLike

WEAK = Message(
    "This model is hardly better than the mean of its reference values, so all its estimates will be marked for review."
    " Check that the values belong to these scans and share one unit, or add samples.",
    "weak_model",
)


@dataclass(frozen=True, eq=False)
class SharedByPanel:
    """What the properties of a panel have in common."""

    folds: Mapping[str, int]  # by sample id
    memo: Memo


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
    shared: SharedByPanel | None = None,
    progress: Progress = silent,
) -> tuple[Calibration, Assessment]:
    """Train a calibration, and measure its error on samples that it did not learn from.

    Args:
        pools: The labeled and unlabeled samples. Ten labels are needed, or with `borrow` ten scans.
        method: A name in `loamlight.regressors.METHODS`, such as `auto` or `plsr`.
        recipe: A preset's name or a list of steps. Left out, the method chooses one.
        parameters: The method's parameters. Those left out are tuned inside each fold.
        validation: `KFold`, `LeaveOneOut`, `KennardStone` or `Holdout`.
        borrow: Archives to learn from too, each as `Pools` or an `Archive`. Only `auto` can borrow.
        former_groups: The metadata column by which the version before was validated.
        keep_strays: Learn also from scans that are plainly another material or quantity.
        leave_out_outliers: Screen the labeled samples by ROBPCA first.
        shared: The folds and label-free work of a panel; `calibrate_panel` gives it.
        progress: Called with the share done, from 0 to 1.

    Returns:
        The calibration, and its assessment. Errors are in the unit of the reference values.

    Raises:
        InputError: The samples are too few or their values equal, or the options do not suit them.
        TooLargeError: The samples are too many for the method or the validation.

    Folds are fitted side by side on all cores, or on as many as `joblib.parallel_config(n_jobs=...)` allows.
    """
    pipeline = Pipeline.of(method, parameters, recipe, borrows=bool(borrow))
    pipeline.check(validation, pools.labels, pools.labeled[:1], len(pools.unlabeled))
    pools, outliers = screening.without_outliers(pools, validation) if leave_out_outliers else (pools, [])
    pools, foreign, notes = (pools, [], []) if keep_strays else screening.without_foreign_scans(pools, validation)

    groups, scans = screening.grouped(pools, validation, former_groups), screening.typical_scans(pools)
    steps = pipeline.recipe_for(scans)
    bands = steps.needed_bands(scans.wavelengths)
    parts = split(groups.pools, validation, bands, shared.folds if shared else None, has_prior=pipeline.has_prior)
    labels, within = parts.calibration.labels, folds_within_groups(parts.calibration, groups.finer)

    priors = priors_for(borrow, pools, steps.apply(scans[:1]).wavelengths)
    memo, models = shared.memo if shared else None, [prior.model for prior in priors]
    trial = run_trial(pipeline.regressor, steps, parts, progress, within, memo, models)
    borrowed = account.of(priors, trial, labels.values)
    known = screening.typical_scans(parts.calibration).on_grid(bands, "the recipe")
    calibration = with_limits(trial, parts, known, within, groups.grouping, priors)

    warnings = [WEAK] if calibration.is_weak else []
    summaries = [borrowed.summary] if borrowed else []
    samples = sample_results(labels, trial.cross_validated, "calibration")
    if parts.validation and trial.validated is not None:
        samples += sample_results(parts.validation.labels, trial.validated, "validation")
    return calibration, Assessment(
        method=method,
        recipe=[step.model_dump(mode="json") for step in steps.steps],
        parameters=trial.regressor.chosen(),
        validation=validation.model_dump(mode="json"),
        grouping=groups.grouping,
        metrics=trial.metrics,
        gain=None if borrowed else trial.gain,
        borrowed=borrowed,
        unlabeled=min(len(pools.unlabeled), pipeline.regressor.most_unlabeled),
        samples=samples,
        suspect_references=suspects(groups.pools.labeled, groups.pools.labels),
        importance=band_importance(trial, labels.values),
        details=trial.regressor.details(),
        strays=foreign,
        outliers=outliers,
        notes=list(dict.fromkeys([*warnings, *summaries, *notes, *groups.notes, *trial.processed.notes])),
    )
