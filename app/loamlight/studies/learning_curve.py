"""The carbon study's learning curves: what co-training gains at each number of labeled and unlabeled samples."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from loamlight.arrays import rows_by
from loamlight.calibration.metrics import gain, rmse, score
from loamlight.calibration.model import floored
from loamlight.calibration.pools import FEWEST_LABELS, Labels, Pools
from loamlight.calibration.sampling import kennard_stone
from loamlight.calibration.training import screening
from loamlight.calibration.training.pipeline import Pipeline
from loamlight.errors import InputError, TooLargeError, listed
from loamlight.progress import Progress, silent, tracked
from loamlight.regressors import PLSR, CoLSSVMR, Context, Regressor
from loamlight.regressors.folds import sampled_rows
from loamlight.schemas.metrics import Metrics
from loamlight.schemas.studies import Curve, CurveRow, StudyDesign
from loamlight.spectra import RecipeLike

# Of its 164 candidates, the study kept 64 unlabeled in the second design and 80 labeled in the third.
FIXED_UNLABELED_SHARE = 64 / 164
FIXED_LABELED_SHARE = 80 / 164
MOST_POINTS = 100
PUBLISHED_SPLIT = (
    "As in the study, Kennard-Stone chose the samples to learn from, and no groups were kept apart. The errors compare"
    " the methods, and are lower than those on new sites."
)


def points(
    labels: Labels, design: StudyDesign, counts: Sequence[int] | None, fixed: int | None
) -> list[tuple[range, range]]:
    """Return the labeled and unlabeled positions, among the candidates, at each point of the curve."""
    labels.check()
    total = round(len(labels) * 2 / 3)
    if design == "unlabeled_count":
        fixed = fixed or max(round(FIXED_LABELED_SHARE * total), FEWEST_LABELS)
    elif design == "labeled_count":
        fixed = fixed or round(FIXED_UNLABELED_SHARE * total)
    else:
        fixed = 0
    most, fewest = total - fixed, 1 if design == "unlabeled_count" else FEWEST_LABELS
    if most < fewest or (design == "unlabeled_count" and fixed < FEWEST_LABELS):
        raise InputError(
            f"Two thirds of the {len(labels)} labeled samples are {total} candidates, too few for this design, which"
            f" trains on at least {FEWEST_LABELS}; add reference values, change `fixed`, or use `design=budget`."
        )
    counts = sorted(set(counts or [*range(10, most, 10), most]))
    if wrong := [count for count in counts if not fewest <= count <= most]:
        raise InputError(f"`counts` must lie between {fewest} and {most} in this design, unlike {listed(wrong)}.")
    if len(counts) > MOST_POINTS:
        raise TooLargeError(f"The curve would have {len(counts)} points; give at most {MOST_POINTS} `counts`.")
    if design == "unlabeled_count":
        plan = [(range(fixed), range(fixed, fixed + count)) for count in counts]
    else:
        plan = [(range(count), range(most if fixed else count, total)) for count in counts]
    if len(plan[-1][0]) > CoLSSVMR.most_labels:
        raise TooLargeError(f"Co-LSSVMR takes at most {CoLSSVMR.most_labels} labeled samples; give smaller counts.")
    return plan


def learning_curve(
    pools: Pools,
    design: StudyDesign = "labeled_share",
    *,
    counts: Sequence[int] | None = None,
    fixed: int | None = None,
    recipe: RecipeLike = "soil_carbon",
    parameters: Mapping[str, Any] | None = None,
    keep_strays: bool = False,
    progress: Progress = silent,
) -> Curve:
    """Compare PLSR, LSSVMR and Co-LSSVMR as a pool grows, on the third that Kennard-Stone leaves over.

    Args:
        pools: The samples. Labeled ones play the unlabeled pool by having their values hidden.
        design: What grows: `labeled_share`, `labeled_count` or `unlabeled_count`.
        counts: The sizes of the growing pool; by default 10, 20 and so on.
        fixed: The size of the pool that the design holds constant.
        recipe: A preset's name, or steps.
        parameters: Co-LSSVMR's.
        keep_strays: Also use scans that are plainly another material.
        progress: Called with the share that is done, from 0 to 1.

    Returns:
        A row for each count and method. Errors are in the unit of the reference values.

    Raises:
        InputError: There are too few labels for the design, or a count lies beyond them.
    """
    pools, _, foreign = (pools, [], []) if keep_strays else screening.without_foreign_scans(pools)
    pools, copies = _without_copies(pools)
    pipeline, y = Pipeline.of("co_lssvmr", parameters, recipe), pools.labels.values
    plan, steps = points(pools.labels, design, counts, fixed), pipeline.recipe_for(pools.labeled)
    processed = steps.apply(pools.labeled)
    candidates = kennard_stone(processed.values, round(len(y) * 2 / 3))
    held_out = np.setdiff1d(np.arange(len(y)), candidates)

    rows = []
    for labeled_positions, unlabeled_positions in tracked(plan, progress, len(plan)):
        labeled, unlabeled = candidates[list(labeled_positions)], candidates[list(unlabeled_positions)]
        X = (steps.fit(pools.labeled[labeled]).apply(pools.labeled) if steps.learns else processed).values
        offered = unlabeled[sampled_rows(len(unlabeled), CoLSSVMR.most_unlabeled)]
        co_trained = pipeline.regressor.fit(X[labeled], y[labeled], Context(unlabeled=X[offered]))
        models: dict[str, Regressor] = {
            "plsr": PLSR().fit(X[labeled], y[labeled]),
            "lssvmr": co_trained.supervised() or co_trained,
            "co_lssvmr": co_trained,
        }
        estimates = {method: floored(model.predict(X), y[labeled].min()) for method, model in models.items()}
        baseline = rmse(estimates["lssvmr"][held_out], y[held_out])
        for method, values in estimates.items():
            validation = score(values[held_out], y[held_out])
            rows.append(
                CurveRow(
                    labeled=len(labeled),
                    unlabeled=len(unlabeled),
                    method=method,
                    metrics=Metrics(calibration=score(values[labeled], y[labeled]), validation=validation),
                    gain=gain(validation.rmse, baseline),
                    unlabeled_used=co_trained.details()["unlabeled_used"] if method == "co_lssvmr" else None,
                )
            )
    ids, notes = np.array(pools.labels.ids, object), [PUBLISHED_SPLIT, *foreign, *copies, *processed.notes]
    if fixed and design == "labeled_share":
        notes.append("This design holds no pool constant, so `fixed` had no effect.")
    if any(len(pool) > CoLSSVMR.most_unlabeled for _, pool in plan):
        notes.append(f"Co-training drew {CoLSSVMR.most_unlabeled} samples at random from each larger unlabeled pool.")
    return Curve(
        design=design, rows=rows, candidates=list(ids[candidates]), validation=list(ids[held_out]), notes=notes
    )


def _without_copies(pools: Pools) -> tuple[Pools, list[str]]:
    """Keep one sample of each spectrum. Kennard-Stone takes a copy last, so it would validate its own original."""
    kept = np.zeros(len(pools.labels), bool)
    kept[[rows[0] for rows in rows_by(pools.labeled.fingerprints()).values()]] = True
    if kept.all():
        return pools, []
    return pools.only(kept), [f"Samples that copy another's spectrum were left out: {listed(pools.labels[~kept].ids)}."]
