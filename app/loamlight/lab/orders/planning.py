"""Which of an order's samples to analyse, and what that would gain."""

from collections.abc import Collection, Sequence

import numpy as np

from loamlight.arrays import Floats
from loamlight.calibration.refinement.analyses import expected_deviations
from loamlight.calibration.refinement.planning import AnalysisPlan, planned
from loamlight.errors import InputError, listed
from loamlight.lab.datasets import work_list
from loamlight.lab.orders import inputs, placing, results
from loamlight.lab.orders.judging import verdicts_of
from loamlight.lab.orders.measuring import MeasuredOrder, measure
from loamlight.lab.predictions import serving
from loamlight.readers.tables.headers import Heading
from loamlight.schemas.exploration import Suggestions
from loamlight.schemas.flags import needs_analysis
from loamlight.schemas.orders import Forecast, Narrowing
from loamlight.store.database import Store, Transaction


def suggestions(store: Store, db: Transaction, name: str, asked: Sequence[Heading], count: int) -> Suggestions:
    """Samples that lack one of the `asked` properties. For an order, they suit all the properties that it estimates."""
    wanted, placed = {about.name for about in asked}, placing.lookup(db, name)
    if not (placed and wanted <= {serving.served(store, *version).property for version in placed.versions}):
        return work_list.suggested(db, name, asked, count)
    order = _measured(store, db, name)
    ids, lacking = list(order.scans), _lacking(order, wanted)
    rows = order.sound_rows[_plan(order, wanted, count).rows]
    notes = []
    if faulty := sorted(lacking - {ids[row] for row in order.sound_rows}):
        notes.append(f"The scans of {listed(faulty)} are faulty, so analysing them would improve no other result.")
    return Suggestions(
        sample_ids=[ids[row] for row in rows], labeled=len(ids) - len(lacking), unlabeled=len(lacking), notes=notes
    )


def unsure_sheet(store: Store, name: str) -> list[dict[str, object]]:
    """A work list of the samples whose estimates only an analysis settles, for the properties that are concerned."""
    with results.up_to_date(store, name) as (db, _, order):
        found = results.every(db, order, results.ResultSearch(status="review"))
        if not (unsure := [one for one in found if one.source == "estimate" and needs_analysis(one.flags)]):
            raise InputError(f"No estimate of the order {name!r} needs an analysis.")
        asked = [work_list.asked_for(db, name, measured) for measured in dict.fromkeys(one.property for one in unsure)]
        return work_list.sheet(db, name, asked, [one.sample_id for one in unsure])


def forecast(store: Store, db: Transaction, name: str, counts: Sequence[int]) -> Forecast:
    """For further samples that are each analysed for all the properties."""
    order = _measured(store, db, name)
    remaining = _plan(order, order.inputs.analyses, max(counts)).remaining
    today = {
        version.property: _mean((judged.upper - judged.lower) / 2)
        for version, judged in zip(order.inputs.versions, verdicts_of(order)[1], strict=True)
    }
    options = [
        Narrowing(
            analyses=count,
            narrower_by=1 - remaining[count - 1],
            half_widths={measured: width and width * remaining[count - 1] for measured, width in today.items()},
        )
        for count in sorted({min(count, len(remaining)) for count in counts})
    ]
    return Forecast(half_widths=today, options=options)


def _measured(store: Store, db: Transaction, name: str) -> MeasuredOrder:
    dataset, order = placing.find(db, name)
    given = inputs.read(db, dataset, order, inputs.versions_of(store, db, dataset, order))
    if not given.scans:
        raise InputError(f"The order {name!r} has no scans to choose from; upload some first.")
    return measure(given)


def _lacking(order: MeasuredOrder, wanted: Collection[str]) -> set[str]:
    return {name for measured in wanted for name in order.scans.keys() - order.inputs.analyses[measured].keys()}


def _plan(order: MeasuredOrder, wanted: Collection[str], count: int) -> AnalysisPlan:
    rows, lacking = order.sound_rows, _lacking(order, wanted)
    is_lacking = np.array([name in lacking for name in order.scans])[rows]
    if not len(rows):
        raise InputError("No sample has a sound scan, so no analysis would improve another result; scan them again.")
    if not is_lacking.any():
        raise InputError("Every sample that has a sound scan has been analysed; upload more scans to choose from.")
    deviations = np.array(
        [
            (expected_deviations(version.calibration.intervals, found.values, found.novelty) * found.spread)[rows]
            for version, found in zip(order.inputs.versions, order.measured, strict=True)
        ]
    )
    sizes = np.linalg.norm(deviations / np.linalg.norm(deviations, axis=1, keepdims=True), axis=0)
    return planned(order.neighbourhood, np.flatnonzero(~is_lacking), np.flatnonzero(is_lacking), sizes, count)


def _mean(widths: Floats) -> float | None:
    known = widths[np.isfinite(widths)]
    return float(known.mean()) if len(known) else None
