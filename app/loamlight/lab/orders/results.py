"""An order's stored results. They are brought up to date whenever they are asked for, and the former ones are kept."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import isclose
from typing import Any

from sqlalchemy import select, update

from loamlight.calibration.groups import plain
from loamlight.errors import ConflictError
from loamlight.lab.orders import inputs, placing
from loamlight.lab.orders.judging import Content, JudgedOrder, judge
from loamlight.schemas.base import Page
from loamlight.schemas.flags import Status, needs_analysis, needs_rescan
from loamlight.schemas.orders import NextStep, OrderResult
from loamlight.schemas.reports import ReportedResult
from loamlight.store.columns import now
from loamlight.store.database import Store, Transaction
from loamlight.store.queries import Query, Window, batches, paged
from loamlight.store.tables import Dataset, Order, Report, Sample, StoredResult

ATTEMPTS = 5
BUSY = "The order kept changing while its results were worked out; ask again when its uploads have ended."


@dataclass(frozen=True)
class ResultSearch:
    sample_id: str | None = None
    property: str | None = None
    status: Status | None = None
    history: bool = False


@contextmanager
def up_to_date(store: Store, name: str) -> Iterator[tuple[Transaction, Dataset, Order]]:
    """A view of the database in which the order's results follow from its scans and analyses."""
    for _ in range(ATTEMPTS):
        conditions = refresh(store, name)
        with store.read() as db:
            dataset, order = placing.find(db, name)
            if _is_judged(order, conditions):
                yield db, dataset, order
                return
    raise ConflictError(BUSY)


def refresh(store: Store, name: str) -> str:
    """Judge the order again if its stored results are out of date. Returns its `inputs.conditions`."""
    with store.read() as db:
        dataset, order = placing.find(db, name)
        versions = inputs.versions_of(store, db, dataset, order)
        conditions = inputs.conditions(db, order, versions)
        if _is_judged(order, conditions):
            return conditions
        given = inputs.read(db, dataset, order, versions)
    judged = judge(given)  # outside the write lock
    with store.write("system") as db:
        db.lock(f"dataset {name}")
        latest_dataset, latest = placing.find(db, name)
        if (latest_dataset.created_at, latest.changes) == (dataset.created_at, order.changes):
            _replace(db, latest, judged)
            _describe(db, latest, given, judged)
            latest.judged_at_change, latest.conditions = latest.changes, conditions
    return conditions


def _is_judged(order: Order, conditions: str) -> bool:
    return (order.judged_at_change, order.conditions) == (order.changes, conditions)


def page(db: Transaction, order: Order, wanted: ResultSearch, window: Window) -> Page[OrderResult]:
    return paged(db, _search(order, wanted), window, lambda rows: map(_view, rows))


def every(db: Transaction, order: Order, wanted: ResultSearch) -> list[OrderResult]:
    return [_view(row) for row in db.execute(_search(order, wanted))]


def as_reported(result: Content) -> dict[str, Any]:
    """The fields of a `ReportedResult`."""
    reported = {field: result[field] for field in ReportedResult.model_fields}
    numbers = (field for field in ("value", "lower", "upper") if result[field] is not None)
    return reported | {field: round(result[field], result["decimals"]) + 0.0 for field in numbers}  # never -0.0


def latest_report(db: Transaction, order: Order) -> Report | None:
    return db.scalar(select(Report).filter_by(order_id=order.id).order_by(Report.revision.desc()).limit(1))


def withheld(db: Transaction, order: Order) -> list[str]:
    """The samples that have analyses and no scan, unless a standing report to this client holds them.

    A wet lab's sheet may hold mistyped ids or other clients' samples, so no report or file takes these unasked.
    """
    unscanned, vouched_for = order.overview["unscanned"], set()
    report = latest_report(db, order) if unscanned and order.reported_digest else None
    if report and plain(report.client) == order.client:
        vouched_for = {sample["sample_id"] for sample in report.content["samples"]}
    return [name for name in unscanned if name not in vouched_for]


def digest_of(order: Order, results: Iterable[Content], columns: Sequence[str]) -> str:
    """Of what a report with these metadata columns would say. Each result comes with its `metadata`."""
    printed = {field: value for field, value in order.details.items() if field != "planned_analyses"}
    said = {
        ascii([result["sample_id"], result["property"]]): [
            result["unit"],
            as_reported(result),
            [result["metadata"].get(column) for column in columns],
        ]
        for result in results
    }
    return hashlib.sha256(json.dumps([printed, said], sort_keys=True).encode()).hexdigest()


