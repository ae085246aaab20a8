"""A comparison of methods and recipes on the same folds, with a paired interval for each difference."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import product
from typing import Any

import numpy as np

from loamlight.arrays import Floats, Indices
from loamlight.calibration.metrics import gain, score
from loamlight.calibration.pools import Labels, Pools
from loamlight.calibration.training import screening
from loamlight.calibration.training.pipeline import Pipeline
from loamlight.calibration.training.trial import run_trial
from loamlight.calibration.training.validation import (
    TEN_FOLDS,
    KFold,
    Split,
    Validation,
    folds_within_groups,
    inseparable,
    split,
)
from loamlight.errors import InputError, Message, TooLargeError, listed
from loamlight.progress import Progress, part, silent
from loamlight.regressors.folds import assign_folds
from loamlight.schemas.studies import Comparison, ComparisonRow, HeldOutEstimates, PairedDifference
from loamlight.spectra import Recipe, RecipeLike, Spectra
from loamlight.spectra.region import region_of
from loamlight.studies import jackknife

Parameters = Mapping[str, Mapping[str, Any]]

LEVEL = 0.95
FEWEST_GROUPS = 3  # for an interval
MOST_ESTIMATES = 2_000_000
# Cross-validated errors share their training samples, so their scatter hides how much the fits themselves vary.
# Doubling the variance is the correction of Nadeau and Bengio, "Inference for the generalization error", for K folds.
SHARED_TRAINING = 2**0.5
CAUTION = (
    "Each row was tuned inside its folds, so its own error is honest. The best of several rows is best partly by luck:"
    " as the winner's score it is a selection score, not independent accuracy."
)


def check(
    methods: Sequence[str],
    recipes: Sequence[RecipeLike | None],
    baseline: str | None,
    parameters: Parameters,
    validation: Validation,
    repeats: int,
    labels: Labels,
    probe: Spectra,
) -> None:
    if absent := sorted({baseline or methods[0], *parameters} - set(methods)):
        problem = f"{listed(absent)} is not among the methods compared ({listed(methods)}); add it to them."
        raise InputError(Message(problem, field="methods"))
    if repeats < 1 or (repeats > 1 and (not isinstance(validation, KFold) or validation.fold_by)):
        raise InputError("`repeats` counts from 1, and only `k_fold` without `fold_by` can deal its folds anew.")
    if (count := len(methods) * len(recipes) * repeats * len(labels)) > MOST_ESTIMATES:
        raise TooLargeError(
            f"The comparison would keep {count:,} estimates, over the limit of {MOST_ESTIMATES:,}; use fewer methods,"
            " recipes or `repeats`."
        )
    for method, recipe in product(methods, recipes):
        Pipeline.of(method, parameters.get(method), recipe).check(validation, labels, probe)


def compare(
    pools: Pools,
    methods: Sequence[str],
    recipes: Sequence[RecipeLike | None] = (None,),
    *,
    baseline: str | None = None,
    parameters: Parameters | None = None,
    validation: Validation = TEN_FOLDS,
    repeats: int = 1,
    keep_strays: bool = False,
    progress: Progress = silent,
) -> Comparison:
    """Validate each method with each recipe on the same folds, and tell which differences are beyond chance.

    Args:
        pools: The samples. Groups are found and kept whole as in training.
        methods: Names such as `plsr` and `auto`.
        recipes: Presets' names or steps. None stands for each method's own.
        baseline: The method that the others are set against; by default the first.
        parameters: Fixed parameters, by method. The others are tuned inside each fold.
        validation: How samples are held out and folded.
        repeats: How often to cross-validate, with the seeds that follow the validation's. Errors are pooled.
        keep_strays: Also use scans that are plainly another material.
        progress: Called with the share that is done, from 0 to 1.

    Returns:
        A row for each recipe and method, and every held-out estimate, in the unit of the reference values.

    Raises:
        InputError: There are too few labels, a name is unknown, or the scheme cannot be repeated.
    """
    methods, parameters, baseline = list(dict.fromkeys(methods)), parameters or {}, baseline or methods[0]
    check(methods, recipes, baseline, parameters, validation, repeats, pools.labels, pools.labeled[:1])
    screened = screening.for_study(pools, validation, keep_strays=keep_strays)
    pools, cases = screened.pools, []
    for recipe, method in product(recipes, methods):
        pipeline = Pipeline.of(method, parameters.get(method), recipe)
        cases.append((method, pipeline.regressor, _as_json(recipe), pipeline.recipe_for(pools.labeled)))
    shared = reduce(np.intersect1d, (steps.needed_bands(pools.labeled.wavelengths) for *_, steps in cases))
    parts = split(pools, validation, shared if len(shared) else pools.labeled.wavelengths)
    repeated, y = _repeated_splits(parts, validation, repeats), parts.calibration.labels.values

    within = folds_within_groups(parts.calibration, screened.finer)
    rows, estimates, notes = [], [], dict.fromkeys([CAUTION, *screened.notes])
    for index, (method, regressor, named, steps) in enumerate(cases):
        shares = [part(progress, index * repeats + repeat, len(cases) * repeats) for repeat in range(repeats)]
        trial = run_trial(regressor, steps, parts, shares[0], within)
        again = (run_trial(regressor, steps, *repeat) for repeat in zip(repeated[1:], shares[1:], strict=True))
        crossed = np.array([trial.cross_validated, *(repeat.cross_validated for repeat in again)])
        trial.metrics.cross_validation = score(crossed.ravel(), np.tile(y, repeats)).model_copy(update={"n": len(y)})
        estimates.append(crossed if trial.validated is None else np.hstack([crossed, [trial.validated]]))
        notes |= dict.fromkeys(trial.processed.notes)
        rows.append(
            ComparisonRow(
                method=method,
                recipe=named,
                metrics=trial.metrics,
                parameters=trial.regressor.chosen(),
                rmse=trial.metrics.unseen().rmse,
                t=trial.metrics.unseen().r2,
                wavelengths=trial.regressor.details().get("wavelengths"),
            )
        )

    table = _held_out_estimates(repeated, estimates)
    squares = np.square(np.array(estimates) - table.references).mean(axis=1)  # (rows, samples)
    best = int(squares[:, : len(y)].sum(axis=1).argmin())
    scored = slice(len(y), None) if parts.validation else slice(None)
    squares, groups = squares[:, scored], np.array(table.groups)[scored]
    widening = 1 if parts.validation else SHARED_TRAINING
    for index, row in enumerate(rows):
        base = index - index % len(methods) + methods.index(baseline)
        row.versus_baseline = paired(squares, index, base, groups, widening)
        row.versus_best = paired(squares, index, best, groups, widening)
        row.rmse_improvement = gain(row.rmse, rows[base].rmse)
        if row.t is not None and (base_t := rows[base].t) is not None and base_t > 0:
            row.t_improvement = 100 * (row.t - base_t) / base_t
    return Comparison(
        baseline=baseline,
        region=region_of(pools.labeled.wavelengths).name,
        rows=rows,
        best_row=best,
        held_out=table.sample_ids[len(y) :],
        grouping=screened.grouping,
        estimates=table,
        notes=list(notes),
    )


def paired(squares: Floats, row: int, other: int, groups: Indices, widening: float = 1) -> PairedDifference | None:
    """Set one row's RMSE against another's. `squares` are the squared errors, (rows, samples)."""
    if row == other:
        return None
    difference = float(np.sqrt(squares[row].mean()) - np.sqrt(squares[other].mean()))
    found = PairedDifference(row=other, difference=difference, lower=None, upper=None, verdict="indistinguishable")
    if len(np.unique(groups)) >= FEWEST_GROUPS:
        first, second = (jackknife.rmse_without_each_group(squares[at], groups) for at in (row, other))
        margin = widening * jackknife.half_width(first - second, LEVEL)
        found.lower, found.upper = difference - margin, difference + margin
        if abs(difference) > margin:
            found.verdict = "better" if difference < 0 else "worse"
    return found


def _as_json(recipe: RecipeLike | None) -> str | list[dict[str, Any]] | None:
    if recipe is None or isinstance(recipe, str):
        return recipe
    return [step.model_dump(mode="json") for step in Recipe.of(recipe).steps]


def _repeated_splits(parts: Split, validation: Validation, repeats: int) -> list[Split]:
    """Return the split of each repeat, with its folds dealt anew."""
    if not isinstance(validation, KFold):
        return [parts]
    samples, seeds = len(parts.fold_of), range(validation.seed + 1, validation.seed + repeats)
    folds = (assign_folds(samples, validation.folds, parts.groups, seed) for seed in seeds)
    return [parts, *(replace(parts, fold_of=fold_of) for fold_of in folds)]


def _held_out_estimates(repeated: Sequence[Split], estimates: Sequence[Floats]) -> HeldOutEstimates:
    """Tabulate every estimate. The calibration samples come first, and then any that were held out altogether."""
    sets = [pools for pools in (repeated[0].calibration, repeated[0].validation) if pools]
    ids = [name for pools in sets for name in pools.labels.ids]
    named = [group for pools in sets for group in pools.labels.groups or ()]
    return HeldOutEstimates(
        sample_ids=ids,
        references=np.concatenate([pools.labels.values for pools in sets]).tolist(),
        groups=(inseparable(Spectra.stack([pools.labeled for pools in sets]), named) + 1).tolist(),
        folds=[(parts.fold_of + 1).tolist() + [None] * (len(ids) - len(parts.fold_of)) for parts in repeated],
        values=[values.tolist() for values in estimates],
    )
