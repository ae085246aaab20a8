"""How many analyses a project needs: `auto`'s error as the labels grow, alone and with archives, and beyond them."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from sklearn.base import clone

from loamlight.arrays import Floats, Indices, Mask
from loamlight.calibration.borrowing.priors import Borrowable, priors_for
from loamlight.calibration.metrics import gain, rmse, score
from loamlight.calibration.model import floored
from loamlight.calibration.pools import Labels, Pools
from loamlight.calibration.suggestions import suggest
from loamlight.calibration.training import screening
from loamlight.calibration.training.pipeline import Pipeline
from loamlight.calibration.training.validation import TEN_FOLDS, KFold, inseparable, split
from loamlight.errors import InputError, TooLargeError, listed
from loamlight.parallel import side_by_side
from loamlight.progress import Progress, silent
from loamlight.regressors import Context
from loamlight.regressors.borrowing.regressor import FEWEST_FOR_AUTO
from loamlight.regressors.folds import assign_folds, sampled_rows, splits
from loamlight.schemas.metrics import Metrics
from loamlight.schemas.studies import Curve, CurveRow
from loamlight.spectra import RecipeLike
from loamlight.studies.learning_curve import MOST_POINTS
from loamlight.studies.projection import project

FOLDS = 3
USUAL_COUNTS = (0, *(5 * 2**power for power in range(16)))
HOW = (
    "Each third of the analysed samples was estimated in turn{}, from the first suggestions among the other two thirds."
)
LAST_POINT = " With all {} labels, the error is that of ten-fold cross-validation."
NOTHING_BORROWED = (
    "Nothing was borrowed from {}: too few of its soils were left, or they do not predict their own values."
)
LEFT_OUT = "Between {} and {} samples could be learned from in every turn, so these counts were left out: {}."


def check(pipeline: Pipeline, labels: Labels, counts: Sequence[int] | None) -> None:
    """Refuse a curve that cannot be drawn."""
    labels.check()
    if pipeline.recipe and pipeline.recipe.learns:
        raise InputError("A budget curve cannot refit `msc` in every turn; leave it out of the `recipe`.")
    most = len(labels) * (FOLDS - 1) // FOLDS
    if wrong := [count for count in counts or () if not 0 <= count <= most]:
        raise InputError(
            f"`counts` must lie between 0 and {most}, two thirds of the labels, unlike {listed(wrong)}. Without them,"
            " the curve runs to all the labels."
        )
    if len(counts or ()) > MOST_POINTS:
        raise TooLargeError(f"The curve would have too many points; give at most {MOST_POINTS} `counts`.")


def budget_curve(
    pools: Pools,
    borrow: Sequence[Borrowable] = (),
    *,
    counts: Sequence[int] | None = None,
    recipe: RecipeLike | None = None,
    group_by: str | None = None,
    keep_strays: bool = False,
    progress: Progress = silent,
) -> Curve:
    """Measure `auto`'s error at growing numbers of labels, and project it to two and four times as many.

    Args:
        pools: The samples. Only the labeled ones are used, and groups are kept whole as in training.
        borrow: Archives. With any, each count also has a row `auto_borrowing`.
        counts: Only these numbers of labels, up to two thirds of them, and no projection. By default the counts
            double from 5, and end with all the labels.
        recipe: The steps before `auto`; by default its own.
        group_by: A metadata column whose groups to keep whole; by default they are found by measurement.
        keep_strays: Also use scans that are plainly another material.
        progress: Called with the share that is done, from 0 to 1.

    Returns:
        A row for each count and method, and the projections of `auto` alone, in the unit of the reference values.

    Raises:
        InputError: There are fewer than ten labels, or no count is possible.
    """
    pipeline = Pipeline.of("auto", None, recipe, borrows=bool(borrow))
    check(pipeline, pools.labels, counts)
    grouped = screening.for_study(pools, KFold(group_by=group_by), keep_strays=keep_strays)
    pools, y, notes = grouped.pools, grouped.pools.labels.values, grouped.notes
    processed = pipeline.recipe_for(pools.labeled).apply(pools.labeled)
    ten_folds = split(pools, TEN_FOLDS, pools.labeled.wavelengths).fold_of
    priors = priors_for(borrow, pools, processed.wavelengths)
    models, X = [prior.model for prior in priors], processed.values
    notes += [NOTHING_BORROWED.format(prior.archive.name) for prior in priors if not prior.model.is_useful]

    groups = inseparable(pools.labeled, pools.labels.groups)
    thirds = [(np.flatnonzero(train), test) for train, test in splits(assign_folds(len(y), FOLDS, groups))]
    most = min(len(train) for train, _ in thirds)
    fewest = 0 if any(model.is_useful for model in models) else FEWEST_FOR_AUTO
    wanted = sorted(set(counts or [*(count for count in USUAL_COUNTS if fewest <= count < most), most]))
    if impossible := [count for count in wanted if not fewest <= count <= most]:
        notes.append(LEFT_OUT.format(fewest, most, listed(impossible)))
    if not (wanted := [count for count in wanted if fewest <= count <= most]) and counts:
        raise InputError(f"With groups kept whole, `counts` must lie between {fewest} and {most}; give others.")

    orders = [train[suggest(pools.labeled[train], max(wanted, default=0))] for train, _ in thirds]
    turns = [(count, order[:count], test) for count in wanted for order, (_, test) in zip(orders, thirds, strict=True)]
    if not counts:
        turns += [(len(y), np.flatnonzero(train), test) for train, test in splits(ten_folds)]
    alone, borrowing = ({count: np.full(len(y), np.nan) for count, _, _ in turns} for _ in range(2))

    def take_turn(count: int, labeled: Indices, test: Mask) -> None:
        hidden = np.setdiff1d(np.flatnonzero(~test), labeled)
        unlabeled = X[hidden[sampled_rows(len(hidden), pipeline.regressor.most_unlabeled)]]
        context = Context(processed.wavelengths, unlabeled, groups=groups[labeled], priors=models)
        model = clone(pipeline.regressor).fit(X[labeled], y[labeled], context)
        if borrow:
            borrowing[count][test] = floored(model.predict(X[test]), y.min())
        if auto := model.supervised() if borrow else model:
            alone[count][test] = floored(auto.predict(X[test]), y.min())

    side_by_side([partial(take_turn, *turn) for turn in turns], progress, pipeline.regressor.fits_at_once(*X.shape))
    rows = [row for count in alone for row in _rows(count, max(most - count, 0), alone[count], borrowing[count], y)]
    projections = []
    earlier = [row.labeled for row in rows if row.method == "auto"]
    if earlier[1:] and earlier[-1] == len(y):
        # The slope is read over the last factor of four or so: nearer points differ by little more than their noise.
        start = min(earlier[:-1], key=lambda count: abs(np.log(4 * count / len(y))))
        projections = project(alone[len(y)] - y, groups, alone[start] - y, start)
    how = HOW.format(f", with each {grouped.grouping.by} kept whole" if grouped.grouping else "")
    how += "" if counts else LAST_POINT.format(len(y))
    ids, notes = list(pools.labels.ids), [how, *notes, *processed.notes]
    return Curve(design="budget", rows=rows, projections=projections, candidates=ids, validation=ids, notes=notes)


def _rows(count: int, unlabeled: int, alone: Floats, borrowing: Floats, y: Floats) -> list[CurveRow]:
    """Return the rows of one count: one for each method that estimated every sample."""
    rows = [
        CurveRow(
            labeled=count, unlabeled=unlabeled, method=method, metrics=Metrics(validation=score(values, y)), gain=None
        )
        for method, values in {"auto": alone, "auto_borrowing": borrowing}.items()
        if np.isfinite(values).all()
    ]
    if len(rows) == 2:
        rows[1].gain = gain(rmse(borrowing, y), rmse(alone, y))
    return rows
