"""What an order's next report would say."""

import secrets
from dataclasses import dataclass
from datetime import date, datetime

from sqlalchemy import func, select

from loamlight.calibration.groups import plain
from loamlight.errors import InputError, Message, listed
from loamlight.lab.models import versions
from loamlight.lab.orders import laboratory, results
from loamlight.schemas.orders import OrderDetails, OrderResult
from loamlight.schemas.reports import ReportContent, ReportedProperty, ReportedResult, ReportedSample, ReportRequest
from loamlight.store.columns import now
from loamlight.store.database import Store, Transaction
from loamlight.store.tables import IS_CURRENT, Order, ReferenceValue, Sample, StoredScan

NUMBER_SIGNS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"  # none that is read as another


@dataclass(frozen=True)
class Draft:
    content: ReportContent
    previous: ReportContent | None
    order_digest: str  # when it was drafted
    digest: str  # with the metadata that it prints
    unscanned: list[str]  # samples with only analyses, which nobody has said to be this client's


def draft(store: Store, name: str, wanted: ReportRequest, actor: str) -> Draft:
    with results.up_to_date(store, name) as (db, _, order):
        if (issuer := laboratory.lookup(db)) is None:
            problem = "A report names the laboratory and its address; an admin must give those first."
            raise InputError(Message(problem, "no_laboratory"))
        stored = results.latest_report(db, order)
        previous = ReportContent.model_validate(stored.content) if stored else None
        columns = _chosen_columns(order, wanted, previous)
        remarks = wanted.remarks
        if previous and plain(previous.details.client) == order.client and "remarks" not in wanted.model_fields_set:
            remarks = previous.remarks
        if not (found := results.every(db, order, results.ResultSearch())):
            raise InputError(f"The order {name!r} has no results to report; upload its scans.")
        content = ReportContent(
            number=previous.number if previous else _new_number(),
            revision=previous.revision + 1 if previous else 1,
            order=name,
            laboratory=issuer,
            details=OrderDetails.model_validate(order.details),
            **_days_of_testing(db, order),
            issued_at=now(),
            authorised_by=wanted.authorised_by or actor,
            reason=wanted.reason if previous else None,
            remarks=remarks,
            metadata=columns,
            properties=_properties(db, order),
            samples=_samples(found, columns),
        )
        unscanned = [] if wanted.unscanned else results.withheld(db, order)
        return Draft(content, previous, order.digest, results.digest_of(order, map(vars, found), columns), unscanned)


def _new_number() -> str:
    """Not a count, which would give a number out again after a backup was restored."""
    return f"{now():%Y%m%d}-{''.join(secrets.choice(NUMBER_SIGNS) for _ in range(6))}"


def _chosen_columns(order: Order, wanted: ReportRequest, previous: ReportContent | None) -> list[str]:
    known = order.overview["metadata_columns"]
    if wanted.metadata is None:
        return [column for column in previous.metadata if column in known] if previous else []
    if unknown := [column for column in wanted.metadata if column not in known]:
        problem = f"The samples have no metadata column {listed(unknown)}; they have: {listed(known)}."
        raise InputError(Message(problem, field="metadata"))
    return list(dict.fromkeys(wanted.metadata))


def _samples(found: list[OrderResult], columns: list[str]) -> list[ReportedSample]:
    samples: dict[str, ReportedSample] = {}
    for result in found:
        if (name := result.sample_id) not in samples:
            metadata = {column: result.metadata.get(column, "") for column in columns}
            samples[name] = ReportedSample(sample_id=name, metadata=metadata, results={})
        samples[name].results[result.property] = ReportedResult(**results.as_reported(vars(result)))
    return list(samples.values())


def _properties(db: Transaction, order: Order) -> list[ReportedProperty]:
    described = []
    for findings in order.overview["properties"]:
        version = versions.view(*versions.find_version(db, findings["model"], findings["version"]))
        described.append(ReportedProperty(**findings, method=version.method, reference_method=version.reference_method))
    return described


def _days_of_testing(db: Transaction, order: Order) -> dict[str, date]:
    """A scan's day is the instrument's or else the upload's, and an analysis's the one on which it was entered."""
    moments: list[datetime | None] = []
    for column, table, condition in (
        (StoredScan.taken_at, StoredScan, StoredScan.taken_at.is_not(None)),
        (StoredScan.created_at, StoredScan, StoredScan.taken_at.is_(None)),
        (ReferenceValue.created_at, ReferenceValue, IS_CURRENT),
    ):
        query = select(func.min(column), func.max(column)).select_from(table).join(Sample).where(condition)
        moments += db.execute(query.where(Sample.dataset_id == order.id, Sample.exclusion.is_(None))).one()
    days = [moment.date() for moment in moments if moment]
    return {"tested_from": min(days), "tested_until": max(days)}
