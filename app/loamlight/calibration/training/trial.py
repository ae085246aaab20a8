"""Cross-validate one regressor and recipe. Every fold repeats all fitting and tuning, so the error is honest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.base import clone

from loamlight.arrays import Floats, Indices, Mask
from loamlight.calibration.metrics import gain, rmse, score
from loamlight.calibration.model import floored
from loamlight.calibration.training.validation import Split
from loamlight.parallel import side_by_side
from loamlight.progress import Progress, silent
from loamlight.regressors import Context, Regressor
from loamlight.regressors.borrowing import ArchiveModel
from loamlight.regressors.folds import sampled_rows, splits
from loamlight.regressors.memo import Memo
from loamlight.schemas.metrics import Gain, Metrics
from loamlight.spectra import Recipe, Spectra

Fit = tuple[Recipe, Spectra, Regressor]  # the fitted recipe, all spectra after it, and the fitted regressor


@dataclass(frozen=True, eq=False)
class Trial:
    """A regressor and recipe fitted on a split, with its estimates of the calibration and validation samples."""

    recipe: Recipe
    processed: Spectra
    regressor: Regressor
    cross_validated: Floats
    validated: Floats | None
    within_groups: Floats  # NaN for the samples that were not tried so
    metrics: Metrics
    gain: Gain | None
    supervised: Floats  # cross-validated without the unlabeled pool or the priors; NaN if the method has no such fit


def run_trial(
    regressor: Regressor,
    recipe: Recipe,
    parts: Split,
    progress: Progress = silent,
    within: Indices | None = None,
    memo: Memo | None = None,
    priors: Sequence[ArchiveModel] = (),
) -> Trial:
    """Fit every fold and the final model, side by side.

    `within` are further folds, which split the groups. A sample in fold -1 is never held out.
    """
    pools, y = parts.calibration, parts.calibration.labels.values
    unlabeled = pools.unlabeled[sampled_rows(len(pools.unlabeled), regressor.most_unlabeled)]
    held_out = parts.validation.labeled if parts.validation else pools.labeled[:0]
    everything = Spectra.stack([pools.labeled, unlabeled, held_out])
    once = None if recipe.learns else recipe.apply(everything)
    pool, validation = slice(len(y), len(y) + len(unlabeled)), slice(len(y) + len(unlabeled), None)

    def fit(rows: Indices, final: bool = False) -> Fit:
        steps = recipe.fit(pools.labeled[rows]) if recipe.learns else recipe
        processed = once or steps.apply(everything)
        X = processed.values
        context = Context(
            wavelengths=processed.wavelengths,
            unlabeled=X[pool],
            unlabeled_ids=unlabeled.ids,
            memo=memo,
            priors=priors,
            groups=None if parts.groups is None else parts.groups[rows],
            validation=(X[validation], parts.validation.labels.values) if final and parts.validation else None,
        )
        return steps, processed, clone(regressor).fit(X[rows], y[rows], context)

    def estimate(model: Regressor | None, X: Floats) -> Floats:
        return np.full(len(X), np.nan) if model is None else floored(model.predict(X), y.min(initial=0))

    cross_validated, supervised, within_groups = np.full((3, len(y)), np.nan)

    def try_fold(train: Mask, test: Mask, estimates: Floats) -> None:
        _, processed, model = fit(np.flatnonzero(train))
        X = processed.values[: len(y)][test]
        estimates[test] = estimate(model, X)
        if estimates is cross_validated:
            supervised[test] = estimate(model.supervised(), X)

    tasks: list[Callable[[], Fit | None]] = [partial(fit, np.arange(len(y)), final=True)]
    tasks += [partial(try_fold, *fold, cross_validated) for fold in splits(parts.fold_of)]
    if within is not None:
        tasks += [partial(try_fold, *fold, within_groups) for fold in splits(within)]
    results = side_by_side(tasks, progress, regressor.fits_at_once(*everything.values.shape))
    ((steps, processed, model),) = filter(None, results)

    metrics, start, measured, validated = Metrics(), model.supervised(), None, None
    if len(y):
        metrics.calibration = score(estimate(model, processed.values[: len(y)]), y)
        metrics.cross_validation = score(cross_validated, y)
    if (tried := np.isfinite(within_groups)).any():
        metrics.within_groups = score(within_groups[tried], y[tried])
    if start and np.isfinite(supervised).all():
        measured = Gain(cross_validation=gain(rmse(cross_validated, y), rmse(supervised, y)))
    if parts.validation:
        X, reference = processed.values[validation], parts.validation.labels.values
        validated = estimate(model, X)
        metrics.validation = score(validated, reference)
        if measured:
            measured.validation = gain(metrics.validation.rmse, rmse(estimate(start, X), reference))
    return Trial(
        steps, processed[: len(y)], model, cross_validated, validated, within_groups, metrics, measured, supervised
    )
