"""Fit a calibration, and measure it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from loamlight.calibration.model import PROBES, Calibration
from loamlight.calibration.outliers import robpca
from loamlight.calibration.pools import Labels, Pools
from loamlight.calibration.training.diagnosis import correlations, sample_results, suspects
from loamlight.calibration.training.strays import strays
from loamlight.calibration.training.trial import run_trial
from loamlight.calibration.training.validation import TEN_FOLDS, Validation, split
from loamlight.calibration.trust.domain import Domain
from loamlight.calibration.trust.intervals import Intervals
from loamlight.errors import TooLargeError, listed
from loamlight.progress import Progress, silent
from loamlight.regressors import Regressor, build
from loamlight.regressors.folds import sampled_rows
from loamlight.schemas.assessment import Assessment
from loamlight.spectra import Recipe, RecipeLike, Spectra
from loamlight.spectra.cleaning import cleaning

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


def calibrate(
    pools: Pools,
    method: str = "auto",
    *,
    recipe: RecipeLike | None = None,
    parameters: Mapping[str, Any] | None = None,
    validation: Validation = TEN_FOLDS,
    keep_strays: bool = False,
    leave_out_outliers: bool = False,
    progress: Progress = silent,
) -> tuple[Calibration, Assessment]:
    """Train a calibration. Without a recipe the method chooses one, and parameters left out are tuned."""
    regressor, given = build(method, parameters), None if recipe is None else Recipe.of(recipe)
    check(regressor, given, validation, pools.labels, pools.labeled[:1])
    pools, outliers = _without_outliers(pools, validation) if leave_out_outliers else (pools, [])
    pools, left_out = (pools, []) if keep_strays else _without_strays(pools, validation)
    steps = given or regressor.default_recipe(pools.labeled)
    bands = steps.needed_bands(pools.labeled.wavelengths)
    parts = split(pools, validation, bands)
    trial = run_trial(regressor, steps, parts, progress)

    labels = parts.calibration.labels
    known = parts.calibration.labeled.on_grid(bands, "the recipe")
    domain, novelty = Domain.fit(known, parts.fold_of)
    intervals = Intervals.fit(trial.cross_validated, labels.values, novelty)
    lowest, highest = float(labels.values.min()), float(labels.values.max())
    is_weak = ((trial.metrics.cross_validation and trial.metrics.cross_validation.r2) or 0) < WEAK_R2
    probes = known.values[sampled_rows(len(known), PROBES)]
    calibration = Calibration(
        bands, trial.recipe, trial.regressor, intervals, domain, lowest, highest, is_weak, probes, pools.instruments
    )
    notes = list(trial.processed.notes)
    if is_weak:
        notes.append(WEAK)
    if left_out:
        notes.append(STRAYS.format(listed(left_out)))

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
        metrics=trial.metrics,
        gain=trial.gain,
        unlabeled=regressor.pool_size(len(pools.unlabeled)),
        samples=samples,
        suspect_references=suspects(labels, trial.cross_validated, intervals.sizes(trial.cross_validated, novelty)),
        importance={name: values.tolist() for name, values in importance.items()},
        details=trial.regressor.details(),
        strays=left_out,
        outliers=outliers,
        notes=list(dict.fromkeys(notes)),
    )


def _without_strays(pools: Pools, validation: Validation) -> tuple[Pools, list[str]]:
    """Also returns the labeled ones."""
    labeled = strays(pools.labeled) & ~validation.names(pools.labels)
    unlabeled = pools.unlabeled[~strays(pools.unlabeled)]
    kept = pools.only(~labeled) if labeled.any() else pools
    return replace(kept, unlabeled=unlabeled), list(pools.labels[labeled].ids)


def _without_outliers(pools: Pools, validation: Validation) -> tuple[Pools, list[str]]:
    outliers = robpca(cleaning(pools.labeled).apply(pools.labeled).values).outliers & ~validation.names(pools.labels)
    return pools.only(~outliers), list(pools.labels[outliers].ids)
