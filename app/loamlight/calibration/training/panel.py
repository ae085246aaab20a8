"""Several properties of the same samples, validated on the same groups and folds."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from loamlight.calibration import LeaveOneOut, Pools
from loamlight.calibration.borrowing.lenders import Borrowable
from loamlight.calibration.groups import cells
from loamlight.calibration.model import Calibration
from loamlight.calibration.pools import FEWEST_LABELS
from loamlight.calibration.training import screening
from loamlight.calibration.training.fitting import Shared, calibrate
from loamlight.calibration.training.validation import TEN_FOLDS, KFold, Validation, inseparable
from loamlight.errors import InputError
from loamlight.progress import Progress, part, silent
from loamlight.regressors.folds import assign_folds
from loamlight.regressors.memo import Memo
from loamlight.schemas.assessment import Assessment
from loamlight.spectra import Spectra


def check(validation: Validation) -> None:
    if not isinstance(validation, KFold | LeaveOneOut):
        raise InputError(
            "A panel is validated on shared folds; use k_fold or leave_one_out, or train each property alone."
        )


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
    """`pools` and `borrow` are by property, each with the samples that have it. `options` are `calibrate`'s."""
    check(validation)
    validated = [own for own in pools.values() if len(own.labels) >= FEWEST_LABELS]
    found = [screening.grouped(own, validation, former_groups).grouping for own in validated]
    coarsest = min(filter(None, found), key=lambda grouping: grouping.groups or 0, default=None)
    column = coarsest.by if coarsest else None
    shared, results = Shared(_folds(validated, column, validation.fold_count()) if validated else {}, Memo()), {}
    for number, (name, own) in enumerate(pools.items()):
        step = part(progress, number, len(pools))
        options["borrow"] = borrow.get(name, ()) if borrow else ()
        results[name] = calibrate(
            own, method, validation=validation, former_groups=column, shared=shared, progress=step, **options
        )
        if coarsest and (grouping := results[name][1].grouping) and grouping.by == column:
            grouping.chosen = coarsest.chosen
    return results


def _folds(pools: Sequence[Pools], column: str | None, count: int | None) -> dict[str, int]:
    """Of every sample that has any of the properties."""
    groups: dict[str, str] = {}
    spectra = []
    for own in pools:
        labels = own.labels
        spectra.append(own.labeled[np.array([name not in groups for name in labels.ids])])
        groups |= zip(labels.ids, labels.groups or cells(column or "", labels.ids, labels.columns), strict=True)
    everyone = Spectra.stack(spectra)
    sets = inseparable(everyone, [groups[name] for name in everyone.ids])
    return dict(zip(everyone.ids, assign_folds(len(everyone), count, sets).tolist(), strict=True))
