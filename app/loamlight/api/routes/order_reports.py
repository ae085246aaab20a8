from typing import Annotated, Any, Literal

from fastapi import Query, Response
from fastapi.responses import HTMLResponse

from loamlight.api import access
from loamlight.api.access import Admin, Analyst, Client
from loamlight.api.downloads import CSV, XLSX, csv_stream, marked, offered, printable_page, xlsx_download
from loamlight.api.parameters import Paging, VersionNumber
from loamlight.documents.order_report import order_report, stamped
from loamlight.lab.orders import drafting, laboratory, reports
from loamlight.schemas.base import Page
from loamlight.schemas.flags import FLAGS
from loamlight.schemas.reports import Laboratory, ReportRequest, ReportTable, ReportView, Withdrawal

router = access.router("/v1", "reports")


@router.put("/laboratory")
def describe_laboratory(call: Admin, body: Laboratory) -> Laboratory:
    """Give the name and address that head the reports."""
    return call.write(lambda db: laboratory.describe(db, body))


@router.get("/laboratory")
def get_laboratory(call: Analyst) -> Laboratory:
    with call.read() as db:
        return laboratory.find(db)


@router.get("/datasets/{name}/draft", response_class=HTMLResponse)
def draft_report(call: Analyst, name: str, wanted: Annotated[ReportRequest, Query()]) -> Response:
    """The report as it would be issued now, stamped as a draft. Nothing is stored."""
    draft = drafting.draft(call.store, name, wanted, call.caller.name)
    content = draft.content if draft.previous else draft.content.model_copy(update={"number": "(no number yet)"})
    return printable_page(f"{name}-draft", stamped(order_report(content, draft.previous), None))


@router.post("/datasets/{name}/reports", status_code=201)
def issue_report(call: Analyst, name: str, body: ReportRequest) -> ReportView:
    """Issue the order's report, or amend it. What is issued never changes."""
    draft = drafting.draft(call.store, name, body, call.caller.name)
    page = order_report(draft.content, draft.previous)
    return call.write(lambda db: reports.issue(db, draft, page))


@router.get("/reports")
def list_reports(call: Client, window: Paging, order: str | None = None) -> Page[ReportView]:
    """Issued reports, newest first. A client's key lists only that client's."""
    with call.read() as db:
        return reports.page(db, call.caller, window, order)


@router.get("/datasets/{name}/reports/{revision}", response_class=HTMLResponse)
def get_order_report(call: Client, name: str, revision: VersionNumber) -> Response:
    """One printable HTML file, stamped if it was superseded or withdrawn."""
    with call.read() as db:
        view, report = reports.find(db, call.caller, name, revision)
        return printable_page(f"report-{view.number}-{revision}", stamped(report.page, view))


@router.get("/datasets/{name}/reports/{revision}/table", response_model=ReportTable, responses=offered(CSV, XLSX))
def get_report_table(
    call: Client, name: str, revision: VersionNumber, format: Literal["json", "csv", "xlsx"] = "json"
) -> ReportTable | Response:
    """What a report says, for a program or a spreadsheet."""
    with call.read() as db:
        table = reports.table(db, call.caller, name, revision)
    if format == "json":
        return table
    rows, file = _rows(table), f"report-{table.report.number}-{revision}"
    if format == "xlsx":
        return xlsx_download(file, rows, list(rows[0]))
    return marked(csv_stream(file, rows, list(rows[0])))


@router.post("/datasets/{name}/reports/{revision}/withdrawal")
def withdraw_report(call: Analyst, name: str, revision: VersionNumber, body: Withdrawal) -> ReportView:
    """Tell the client that the current revision no longer holds. It stays readable, with a stamp."""
    return call.write(lambda db: reports.withdraw(db, call.caller, name, revision, body.reason))


def _rows(table: ReportTable) -> list[dict[str, Any]]:
    report, rows = table.report, []
    for sample in table.content.samples:
        for column in table.content.properties:
            if result := sample.results.get(column.property):
                row: dict[str, Any] = {"sample_id": sample.sample_id, "property": column.label, "unit": column.unit}
                row |= result.model_dump(exclude={"flags", "class_name"}) | {"class": result.class_name}
                row |= {"notes": " ".join(FLAGS[flag].for_client for flag in result.flags)}
                row |= {"report": report.number, "revision": report.revision, "standing": report.standing}
                rows.append(row | {f"sample {name}": text for name, text in sample.metadata.items()})
    return rows
