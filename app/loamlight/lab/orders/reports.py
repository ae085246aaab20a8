"""Issued reports. Each revision is stored as it was issued, and can only be superseded or withdrawn."""

import hashlib
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import aliased

from loamlight.calibration.groups import plain
from loamlight.errors import ConflictError, InputError, Message, NotFoundError, listed
from loamlight.lab.access.keys import Caller
from loamlight.lab.orders import placing
from loamlight.lab.orders.drafting import Draft
from loamlight.lab.webhooks import outbox
from loamlight.schemas.base import Page
from loamlight.schemas.reports import ReportContent, ReportTable, ReportView
from loamlight.store.columns import now
from loamlight.store.database import Transaction
from loamlight.store.queries import Query, Window, each, paged
from loamlight.store.tables import Dataset, Order, Report

_OTHER = aliased(Report)
_LATEST = select(func.max(_OTHER.revision)).where(_OTHER.order_id == Report.order_id).scalar_subquery()
_REPORTS = select(Report, Dataset.name, _LATEST).select_from(Report).join(Order).join(Dataset)


def issue(db: Transaction, draft: Draft, page: str) -> ReportView:
    """`page` is the draft as HTML."""
    content = draft.content
    if draft.previous and not content.reason:
        problem = f"Report {content.number} was issued already; give the `reason` for amending it."
        raise InputError(Message(problem, field="reason"))
    if draft.unscanned:
        problem = (
            f"These samples have analyses but no scan, so they may be mistyped or another client's:"
            f" {listed(draft.unscanned)}. Rename or exclude them, or report them with `unscanned=true`."
        )
        raise InputError(Message(problem, "unscanned"))
    if (received := content.details.received_on) and (received - content.issued_at.date()).days > 1:  # time zones
        raise InputError(f"The order's day of receipt, {received}, is still to come; correct it.")
    db.lock(f"dataset {content.order}")
    order = placing.find(db, content.order)[1]
    latest = db.scalar(select(func.max(Report.revision)).filter_by(order_id=order.id)) or 0
    if (order.judged_at_change, order.digest, latest + 1) != (order.changes, draft.order_digest, content.revision):
        raise ConflictError("The order changed while its report was written; look at it, and issue the report again.")
    if draft.previous and order.reported_digest == order.digest and _is_repeat(draft.previous, content):
        raise ConflictError(f"Revision {latest} says all this already, for the same reason; nothing was issued.")
    report = Report(
        order_id=order.id,
        number=content.number,
        revision=content.revision,
        client=content.details.client,
        reason=content.reason,
        authorised_by=content.authorised_by,
        created_at=content.issued_at,
        created_by=db.actor,
        sha256=hashlib.sha256(page.encode()).hexdigest(),
        page=page,
        content=content.model_dump(mode="json"),
    )
    db.add(report)
    order.reported_digest = order.digest = draft.digest
    view = _view(report, content.order, content.revision)
    db.audit("report.issue", f"dataset:{view.order}", **_naming(view), sha256=view.sha256, reason=view.reason)
    outbox.announce(db, "report.issued", {"id": view.number, "order": view.order, **_naming(view)})
    return view


def withdraw(db: Transaction, caller: Caller, name: str, revision: int, reason: str) -> ReportView:
    db.lock(f"dataset {name}")
    view, report = find(db, caller, name, revision)
    if view.standing != "current":
        raise ConflictError(f"Revision {revision} is {view.standing}; only the current revision can be withdrawn.")
    report.withdrawn_at, report.withdrawal_reason = now(), reason
    db.get_one(Order, report.order_id).reported_digest = None
    view = _view(report, name, revision)
    db.audit("report.withdraw", f"dataset:{name}", **_naming(view), reason=reason)
    outbox.announce(db, "report.withdrawn", {"id": view.number, "order": name, **_naming(view)})
    return view


def page(db: Transaction, caller: Caller, window: Window, order: str | None = None) -> Page[ReportView]:
    """The newest first."""
    query = _open_to(db, caller) if order is None else _open_to(db, caller).where(Dataset.name == order)
    return paged(db, query.order_by(Report.id.desc()), window, each(_view))


def find(db: Transaction, caller: Caller, name: str, revision: int) -> tuple[ReportView, Report]:
    """The refusal is the same whether or not another client has such a report."""
    if row := db.execute(_open_to(db, caller).where(Dataset.name == name, Report.revision == revision)).first():
        return _view(*row), row.Report
    raise NotFoundError(f"There is no revision {revision} of a report for the order {name!r}; list the reports.")


def table(db: Transaction, caller: Caller, name: str, revision: int) -> ReportTable:
    view, report = find(db, caller, name, revision)
    return ReportTable(report=view, content=ReportContent.model_validate(report.content))


def _is_repeat(previous: ReportContent, content: ReportContent) -> bool:
    return previous.model_copy(update={"revision": content.revision, "issued_at": content.issued_at}) == content


def _open_to(db: Transaction, caller: Caller) -> Query:
    """If an order turns out to be another client's, neither of the two reads what was addressed to the first."""
    if caller.may("analyst"):
        return _REPORTS
    client = plain(caller.client or "")
    spellings = db.scalars(select(Report.client).join(Order).where(Order.client == client).distinct())
    return _REPORTS.where(
        Order.client == client, Report.client.in_([text for text in spellings if plain(text) == client])
    )


def _view(report: Report, order: str, latest: int) -> ReportView:
    standing = "withdrawn" if report.withdrawn_at else "superseded" if report.revision < latest else "current"
    stored = {field: getattr(report, field) for field in ReportView.model_fields.keys() - {"order", "standing"}}
    return ReportView(**stored, order=order, standing=standing)


def _naming(view: ReportView) -> dict[str, Any]:
    return {"client": view.client, "number": view.number, "revision": view.revision}
