"""Which of an order's samples to analyse, and what that would gain."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from loamlight.arrays import Floats
from loamlight.calibration.refinement.analyses import expected_deviations
from loamlight.calibration.refinement.kriging import Neighbourhood
from loamlight.calibration.refinement.planning import AnalysisPlan, planned
from loamlight.errors import InputError, listed
from loamlight.lab.datasets import work_list
from loamlight.lab.orders import inputs, placing, results
from loamlight.lab.orders.judging import verdicts_of
from loamlight.lab.orders.measuring import measure
from loamlight.readers.tables.headers import Heading
from loamlight.schemas.exploration import Suggestions
from loamlight.schemas.flags import needs_analysis
from loamlight.schemas.orders import Forecast, Narrowing
from loamlight.store.database import Store, Transaction


@dataclass(frozen=True)
class Candidates:
    """All that planning needs of a measured order. It holds no spectra, so it is small enough to keep."""

    scanned: list[str]
    analysed: dict[str, set[str]]  # by property
    sound: list[str]  # the rows of the next two
    neighbourhood: Neighbourhood
    error_sizes: Floats
    half_widths: dict[str, float | None]  # the mean of each property's intervals

    def lacking(self, wanted: Collection[str]) -> set[str]:
        return {name for measured in wanted for name in self.scanned if name not in self.analysed[measured]}

    def plan(self, wanted: Collection[str], count: int) -> AnalysisPlan:
        is_lacking = np.isin(self.sound, list(self.lacking(wanted)))
        if not is_lacking.any():
            raise InputError("Every sample that has a sound scan has been analysed; upload more scans to choose from.")
        done, to_choose = np.flatnonzero(~is_lacking), np.flatnonzero(is_lacking)
        return planned(self.neighbourhood, done, to_choose, self.error_sizes, count)


# A forecast, suggestions and a work list are asked for one after another, so the latest order is measured only once.
_LATEST: dict[tuple[object, ...], Candidates] = {}


def suggestions(store: Store, db: Transaction, name: str, asked: Sequence[Heading], count: int) -> Suggestions:
    """Samples that lack one of the `asked` properties. They suit all the properties that the order estimates."""
    order, wanted = _candidates(store, db, name), {about.name for about in asked}
    chosen, lacking = [order.sound[row] for row in order.plan(wanted, count).rows], order.lacking(wanted)
    notes = []
    if faulty := sorted(lacking.difference(order.sound)):
        notes.append(f"The scans of {listed(faulty)} are faulty, so analysing them would improve no other result.")
    return Suggestions(
        sample_ids=chosen, labeled=len(order.scanned) - len(lacking), unlabeled=len(lacking), notes=notes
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
    order = _candidates(store, db, name)
    today, remaining = order.half_widths, order.plan(order.analysed, max(counts)).remaining
    options = [
        Narrowing(
            analyses=count,
            narrower_by=1 - remaining[count - 1],
            half_widths={measured: width and width * remaining[count - 1] for measured, width in today.items()},
        )
        for count in sorted({min(count, len(remaining)) for count in counts})
    ]
    return Forecast(half_widths=today, options=options)


def _candidates(store: Store, db: Transaction, name: str) -> Candidates:
    dataset, order = placing.find(db, name)
    versions = inputs.versions_of(store, db, dataset, order)
    state = name, dataset.created_at, order.changes, inputs.conditions(db, order, versions)
    if (found := _LATEST.get(state)) is None:
        found = _measured(name, inputs.read(db, dataset, order, versions))
        _LATEST.clear()
        _LATEST[state] = found
    return found


def _measured(name: str, given: inputs.OrderInputs) -> Candidates:
    if not given.scans:
        raise InputError(f"The order {name!r} has no scans to choose from; upload some first.")
    order = measure(given)
    if not len(rows := order.sound_rows):
        raise InputError("No sample has a sound scan, so no analysis would improve another result; scan them again.")
    deviations = np.array(
        [
            (expected_deviations(version.calibration.intervals, found.values, found.novelty) * found.spread)[rows]
            for version, found in zip(given.versions, order.measured, strict=True)
        ]
    )
    return Candidates(
        scanned=list(order.scans),
        analysed={measured: set(values) for measured, values in given.analyses.items()},
        sound=order.sound_ids,
        neighbourhood=order.neighbourhood,
        error_sizes=np.linalg.norm(deviations / np.linalg.norm(deviations, axis=1, keepdims=True), axis=0),
        half_widths={
            version.property: _mean((judged.upper - judged.lower) / 2)
            for version, judged in zip(given.versions, verdicts_of(order)[1], strict=True)
        },
    )


def _mean(widths: Floats) -> float | None:
    known = widths[np.isfinite(widths)]
    return float(known.mean()) if len(known) else None