def _search(order: Order, wanted: ResultSearch) -> Query:
    filters = {name: value for name, value in vars(wanted).items() if value is not None and name != "history"}
    query = select(StoredResult.content, StoredResult.created_at, StoredResult.replaced_at, Sample.attributes)
    query = query.select_from(StoredResult).filter_by(order_id=order.id, **filters)
    query = query if wanted.history else query.filter_by(replaced_at=None)
    query = query.outerjoin(Sample, (Sample.dataset_id == order.id) & (Sample.name == StoredResult.sample_id))
    return query.order_by(StoredResult.sort_key, StoredResult.sample_id, StoredResult.position, StoredResult.id.desc())


def _view(row: Any) -> OrderResult:
    return OrderResult(
        **row.content, created_at=row.created_at, replaced_at=row.replaced_at, metadata=row.attributes or {}
    )


def _replace(db: Transaction, order: Order, judged: JudgedOrder) -> None:
    """Only the results that differ."""
    query = select(StoredResult.id, StoredResult.position, StoredResult.content)
    rows = db.execute(query.filter_by(order_id=order.id, replaced_at=None))
    outdated, fresh, moment = {(row.position, row.content["sample_id"]): row for row in rows}, [], now()
    for position, results in enumerate(judged.results):
        for result in results:
            key = position, result["sample_id"]
            if key in outdated and _is_same(outdated[key].content, result):
                del outdated[key]
            else:
                columns = {field: result[field] for field in ("sample_id", "property", "status")}
                sort_key = re.sub(r"\d+", lambda digits: digits[0].zfill(12), result["sample_id"].casefold())
                place = {"order_id": order.id, "sort_key": sort_key, "position": position}
                fresh.append(columns | place | {"content": result, "created_at": moment})
    for ids in batches(row.id for row in outdated.values()):
        db.execute(update(StoredResult).where(StoredResult.id.in_(ids)).values(replaced_at=moment))
    for block in batches(fresh):
        db.insert(StoredResult, block)


def _is_same(first: Any, second: Any) -> bool:
    """Up to rounding, which depends on how many samples are computed at once."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(_is_same(value, second[key]) for key, value in first.items())
    if isinstance(first, float) and isinstance(second, float):
        return isclose(first, second, rel_tol=1e-7)
    return bool(first == second)


def _describe(db: Transaction, order: Order, given: inputs.OrderInputs, judged: JudgedOrder) -> None:
    results = [result for of_property in judged.results for result in of_property]
    faulty = {result["sample_id"] for result in results if needs_rescan(result["flags"])}
    incomplete = {name for values in given.analyses.values() for name in given.metadata.keys() - values.keys()}
    to_rescan = [name for name in given.metadata if name in faulty or (name not in given.scans and name in incomplete)]
    order.overview = {
        "samples": len(given.metadata),
        "for_review": len({result["sample_id"] for result in results if result["status"] != "ok"}),
        "to_rescan": to_rescan,
        "unscanned": list(dict.fromkeys(result["sample_id"] for result in results if not result["scans"])),
        "metadata_columns": sorted({column for cells in given.metadata.values() for column in cells}),
        "properties": [findings.model_dump(mode="json") for findings in judged.findings],
        "notes": [*judged.notes, *_scanned_before_receipt(order, given)],
    }
    order.next_step = _next_step(order, judged, results, to_rescan) if results else "upload_scans"
    described = (result | {"metadata": given.metadata[result["sample_id"]]} for result in results)
    report = latest_report(db, order)
    order.digest = digest_of(order, described, report.content["metadata"] if report else [])


def _scanned_before_receipt(order: Order, given: inputs.OrderInputs) -> Iterator[str]:
    moments = [stored.scan.taken_at for scans in given.scans.values() for stored in scans if stored.scan.taken_at]
    if moments and (first := min(moments).date().isoformat()) < (received := order.details["received_on"]):
        yield f"The report would say that testing began on {first}, before the receipt on {received}; correct that day."


def _next_step(order: Order, judged: JudgedOrder, results: Sequence[Content], to_rescan: Sequence[str]) -> NextStep:
    if to_rescan:
        return "rescan"
    if any(findings.doubtful for findings in judged.findings):
        return "check_analyses"
    planned = min(order.details["planned_analyses"], order.overview["samples"])
    is_short = any(findings.analysed < planned for findings in judged.findings)
    return "analyse" if is_short or any(needs_analysis(result["flags"]) for result in results) else "issue"
