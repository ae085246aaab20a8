"""The nitrogen study's comparison: methods against recipes, all on the same folds."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import product
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from loamlight.calibration.metrics import gain
from loamlight.calibration.pools import Labels, Pools
from loamlight.calibration.training import fitting, screening
from loamlight.calibration.training.trial import run_trial
from loamlight.calibration.training.validation import TEN_FOLDS, Validation, folds_within_groups, split
from loamlight.errors import InputError, listed
from loamlight.progress import Progress, part, silent
from loamlight.regressors import build
from loamlight.schemas.assessment import Grouping
from loamlight.schemas.metrics import Metrics, Scores
from loamlight.schemas.regions import RegionName
from loamlight.spectra import Recipe, RecipeLike, RecipeSpec, Spectra
from loamlight.spectra.region import region_of

Parameters = Mapping[str, Mapping[str, Any]]

CAUTION = (
    "Each row was tuned inside its folds, so its own error is honest. The best of several rows is best partly by luck:"
    " as the winner's score it is a selection score, not independent accuracy."
)


class ComparisonRow(BaseModel):
    method: str
    recipe: RecipeSpec | None = Field(description="as given; null is the method's own")
    metrics: Metrics
    parameters: dict[str, Any]
    rmse: float = Field(description="on the held-out samples if there are any, else cross-validated")
    t: float | None = Field(description="1 - SSE/SST on the same samples")
    rmse_improvement: float | None = Field(None, description="per cent below the baseline's, with the same recipe")
    t_improvement: float | None = Field(None, description="per cent above the baseline's, where that is positive")
    wavelengths: list[float] | None = Field(description="those that slr chose")


class Comparison(BaseModel):
    baseline: str
    region: RegionName
    rows: list[ComparisonRow]
    best_row: int = Field(description="the position in `rows` of the lowest cross-validated RMSE")
    held_out: list[str]
    grouping: Grouping | None
    notes: list[str]


def check(
    methods: Sequence[str],
    recipes: Sequence[RecipeLike | None],
    baseline: str | None,
    parameters: Parameters,
    validation: Validation,
    labels: Labels,
    probe: Spectra,
) -> None:
    if strays := sorted({baseline or methods[0], *parameters} - set(methods)):
        raise InputError(f"{listed(strays)} is not among the methods compared ({listed(methods)}); add it to them.")
    for method, recipe in product(methods, recipes):
        steps = None if recipe is None else Recipe.of(recipe)
        fitting.check(build(method, parameters.get(method)), steps, validation, labels, probe)


def compare(
    pools: Pools,
    methods: Sequence[str],
    recipes: Sequence[RecipeLike | None] = (None,),
    *,
    baseline: str | None = None,
    parameters: Parameters | None = None,
    validation: Validation = TEN_FOLDS,
    keep_strays: bool = False,
    progress: Progress = silent,
) -> Comparison:
    """The baseline is the first method unless named. `parameters` are by method."""
    methods, parameters, baseline = list(dict.fromkeys(methods)), parameters or {}, baseline or methods[0]
    check(methods, recipes, baseline, parameters, validation, pools.labels, pools.labeled[:1])
    screened = screening.for_study(pools, validation, keep_strays=keep_strays)
    pools, cases = screened.pools, []
    for recipe, method in product(recipes, methods):
        regressor = build(method, parameters.get(method))
        steps = regressor.default_recipe(pools.labeled) if recipe is None else Recipe.of(recipe)
        cases.append((method, regressor, recipe if recipe is None or isinstance(recipe, str) else steps.steps, steps))
    shared = reduce(np.intersect1d, (steps.needed_bands(pools.labeled.wavelengths) for *_, steps in cases))
    parts = split(pools, validation, shared if len(shared) else pools.labeled.wavelengths)

    within = folds_within_groups(parts.calibration, screened.finer)
    rows, errors, notes = [], [], dict.fromkeys([CAUTION, *screened.notes])
    for index, (method, regressor, named, steps) in enumerate(cases):
        trial = run_trial(regressor, steps, parts, part(progress, index, len(cases)), within)
        scores: Scores = trial.metrics.unseen()
        notes |= dict.fromkeys(trial.processed.notes)
        errors.append(np.sum((trial.cross_validated - parts.calibration.labels.values) ** 2))
        rows.append(
            ComparisonRow(
                method=method,
                recipe=named,
                metrics=trial.metrics,
                parameters=trial.regressor.chosen(),
                rmse=scores.rmse,
                t=scores.r2,
                wavelengths=trial.regressor.details().get("wavelengths"),
            )
        )
    for index, row in enumerate(rows):
        base = rows[index - index % len(methods) + methods.index(baseline)]
        row.rmse_improvement = gain(row.rmse, base.rmse)
        if row.t is not None and base.t is not None and base.t > 0:
            row.t_improvement = 100 * (row.t - base.t) / base.t
    held_out, best_row = list(parts.validation.labels.ids if parts.validation else ()), int(np.argmin(errors))
    return Comparison(
        baseline=baseline,
        region=region_of(pools.labeled.wavelengths).name,
        rows=rows,
        best_row=best_row,
        held_out=held_out,
        grouping=screened.grouping,
        notes=list(notes),
    )
