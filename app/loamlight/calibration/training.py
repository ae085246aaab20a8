"""Fit a calibration and measure it. Every fold repeats all fitting and tuning, so the error reported is honest."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from loamlight.arrays import Floats, Indices
from loamlight.calibration.assessment import Assessment, Gain, SampleResult, correlations, suspects
from loamlight.calibration.domain import Domain
from loamlight.calibration.intervals import Intervals
from loamlight.calibration.metrics import Metrics, gain, rmse, score
from loamlight.calibration.model import Calibration, floored
from loamlight.calibration.pools import Labels, Pools
from loamlight.calibration.strays import strays
from loamlight.calibration.validation import TEN_FOLDS, Split, Validation, split
from loamlight.errors import TooLargeError, listed
from loamlight.progress import Progress, silent, tracked
from loamlight.regressors import Context, Regressor, build
from loamlight.regressors.folds import sampled_rows, splits
from loamlight.spectra import Recipe, RecipeLike, Spectra

MOST_REFITS = 500
WEAK_R2 = 0.1  # cross-validated
WEAK = (
    "This model is hardly better than the mean of its reference values, so all its estimates will be marked for review."
    " Check that the values belong to these scans and share one unit, or add samples."
)
STRAYS = (
    "These scans are plainly not the material or quantity of the others, and were left out: {}. Scan them again, or"
    " train with keep_strays if they belong."
)


def check(regressor: Regressor, recipe: Recipe | None, validation: Validation, labels: Labels, probe: Spectra) -> None:
    """Refuse what cannot succeed, from the labels and any one of their spectra."""
    validation.check(labels)
    if regressor.most_labels and len(labels) > regressor.most_labels:
        raise TooLargeError(
            f"This method takes at most {regressor.most_labels} labeled samples, and there are {len(labels)};"
            " train on a part of them, or use plsr."
        )
    if validation.fold_count() is None and (refits := len(set(labels.groups or labels.ids))) > MOST_REFITS:
        raise TooLargeError(
            f"Leave-one-out would tune and fit {refits} models, over the limit of {MOST_REFITS}; use k_fold."
        )
    regressor.check(len(labels), len((recipe or Recipe()).apply(probe).wavelengths))


@dataclass(frozen=True, eq=False)
class Trial:
    """A regressor and recipe fitted on a split, with its estimates of the calibration and validation samples."""

    recipe: Recipe
    processed: Spectra
    regressor: Regressor
    cross_validated: Floats
    validated: Floats | None
    metrics: Metrics
    gain: Gain | None


def run_trial(regressor: Regressor, recipe: Recipe, parts: Split, progress: Progress = silent) -> Trial:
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
            groups=None if parts.groups is None else parts.groups[rows],
            validation=(X[validation], parts.validation.labels.values) if final and parts.validation else None,
        )
        return own, processed, clone(regressor).fit(X[rows], y[rows], context)

    def estimate(model: Regressor | None, X: Floats) -> Floats:
        return np.full(len(X), np.nan) if model is None else floored(model.predict(X), y.min())

    fits = int(parts.fold_of.max()) + 2  # each fold, then all samples
    cross_validated, supervised = np.empty((2, len(y)))
    for train, test in tracked(splits(parts.fold_of), progress, fits):
        _, processed, model = fitted(np.flatnonzero(train))
        X = processed.values[: len(y)][test]
        cross_validated[test], supervised[test] = estimate(model, X), estimate(model.supervised(), X)

    own, processed, model = fitted(np.arange(len(y)), final=True)
    metrics = Metrics(
        calibration=score(estimate(model, processed.values[: len(y)]), y), cross_validation=score(cross_validated, y)
    )
    start = model.supervised()
    measured = Gain(cross_validation=gain(rmse(cross_validated, y), rmse(supervised, y))) if start else None
    validated = None
    if parts.validation:
        X, reference = processed.values[validation], parts.validation.labels.values
        validated = estimate(model, X)
        metrics.validation = score(validated, reference)
        if measured:
            measured.validation = gain(metrics.validation.rmse, rmse(estimate(start, X), reference))
    progress(1)
    return Trial(own, processed[: len(y)], model, cross_validated, validated, metrics, measured)


def calibrate(
    pools: Pools,
    method: str = "auto",
    *,
    recipe: RecipeLike | None = None,
    parameters: Mapping[str, Any] | None = None,
    validation: Validation = TEN_FOLDS,
    keep_strays: bool = False,
    progress: Progress = silent,
) -> tuple[Calibration, Assessment]:
    """Train a calibration. Without a recipe the method chooses one, and parameters left out are tuned."""
    regressor, given = build(method, parameters), None if recipe is None else Recipe.of(recipe)
    check(regressor, given, validation, pools.labels, pools.labeled[:1])
    pools, left_out = (pools, []) if keep_strays else _without_strays(pools, validation)
    steps = given or regressor.default_recipe(pools.labeled)
    bands = steps.needed_bands(pools.labeled.wavelengths)
    parts = split(pools, validation, bands)
    trial = run_trial(regressor, steps, parts, progress)

    labels = parts.calibration.labels
    domain, novelty = Domain.fit(parts.calibration.labeled.on_grid(bands, "the recipe"), parts.fold_of)
    intervals = Intervals.fit(trial.cross_validated, labels.values, novelty)
    lowest, highest = float(labels.values.min()), float(labels.values.max())
    is_weak = ((trial.metrics.cross_validation and trial.metrics.cross_validation.r2) or 0) < WEAK_R2
    calibration = Calibration(
        bands, trial.recipe, trial.regressor, intervals, domain, lowest, highest, is_weak, pools.instruments
    )
    notes = [*trial.processed.notes, *[WEAK] * is_weak, *[STRAYS.format(listed(left_out))] * bool(left_out)]

    samples = SampleResult.each(labels, trial.cross_validated, "calibration")
    if parts.validation and trial.validated is not None:
        samples += SampleResult.each(parts.validation.labels, trial.validated, "validation")
    importance = {
        "wavelength": trial.processed.wavelengths,
        **trial.regressor.importance(),
        "correlation": correlations(trial.processed.values, labels.values),
    }
    return calibration, Assessment(
        method=method,
        recipe=list(steps.steps),
        parameters=trial.regressor.chosen(),
        validation=validation,
        metrics=trial.metrics,
        gain=trial.gain,
        unlabeled=regressor.pool_size(len(pools.unlabeled)),
        samples=samples,
        suspect_references=suspects(labels, trial.cross_validated, intervals.sizes(trial.cross_validated, novelty)),
        importance={name: values.tolist() for name, values in importance.items()},
        details=trial.regressor.details(),
        strays=left_out,
        notes=list(dict.fromkeys(notes)),
    )


def _without_strays(pools: Pools, validation: Validation) -> tuple[Pools, list[str]]:
    """Also returns the labeled ones."""
    labeled = strays(pools.labeled) & ~validation.names(pools.labels)
    unlabeled = pools.unlabeled[~strays(pools.unlabeled)]
    kept = pools.only(~labeled) if labeled.any() else pools
    return replace(kept, unlabeled=unlabeled), list(pools.labels[labeled].ids)
