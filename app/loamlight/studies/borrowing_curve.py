"""How many analyses a project needs: `auto`'s error with and without archives, as suggested samples are analysed."""

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np

from loamlight.arrays import Floats
from loamlight.calibration.borrowing.archive import check_method
from loamlight.calibration.borrowing.priors import Borrowable, priors_for
from loamlight.calibration.metrics import gain, rmse, score
from loamlight.calibration.model import floored
from loamlight.calibration.pools import Labels, Pools
from loamlight.calibration.suggestions import suggest
from loamlight.calibration.training import screening
from loamlight.calibration.training.validation import TEN_FOLDS, inseparable
from loamlight.errors import InputError, TooLargeError, listed
from loamlight.parallel import side_by_side
from loamlight.progress import Progress, silent
from loamlight.regressors import Context
from loamlight.regressors.borrowing import Borrowing
from loamlight.regressors.borrowing.regressor import FEWEST_FOR_AUTO
from loamlight.regressors.folds import assign_folds, sampled_rows, splits
from loamlight.schemas.metrics import Metrics
from loamlight.spectra import Recipe, RecipeLike
from loamlight.spectra.cleaning import cleaning
from loamlight.studies.learning_curve import MOST_POINTS, Curve, CurveRow

FOLDS = 3
USUAL_COUNTS = (0, 5, 10, 20, 40, 80, 160)
HOW = (
    "Each third of the analysed samples was estimated in turn{whole}. The models learned from the first suggestions"
    " among the other two thirds."
)
LENT_NOTHING = "Nothing was borrowed from {}: too few of its soils were left, or they do not predict their own values."
TOO_MANY = "With groups kept whole, at most {} samples could be learned from, so these counts were left out: {}."


def check(labels: Labels, counts: Sequence[int] | None) -> None:
    labels.check()
    most = len(labels) * (FOLDS - 1) // FOLDS
    if wrong := [count for count in counts or () if not 0 <= count <= most]:
        raise InputError(f"Counts must lie between 0 and {most}, two thirds of the labels, unlike {listed(wrong)}.")
    if len(counts or ()) > MOST_POINTS:
        raise TooLargeError(f"The curve would have too many points; give at most {MOST_POINTS} `counts`.")


def borrowing_curve(
    pools: Pools,
    borrow: Sequence[Borrowable],
    *,
    counts: Sequence[int] | None = None,
    recipe: RecipeLike | None = None,
    keep_strays: bool = False,
    progress: Progress = silent,
) -> Curve:
    """Each count has a row `auto_borrowing`, and from five labels on a row `auto` for the same labels alone."""
    check(pools.labels, counts)
    given = None if recipe is None else Recipe.of(recipe)
    check_method("auto", given)
    grouped = screening.for_study(pools, TEN_FOLDS, keep_strays=keep_strays)
    pools, y, notes = grouped.pools, grouped.pools.labels.values, grouped.notes
    TEN_FOLDS.check(pools.labels)
    processed = (given or cleaning(pools.labeled)).apply(pools.labeled)
    priors = priors_for(borrow, pools, processed.wavelengths)
    models, X = [prior.model for prior in priors], processed.values
    notes += [LENT_NOTHING.format(prior.archive.name) for prior in priors if not prior.model.is_useful]

    groups = inseparable(pools.labeled, pools.labels.groups)
    folds = [(np.flatnonzero(train), test) for train, test in splits(assign_folds(len(y), FOLDS, groups))]
    most = min(len(train) for train, _ in folds)
    fewest = 0 if any(model.is_useful for model in models) else FEWEST_FOR_AUTO
    wanted = sorted(set(counts or [*(count for count in USUAL_COUNTS if count < most), min(most, USUAL_COUNTS[-1])]))
    if beyond := [count for count in wanted if count > most]:
        notes.append(TOO_MANY.format(most, listed(beyond)))
    if not (wanted := [count for count in wanted if fewest <= count <= most]):
        raise InputError(f"With groups kept whole, counts must lie between {fewest} and {most}; give other `counts`.")
    orders = [train[suggest(pools.labeled[train], max(wanted))] for train, _ in folds]

    borrowing, alone = np.full((2, len(wanted), len(y)), np.nan)

    def try_fold(point: int, fold: int) -> None:
        (train, test), labeled = folds[fold], orders[fold][: wanted[point]]
        hidden = np.setdiff1d(train, labeled)
        unlabeled = X[hidden[sampled_rows(len(hidden), Borrowing.most_unlabeled)]]
        context = Context(processed.wavelengths, unlabeled, groups=groups[labeled], priors=models)
        model = Borrowing().fit(X[labeled], y[labeled], context)
        borrowing[point, test] = floored(model.predict(X[test]), y.min())
        if model.auto_:
            alone[point, test] = floored(model.auto_.predict(X[test]), y.min())

    tasks = [partial(try_fold, *case) for case in product(range(len(wanted)), range(len(folds)))]
    side_by_side(tasks, progress, Borrowing().fits_at_once(*X.shape))
    rows = [row for at, count in enumerate(wanted) for row in _rows(count, most, borrowing[at], alone[at], y)]
    how = HOW.format(whole=f", with each {grouped.grouping.by} kept whole" if grouped.grouping else "")
    ids = list(pools.labels.ids)
    return Curve(design="labeled_share", rows=rows, candidates=ids, validation=ids, notes=[how, *notes])


def _rows(count: int, candidates: int, borrowing: Floats, alone: Floats, y: Floats) -> list[CurveRow]:
    def row(method: str, estimates: Floats, gained: float | None) -> CurveRow:
        metrics = Metrics(validation=score(estimates, y))
        return CurveRow(labeled=count, unlabeled=candidates - count, method=method, metrics=metrics, gain=gained)

    if np.isnan(alone).any():
        return [row("auto_borrowing", borrowing, None)]
    return [row("auto", alone, None), row("auto_borrowing", borrowing, gain(rmse(borrowing, y), rmse(alone, y)))]
