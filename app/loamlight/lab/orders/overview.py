"""Where each order stands, and what it needs next."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from sqlalchemy import case, select

from loamlight.calibration.groups import plain
from loamlight.errors import LoamlightError, listed
from loamlight.lab.models import versions
from loamlight.lab.orders import results
from loamlight.schemas.base import Page
from loamlight.schemas.orders import NextStep, OrderState, OrderSummary, OrderView
from loamlight.store.database import Store, Transaction
from loamlight.store.queries import Window, each, paged
from loamlight.store.tables import Dataset, Order

STATES: dict[NextStep, OrderState] = {
    "upload_scans": "waiting_for_scans",
    "rescan": "waiting_for_scans",
    "analyse": "waiting_for_analyses",
    "check_analyses": "for_review",
    "issue": "for_review",
    "amend": "for_review",
}
# The client holds a report that is no longer right, which goes before all else that the order lacks.
_NEXT_STEP = case(
    (Order.reported_digest == Order.digest, None),
    (Order.reported_digest.is_not(None) & (Order.next_step != "check_analyses"), "amend"),
    else_=Order.next_step,
)
_STATE = case(STATES, value=_NEXT_STEP, else_="issued")
_ORDERS = select(Dataset, Order, _STATE, _NEXT_STEP).join_from(Dataset, Order)


def page(
    store: Store, state: OrderState | None, client: str | None, search: str | None, window: Window
) -> Page[OrderSummary]:
    """The newest first. `search` is part of an order's name or of its client's."""
    with store.read() as db:
        changed = db.scalars(select(Dataset.name).join(Order).where(Order.changes != Order.judged_at_change)).all()
    _bring_up_to_date(store, changed)
    query = _ORDERS.where(_STATE.in_([state])) if state else _ORDERS
    query = query.where(Order.client == plain(client)) if client else query
    if search:
        is_named = Dataset.name.icontains(search, autoescape=True)
        query = query.where(is_named | Order.client.contains(plain(search), autoescape=True))
    query = query.order_by(Dataset.id.desc())
    with store.read() as db:  # a control soil or a tolerance changes an order from outside
        shown = db.scalars(query.with_only_columns(Dataset.name).limit(window.limit).offset(window.offset)).all()
    _bring_up_to_date(store, shown)
    with store.read() as db:
        return paged(db, query, window, each(lambda *row: OrderSummary(**_facts(db, *row))))


def describe(store: Store, name: str) -> OrderView:
    with results.up_to_date(store, name) as (db, _, order):
        served = {model: versions.find(db, model).served_version for model, _ in order.versions}
        view = OrderView(
            **_facts(db, *db.execute(_ORDERS.where(Order.id == order.id)).one()),
            panel=order.panel,
            newer_versions={model: served[model] for model, number in order.versions if served[model] != number},
        )
        if withheld := results.withheld(db, order):
            note = f"Result files leave out {listed(withheld)}, with analyses but no scan, until a report holds them."
            view.notes.append(note)
        return view


def _bring_up_to_date(store: Store, names: Iterable[str]) -> None:
    for name in names:
        with suppress(LoamlightError):  # such an order says why when it is opened
            results.refresh(store, name)


def _facts(db: Transaction, dataset: Dataset, order: Order, state: OrderState, step: NextStep | None) -> dict[str, Any]:
    latest = results.latest_report(db, order)
    return {
        "name": dataset.name,
        "created_at": dataset.created_at,
        "state": state,
        "next_step": step,
        "report_number": latest and latest.number,
        "revision": latest and latest.revision,
        "samples": 0,
        "for_review": 0,
        **order.details,
        **order.overview,
    }
