"""Several properties of the same samples, validated on the same groups and folds."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from loamlight.calibration import LeaveOneOut, Pools
from loamlight.calibration.borrowing.priors import Borrowable
from loamlight.calibration.groups import numbered
from loamlight.calibration.model import Calibration
from loamlight.calibration.pools import FEWEST_LABELS
from loamlight.calibration.training import screening
from loamlight.calibration.training.fitting import SharedByPanel, calibrate
from loamlight.calibration.training.validation import TEN_FOLDS, KFold, Validation, inseparable
from loamlight.errors import InputError
from loamlight.progress import Progress, part, silent
from loamlight.regressors.folds import assign_folds
from loamlight.regressors.memo import Memo
from loamlight.schemas.assessment import Assessment
from loamlight.spectra import Spectra


def check(validation: Validation) -> None:
    if not isinstance(validation, KFold | LeaveOneOut):
        raise InputError("A panel is validated on shared folds; its `validation` must be `k_fold` or `leave_one_out`.")


def calibrate_panel(
    pools: Mapping[str, Pools],
    method: str = "auto",
    *,
    validation: Validation = TEN_FOLDS,
    borrow: Mapping[str, Sequence[Borrowable]] | None = None,
    former_groups: str | None = None,
    progress: Progress = silent,
    **options: Any,
) -> dict[str, tuple[Calibration, Assessment]]:
    """Calibrate several properties on shared folds.

    `pools`, `borrow` and the results are by property, each with the samples that have it. `options` are `calibrate`'s.
    """
    check(validation)
    validated = {name: samples for name, samples in pools.items() if len(samples.labels) >= FEWEST_LABELS}
    found = {
        name: screening.grouped(samples, validation, former_groups).grouping for name, samples in validated.items()
    }
    coarsest = min(filter(None, found.values()), key=lambda grouping: grouping.groups or 0, default=None)
    column = coarsest.by if coarsest else None
    # Shared folds would split the groups of such a property, as when it goes by batch and the others by site.
    apart = {
        name: grouping.by
        for name, grouping in found.items()
        if grouping and not _lies_within(pools[name], grouping.by, column)
    }
    together = [samples for name, samples in validated.items() if name not in apart]
    shared, results = SharedByPanel(_folds(together, column, validation), Memo()), {}
    for number, (name, samples) in enumerate(pools.items()):
        step = part(progress, number, len(pools))
        options["borrow"] = borrow.get(name, ()) if borrow else ()
        options["former_groups"], options["shared"] = (apart[name], None) if name in apart else (column, shared)
        results[name] = calibrate(samples, method, validation=validation, progress=step, **options)
        followed = found[name] if name in apart else coarsest
        if followed and (grouping := results[name][1].grouping) and grouping.by == followed.by:
            grouping.chosen = followed.chosen
    return results


def _lies_within(pools: Pools, finer: str, coarser: str | None) -> bool:
    inner, outer = (numbered(pools.labels.column(name)) for name in (finer, coarser))
    return finer == coarser or len(set(zip(inner, outer, strict=True))) == len(set(inner))


def _folds(pools: Sequence[Pools], column: str | None, validation: Validation) -> dict[str, int]:
    """Assign a fold to every sample that has any of the properties. Empty if a column gives the folds."""
    k_fold = validation if isinstance(validation, KFold) else TEN_FOLDS
    if not pools or k_fold.fold_by:
        return {}
    groups: dict[str, str] = {}
    spectra = []
    for samples in pools:
        labels = samples.labels
        spectra.append(samples.labeled[np.array([name not in groups for name in labels.ids])])
        groups |= zip(labels.ids, labels.groups or labels.column(column), strict=True)
    everyone = Spectra.stack(spectra)
    sets = inseparable(everyone, [groups[name] for name in everyone.ids])
    fold_of = assign_folds(len(everyone), validation.fold_count(), sets, k_fold.seed)
    return dict(zip(everyone.ids, fold_of.tolist(), strict=True))
