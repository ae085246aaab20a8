from typing import Annotated, Literal

from fastapi import Query, Response
from pydantic import Field

from loamlight.api import access, result_files
from loamlight.api.access import Analyst
from loamlight.api.downloads import CSV, XLSX, csv_download, offered
from loamlight.api.parameters import Paging
from loamlight.calibration.suggestions import MOST_CANDIDATES
from loamlight.errors import InputError
from loamlight.lab.orders import archiving, overview, placing, planning, results
from loamlight.lab.orders.results import ResultSearch
from loamlight.schemas.base import Page
from loamlight.schemas.flags import Status
from loamlight.schemas.names import ColumnName
from loamlight.schemas.orders import (
    Acceptance,
    Archiving,
    Forecast,
    OrderChange,
    OrderResult,
    OrderState,
    OrderSummary,
    OrderView,
)
from loamlight.schemas.predictions import ExportFormat
from loamlight.schemas.uploads import UploadReport

router = access.router("/v1", "orders")

Counts = Annotated[list[Annotated[int, Field(ge=1, le=MOST_CANDIDATES)]], Query(min_length=1, max_length=20)]


@router.get("/orders")
def list_orders(
    call: Analyst,
    window: Paging,
    state: OrderState | None = None,
    client: str | None = None,
    search: Annotated[str | None, Query(description="part of the order's name or of its client's")] = None,
) -> Page[OrderSummary]:
    """The data sets that are orders, newest first, each with its next step."""
    return overview.page(call.store, state, client, search, window)


@router.get("/datasets/{name}/order")
def get_order(call: Analyst, name: str) -> OrderView:
    """Where an order stands, and what its analyses showed."""
    return overview.describe(call.store, name)


@router.patch("/datasets/{name}/order")
def change_order(call: Analyst, name: str, body: OrderChange) -> OrderView:
    call.write(lambda db: placing.change(db, name, body))
    return overview.describe(call.store, name)


@router.post("/datasets/{name}/renewals")
def renew_order(call: Analyst, name: str) -> OrderView:
    """Estimate the order with the versions that are served now."""
    call.write(lambda db: placing.renew(db, name))
    return call.answer(overview.describe(call.store, name))


@router.post("/datasets/{name}/acceptances")
def accept_analysis(call: Analyst, name: str, body: Acceptance) -> OrderView:
    """Say that a doubted analysis is right, so that it improves the other results."""
    call.write(lambda db: placing.accept(db, name, body))
    return call.answer(overview.describe(call.store, name))


@router.get("/datasets/{name}/results", response_model=Page[OrderResult], responses=offered(CSV, XLSX))
def list_order_results(
    call: Analyst,
    name: str,
    window: Paging,
    sample_id: str | None = None,
    property: ColumnName | None = None,
    status: Status | None = None,
    history: Annotated[bool, Query(description="list the former results too, each below the one after it")] = False,
    unscanned: Annotated[bool, Query(description="a file also holds the samples with analyses and no scan")] = False,
    format: Literal["json", ExportFormat] = "json",
) -> Response:
    """An order's results as they stand now. A file holds every match, not one page."""
    if history and format != "json":
        raise InputError("A file holds only the current results; leave out `history` or `format`.")
    wanted = ResultSearch(sample_id, property, None if format.startswith("senaite") else status, history)
    with results.up_to_date(call.store, name) as (db, _, order):
        if format == "json":
            return access.as_json(results.page(db, order, wanted, window))
        found, withheld = results.every(db, order, wanted), set(() if unscanned else results.withheld(db, order))
        return result_files.of_order(call.store, f"{name}-results", found, withheld, format)


@router.get("/datasets/{name}/forecast")
def forecast_order(call: Analyst, name: str, analyses: Counts = [5, 10, 20]) -> Forecast:  # noqa: B006
    """How much narrower the order's intervals would be after so many more analyses."""
    with call.read() as db:
        return planning.forecast(call.store, db, name, analyses)


@router.get("/datasets/{name}/order/work-list", response_class=Response, responses=offered(CSV))
def download_unsure_samples(call: Analyst, name: str) -> Response:
    """The samples whose estimates stay unsure until they are analysed, as a sheet to fill in and upload."""
    return csv_download(f"{name}-unsure-work-list", planning.unsure_sheet(call.store, name))


@router.post("/datasets/{name}/archivings")
def archive_order(call: Analyst, name: str, body: Archiving) -> UploadReport:
    """Copy a reported order's analysed samples into the lab's archive, for the next training."""
    contribution = archiving.contribution(call.store, name)
    return call.write(lambda db: archiving.add(call.store, db, name, body.dataset, contribution))
