"""One regressor and recipe on one split. Every fold repeats all fitting and tuning, so the error is honest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.base import clone

from loamlight.arrays import Floats, Indices
from loamlight.calibration.metrics import gain, rmse, score
from loamlight.calibration.model import floored
from loamlight.calibration.training.validation import Split
from loamlight.progress import Progress, silent, tracked
from loamlight.regressors import Context, Regressor
from loamlight.regressors.borrowing import Lesson
from loamlight.regressors.folds import sampled_rows, splits
from loamlight.regressors.memo import Memo
from loamlight.schemas.metrics import Gain, Metrics
from loamlight.spectra import Recipe, Spectra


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
    supervised: Floats  # cross-validated without the unlabeled pool or the archives; NaN if the method has no such fit


def run_trial(
    regressor: Regressor,
    recipe: Recipe,
    parts: Split,
    progress: Progress = silent,
    within: Indices | None = None,
    memo: Memo | None = None,
    lessons: Sequence[Lesson] = (),
) -> Trial:
    """`within` are further folds, which split the groups. A sample in fold -1 is never held out."""
    pools, y = parts.calibration, parts.calibration.labels.values
    unlabeled = pools.unlabeled[sampled_rows(len(pools.unlabeled), regressor.pool_size(len(pools.unlabeled)))]
    held_out = parts.validation.labeled if parts.validation else pools.labeled[:0]
    everything = Spectra.stack([pools.labeled, unlabeled, held_out])
    once = None if recipe.learns else recipe.apply(everything)
    pool, validation = slice(len(y), len(y) + len(unlabeled)), slice(len(y) + len(unlabeled), None)

    def fitted(rows: Indices, final: bool = False) -> tuple[Recipe, Spectra, Regressor]:
        own = recipe.fit(pools.labeled[rows]) if recipe.learns else recipe
        processed = once or own.apply(everything)
        X = processed.values
        context = Context(
            wavelengths=processed.wavelengths,
            unlabeled=X[pool],
            unlabeled_ids=unlabeled.ids,
            memo=memo,
            lessons=lessons,
            groups=None if parts.groups is None else parts.groups[rows],
            validation=(X[validation], parts.validation.labels.values) if final and parts.validation else None,
        )
        return own, processed, clone(regressor).fit(X[rows], y[rows], context)

    def estimate(model: Regressor | None, X: Floats) -> Floats:
        return np.full(len(X), np.nan) if model is None else floored(model.predict(X), y.min())

    within_splits = [] if within is None else list(splits(within))
    fits = int(parts.fold_of.max()) + len(within_splits) + 2  # each fold, then all samples
    cross_validated, supervised = np.empty((2, len(y)))
    for train, test in tracked(splits(parts.fold_of), progress, fits):
        _, processed, model = fitted(np.flatnonzero(train))
        X = processed.values[: len(y)][test]
        cross_validated[test], supervised[test] = estimate(model, X), estimate(model.supervised(), X)

    within_groups = np.full(len(y), np.nan)
    for train, test in tracked(within_splits, progress, fits, done=fits - len(within_splits) - 1):
        _, processed, model = fitted(np.flatnonzero(train))
        within_groups[test] = estimate(model, processed.values[: len(y)][test])
    own, processed, model = fitted(np.arange(len(y)), final=True)
    metrics = Metrics(
        calibration=score(estimate(model, processed.values[: len(y)]), y), cross_validation=score(cross_validated, y)
    )
    if (tried := np.isfinite(within_groups)).any():
        metrics.within_groups = score(within_groups[tried], y[tried])
    start = model.supervised()
    measured = (
        Gain(cross_validation=gain(rmse(cross_validated, y), rmse(supervised, y)))
        if start and np.isfinite(supervised).all()
        else None
    )
    validated = None
    if parts.validation:
        X, reference = processed.values[validation], parts.validation.labels.values
        validated = estimate(model, X)
        metrics.validation = score(validated, reference)
        if measured:
            measured.validation = gain(metrics.validation.rmse, rmse(estimate(start, X), reference))
    progress(1)
    return Trial(
        own, processed[: len(y)], model, cross_validated, validated, within_groups, metrics, measured, supervised
    )
