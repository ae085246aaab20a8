"""The salinity study's search over fractional-derivative orders, on reflectance and absorbance."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field
from sklearn.base import clone
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from loamlight.arrays import Floats
from loamlight.calibration.metrics import score
from loamlight.calibration.model import floored
from loamlight.calibration.pools import Pools
from loamlight.calibration.training import screening
from loamlight.calibration.training.validation import TEN_FOLDS, KFold, Split, Validation, split
from loamlight.errors import InputError
from loamlight.parallel import side_by_side
from loamlight.progress import Progress, silent
from loamlight.regressors import PLSR, Forest, Regressor, build
from loamlight.regressors.plsr import best_components
from loamlight.schemas.assessment import Grouping
from loamlight.schemas.metrics import Metrics
from loamlight.spectra import Recipe, RecipeLike, Spectra
from loamlight.spectra.cleaning import cleaning, remembering_splices
from loamlight.spectra.steps import Absorbance, FractionalDerivative, Step
from loamlight.spectra.steps.bands import evenly_spaced

SweepMethod = Literal["plsr", "rf"]
SweptQuantity = Literal["reflectance", "absorbance"]

ORDERS = tuple(step / 10 for step in range(21))
QUANTITIES: tuple[SweptQuantity, ...] = ("reflectance", "absorbance")
UNTUNED_FOREST = {"max_features": "sqrt"}
CAUTION = (
    "These cross-validation figures are selection scores: each row's component count was chosen by its own score, and"
    " the best of many rows is best partly by luck. A winner's accuracy needs samples that did not help to choose it."
)


class SweepRow(BaseModel):
    quantity: SweptQuantity
    order: float
    method: SweepMethod
    components: int | None
    scored_by: Literal["cross_validation", "out_of_bag"]
    metrics: Metrics
    recipe: list[Step]
    parameters: dict[str, Any]


class Sweep(BaseModel):
    rows: list[SweepRow]
    best_row: int = Field(description="the position in `rows` of the lowest cross-validated RMSE")
    grouping: Grouping | None
    notes: list[str]


def leading_steps(recipe: RecipeLike | None, spectra: Spectra) -> Recipe:
    """Return the steps that come before the swept ones: the recipe without absorbance and fractional derivatives."""
    if recipe is None:
        return cleaning(spectra)
    steps = tuple(step for step in Recipe.of(recipe).steps if not isinstance(step, Absorbance | FractionalDerivative))
    if Recipe(steps).learns:
        raise InputError("A sweep cannot refit `msc` in every fold; leave it out of the `recipe`, or compare methods.")
    Recipe(steps).then(Absorbance())  # refuses steps that absorbance cannot follow
    return Recipe(steps)


def regressors(methods: Sequence[SweepMethod], parameters: Mapping[SweepMethod, Mapping[str, Any]]) -> list[Regressor]:
    """Build the regressors of a sweep. A forest is untuned by default, since tuning one in every row takes hours."""
    if unused := sorted(set(parameters) - set(methods)):
        raise InputError(f"There are parameters for {unused[0]}, which is not among the methods; add it to them.")
    usual: dict[SweepMethod, Mapping[str, Any]] = {"plsr": {}, "rf": UNTUNED_FOREST}
    given = {method: parameters.get(method, {}) for method in methods}
    return [
        build(method, asked if "settings" in asked else {**usual[method], **asked}) for method, asked in given.items()
    ]


def order_sweep(
    pools: Pools,
    *,
    methods: Sequence[SweepMethod] = ("plsr", "rf"),
    recipe: RecipeLike | None = None,
    orders: Sequence[float] = ORDERS,
    drop: int = 0,
    parameters: Mapping[SweepMethod, Mapping[str, Any]] | None = None,
    validation: Validation = TEN_FOLDS,
    keep_strays: bool = False,
    progress: Progress = silent,
) -> Sweep:
    """Score each order of fractional derivative, of reflectance and of absorbance, on the same split and folds.

    Args:
        pools: The samples. Only the labeled ones are used.
        methods: `plsr`, `rf` or both.
        recipe: The steps that come first; by default those that leave out noisy bands.
        orders: The orders to try, from 0 to 2.
        drop: The number of start-up bands to drop after each derivative.
        parameters: Fixed parameters, by method.
        validation: How samples are held out and folded.
        keep_strays: Also use scans that are plainly another material.
        progress: Called with the share that is done, from 0 to 1.

    Returns:
        A row for each quantity, order and method. Errors are in the unit of the reference values.

    Raises:
        InputError: If there are too few labels, or absorbance cannot follow the recipe.
    """
    validation.check(pools.labels)
    screened = screening.for_study(pools, validation, keep_strays=keep_strays)
    pools = screened.pools
    first, candidates = leading_steps(recipe, pools.labeled), regressors(methods, parameters or {})
    parts = split(pools, validation, first.needed_bands(pools.labeled.wavelengths))
    held_out = [parts.validation.labeled] if parts.validation else []
    reflectance = remembering_splices(first, pools.labeled).apply(Spectra.stack([parts.calibration.labeled, *held_out]))
    bases = {"reflectance": reflectance, "absorbance": Absorbance().apply(reflectance)}
    # A forest's bags would split groups, and would ignore folds that a column gives.
    needs_folds = parts.groups is not None or (isinstance(validation, KFold) and bool(validation.fold_by))

    def rows_of(quantity: SweptQuantity, fraction: float) -> list[SweepRow]:
        """Score the orders with this fractional part. Orders add up, so 0.3 and 1.3 share its costly derivative."""
        shared, rows = FractionalDerivative(order=fraction).apply(bases[quantity]), []
        before = first.then(Absorbance()) if quantity == "absorbance" else first
        for order in (order for order in orders if _fraction(order) == fraction):
            values = FractionalDerivative(order=int(order), drop=drop).apply(shared).values
            steps = [*before.steps, FractionalDerivative(order=order, drop=drop)]
            rows += [_row(clone(each), values, parts, needs_folds, quantity, order, steps) for each in candidates]
        return rows

    cases = [partial(rows_of, *case) for case in product(QUANTITIES, dict.fromkeys(map(_fraction, orders)))]
    rows = [row for case_rows in side_by_side(cases, progress) for row in case_rows]
    rows.sort(key=lambda row: (QUANTITIES.index(row.quantity), list(orders).index(row.order)))
    notes = [CAUTION, *screened.notes, *evenly_spaced(bases["absorbance"][:1]).notes]
    errors = [row.metrics.cross_validation.rmse for row in rows if row.metrics.cross_validation]
    return Sweep(rows=rows, best_row=int(np.argmin(errors)), grouping=screened.grouping, notes=notes)


def _fraction(order: float) -> float:
    return round(order % 1, 12)


def _row(
    candidate: Regressor,
    values: Floats,
    parts: Split,
    needs_folds: bool,
    quantity: SweptQuantity,
    order: float,
    steps: list[Step],
) -> SweepRow:
    """Score one regressor on `values`, which hold the calibration samples and then any that are held out."""
    y = parts.calibration.labels.values
    X, X_validation = values[: len(y)], values[len(y) :]
    out_of_bag = isinstance(candidate, Forest) and not needs_folds
    if isinstance(candidate, PLSR):
        components, estimates = best_components(X, y, parts.fold_of, candidate.most_components, candidate.components)
        model: Regressor = PLSR(components).fit(X, y)
    elif out_of_bag:
        model = candidate.fit(X, y)
        estimates = model.out_of_bag_
    else:
        estimates = cross_val_predict(candidate, X, y, cv=PredefinedSplit(parts.fold_of), n_jobs=1)
        model = candidate.fit(X, y)

    # The cross-validated estimates stay unfloored, as in the study's tables.
    metrics = Metrics(calibration=score(floored(model.predict(X), y.min()), y), cross_validation=score(estimates, y))
    if parts.validation:
        metrics.validation = score(floored(model.predict(X_validation), y.min()), parts.validation.labels.values)
    return SweepRow(
        quantity=quantity,
        order=order,
        method="plsr" if isinstance(candidate, PLSR) else "rf",
        components=model.chosen().get("components"),
        scored_by="out_of_bag" if out_of_bag else "cross_validation",
        metrics=metrics,
        recipe=steps,
        parameters=model.chosen(),
    )
