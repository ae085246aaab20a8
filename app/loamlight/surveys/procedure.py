"""A survey from start to end: plan, calibrate, estimate each sample, and summarise."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from loamlight.arrays import rows_by
from loamlight.calibration import Calibration, KFold, Pools, calibrate
from loamlight.calibration.groups import plain
from loamlight.calibration.model import DEFAULT_LEVEL
from loamlight.calibration.training.group_search import has_enough
from loamlight.calibration.trust.criteria import Criteria
from loamlight.calibration.trust.verdicts import Verdicts
from loamlight.errors import InputError, listed
from loamlight.schemas.assessment import Assessment
from loamlight.schemas.surveys import Stock, SurveyResult
from loamlight.spectra import Spectra
from loamlight.spectra.scan import Scan, as_scans
from loamlight.surveys import units
from loamlight.surveys.estimators import Drawn
from loamlight.surveys.plan import Plan, plan_of
from loamlight.surveys.summary import summarise


def survey(
    spectra: Spectra,
    values: ArrayLike,
    *,
    metadata: Mapping[str, Sequence[object]] | None = None,
    by: str | None = None,
    differences: Sequence[Sequence[str]] | None = None,
    sampling_unit: str | Literal[False] | None = None,
    stock: Stock | None = None,
    unit: str | None = None,
    level: float = DEFAULT_LEVEL,
    drawn: Drawn | None = None,
    **options: Any,
) -> SurveyResult:
    """`values` is NaN for a sample that was not analysed, and rows with one id are replicates.

    `options`, such as `method`, go to `calibrate`.
    """
    y = np.asarray(values, float)
    columns = {
        plain(name): ["" if cell is None or cell != cell else str(cell).strip() for cell in own]
        for name, own in (metadata or {}).items()
    }
    pools = Pools.of(spectra, y, metadata=columns)
    samples = rows_by(spectra.ids)
    if torn := [name for name, rows in samples.items() if len({str(y[row]) for row in rows}) > 1]:
        raise InputError(f"The replicates of {listed(torn)} have different values; give each sample one.")
    first = [rows[0] for rows in samples.values()]
    plan = plan_of(
        list(samples),
        y[first],
        {name: [own[row] for row in first] for name, own in columns.items()},
        by=by,
        differences=differences,
        sampling_unit=sampling_unit,
        stock=stock,
        unit=unit,
        level=level,
    )
    calibration, assessment = calibrate_for(plan, pools, **options)
    criteria = Criteria.of("", unit)
    return summarise(plan, calibration, assessment, judged(plan, calibration, as_scans(spectra), criteria), drawn)


def judged(plan: Plan, calibration: Calibration, scans: Sequence[Scan], criteria: Criteria) -> Verdicts:
    """The plan's samples, judged as a run would be. Each group is a batch, since one campaign may have drifted."""
    found = calibration.measure(scans).with_analyses(plan.values)
    return calibration.judge(found, criteria=criteria, batches=plan.groups)


def calibrate_for(plan: Plan, pools: Pools, **options: Any) -> tuple[Calibration, Assessment]:
    """Cross-validated with the plan's sampling units whole. Without any, training looks for groups itself."""
    row_of = {name: row for row, name in enumerate(plan.ids)}
    analysed = [row_of[name] for name in pools.labels.ids]
    pools.labels.check()
    usable = {
        name: own for name, own in plan.levels.items() if has_enough(np.unique(own[analysed], return_inverse=True)[1])
    }
    name, numbers = units.coarsest(usable, plan.groups)
    if name:
        pools = replace(pools, labels=replace(pools.labels, groups=[str(number) for number in numbers[analysed]]))
    return calibrate(pools, validation=KFold(group_by=name), **options)
