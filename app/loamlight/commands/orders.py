"""The `order` commands: a client's samples, from their scans to a report."""

from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from loamlight.commands import display, order_display
from loamlight.commands.arguments import (
    FormatOption,
    Replicates,
    Service,
    UploadFields,
    check_out,
    files_in,
    keep_watching,
    save,
    save_results,
)
from loamlight.commands.shared_options import Commands, MadeBy
from loamlight.errors import InputError

if TYPE_CHECKING:
    from loamlight.schemas.reports import ReportView

app = typer.Typer()
order_app = Commands(
    help="Take a client's samples from scans to a report. `upload` adds later scans and analyses.", no_args_is_help=True
)
app.add_typer(order_app, name="order")

Reason = Annotated[str, typer.Option(help="The client reads it.")]
Unscanned = Annotated[bool, typer.Option("--unscanned", help="Also include samples that have analyses and no scan.")]
ReportFile = Annotated[Path | None, typer.Option(help="Save the report as this HTML file.")]
Draft = Annotated[bool, typer.Option("--draft", help="Only save a draft to --out, and issue nothing.")]


def _new_order(
    panel: Annotated[str | None, typer.Option(help="The panel whose properties are estimated.")] = None,
    model: Annotated[
        list[str] | None, typer.Option(help="A model, instead of a panel or besides it. Repeatable.")
    ] = None,
    analyses: Annotated[int, typer.Option(min=0, help="How many samples the wet lab is to analyse.")] = 0,
) -> dict[str, Any]:
    if not (panel or model):
        raise typer.BadParameter("say what to estimate, with --panel or --model")
    return {"panel": panel, "models": model or [], "planned_analyses": analyses}


def _report_fields(
    authorised_by: Annotated[str | None, typer.Option(help="A name and a function; by default the key's name.")] = None,
    metadata: Annotated[
        list[str] | None, typer.Option(help="A column to print beside the samples. Repeatable.")
    ] = None,
    remarks: Annotated[str | None, typer.Option(help="For the client, such as the samples' condition.")] = None,
    unscanned: Unscanned = False,
) -> dict[str, Any]:
    fields = {"authorised_by": authorised_by, "metadata": metadata, "remarks": remarks, "unscanned": unscanned}
    return {field: value for field, value in fields.items() if value is not None}


NewOrder = Annotated[dict[str, Any], MadeBy(_new_order)]
ReportFields = Annotated[dict[str, Any], MadeBy(_report_fields)]


@order_app.command()
def place(
    name: str,
    client: Annotated[str, typer.Option(help="Whose samples they are.")],
    service: Service,
    wanted: NewOrder,
    fields: UploadFields,
    paths: Annotated[list[Path] | None, typer.Argument(exists=True, help="Scans, lab sheets or folders.")] = None,
    address: Annotated[str | None, typer.Option(help="The client's.")] = None,
    reference: Annotated[str | None, typer.Option(help="The client's own name for the order.")] = None,
    received: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="By default today.")] = None,
    replicates: Replicates = None,
) -> None:
    """Place an order, with any files that there are for it."""
    wanted |= {"client_address": address, "client_reference": reference, "received_on": received and received.date()}
    fields.setdefault("replicates", replicates)
    files = files_in(paths) if paths else []
    service.place_order(name, client, **wanted)
    if files:
        try:
            with display.progress_bar("Uploading") as progress:
                report = service.upload(name, files, progress=progress, **fields)
        except InputError as refusal:
            advice = f"The order {name} is placed without its files; add them with `loamlight upload`."
            raise InputError(*refusal.problems, advice) from None
        display.print_upload(report)
    order_display.print_order(service.order(name), [])


@order_app.command("list")
def list_orders(
    service: Service,
    state: Literal["waiting_for_scans", "waiting_for_analyses", "for_review", "issued"] | None = None,
    search: Annotated[str | None, typer.Option(help="Part of an order's name or of its client's.")] = None,
) -> None:
    """List the newest orders, each with its next step."""
    order_display.print_orders(service.orders(state=state, search=search))


@order_app.command()
def show(name: str, service: Service) -> None:
    """Say where an order stands, what its analyses showed, and which reports it has."""
    order_display.print_order(service.order(name), service.reports(name).items)


@order_app.command()
def results(
    name: str,
    service: Service,
    out: Annotated[Path | None, typer.Option(help="Save them in this file instead.")] = None,
    format: FormatOption = None,
    unscanned: Unscanned = False,
) -> None:
    """Print an order's current results."""
    if format and not out:
        raise typer.BadParameter("--format needs --out FILE")
    if not out:
        order, page = service.order(name), service.order_results(name)
        while len(page.items) < page.total and (more := service.order_results(name, offset=len(page.items)).items):
            page.items += more
        order_display.print_results(order, page.items)
        return
    check_out(out, [])
    save_results(out, format, partial(service.export_order, name, unscanned=unscanned))


@order_app.command()
def analyse(
    name: str,
    service: Service,
    count: Annotated[
        int | None, typer.Option(min=1, help="Plan so many more analyses, and name their samples.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Save the samples as a CSV to fill in and upload.")] = None,
    unsure: Annotated[bool, typer.Option("--unsure", help="Save the samples with unsure estimates instead.")] = False,
) -> None:
    """Say what 5, 10 or 20 analyses would gain, and which samples to analyse."""
    if unsure and (count or not out):
        raise typer.BadParameter("--unsure needs --out FILE, and takes no --count")
    if out:
        check_out(out, [])
    if unsure and out:
        save(out, service.unsure_work_list(name))
        return
    order = service.order(name)
    properties, done = [found.property for found in order.properties], min(f.analysed for f in order.properties)
    due = count or max(0, min(order.planned_analyses, order.samples) - done)
    if out and not due:
        raise typer.BadParameter("no analyses are planned; give their --count")
    order_display.print_forecast(order, service.forecast(name, [5, 10, 20, *([due] if due else [])]))
    if due:
        samples = service.suggest(name, properties[0], due, also=properties[1:])
        if count:
            service.change_order(name, planned_analyses=done + len(samples))
        typer.echo(f"Analyse these {len(samples)}, the most useful first: {', '.join(samples)}.")
    if out:
        save(out, service.order_work_list(name, properties, due))


@order_app.command()
def accept(name: str, sample_id: str, property: str, service: Service) -> None:
    """Say that a doubted analysis is right. To correct it, upload the right value with --field existing=replace."""
    order_display.print_order(service.accept_analysis(name, sample_id, property), [])


@order_app.command()
def renew(name: str, service: Service) -> None:
    """Estimate an order with the versions that are served now."""
    order_display.print_order(service.renew_order(name), [])


@order_app.command()
def laboratory(name: str, address: str, service: Service, contact: str | None = None) -> None:
    """Give the name and address that head the reports. It needs an admin's key."""
    typer.echo(f"Reports are now headed by {service.describe_laboratory(name, address, contact).name}.")


@order_app.command()
def report(name: str, service: Service, fields: ReportFields, out: ReportFile = None, draft: Draft = False) -> None:
    """Issue an order's first report."""
    if number := service.order(name).report_number:
        raise typer.BadParameter(f"report {number} was issued already; `amend` or `download` it")
    _issue(service, name, out, draft, **fields)


@order_app.command()
def amend(
    name: str, reason: Reason, service: Service, fields: ReportFields, out: ReportFile = None, draft: Draft = False
) -> None:
    """Issue the next revision of an order's report. It keeps the metadata and remarks unless others are given."""
    _latest(service, name)
    _issue(service, name, out, draft, reason=reason, **fields)


@order_app.command()
def withdraw(name: str, reason: Reason, service: Service) -> None:
    """Withdraw the current revision of an order's report."""
    withdrawn = service.withdraw_report(name, _latest(service, name).revision, reason)
    typer.echo(f"Withdrew revision {withdrawn.revision} of report {withdrawn.number}.")


@order_app.command()
def download(
    name: str,
    out: Annotated[Path, typer.Argument(help="An .html file for the report, or a .csv or .xlsx file for its table.")],
    service: Service,
    revision: Annotated[int | None, typer.Option(min=1, help="By default the latest.")] = None,
) -> None:
    """Save an issued report. A client's key is enough."""
    formats: dict[str, Literal["html", "csv", "xlsx"]] = {".html": "html", ".csv": "csv", ".xlsx": "xlsx"}
    if out.suffix.lower() not in formats:
        raise typer.BadParameter("the file's name must end in .html, .csv or .xlsx")
    check_out(out, [])
    save(out, service.order_report(name, revision or _latest(service, name).revision, formats[out.suffix.lower()]))


@order_app.command()
def watch(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="Holds CLIENT/ORDER or ORDER folders.")],
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder for each order's current results.")],
    service: Service,
    wanted: NewOrder,
    fields: UploadFields,
    format: FormatOption = None,
    settle: Annotated[float, typer.Option(min=0, help="Seconds for which a watched file must be unchanged.")] = 5,
    replicates: Replicates = None,
) -> None:
    """Keep taking each subfolder as an order, and uploading the scans and lab sheets that are saved in it."""
    from loamlight.watch import OrderWatcher

    service.orders(limit=1)  # a wrong key or name should fail now, not with the first scan
    for name in wanted["models"]:
        service.model(name)
    if wanted["panel"]:
        service.panel(wanted["panel"])
    keep_watching(OrderWatcher(service, folder, out, wanted, format or "csv", settle, fields, replicates), pause=2)


def _latest(service: Service, name: str) -> "ReportView":
    if not (reports := service.reports(name, limit=1).items):
        raise typer.BadParameter(f"no report has been issued for an order named {name!r}")
    return reports[0]


def _issue(service: Service, name: str, out: Path | None, is_draft: bool, **fields: Any) -> None:
    if out and out.suffix.lower() != ".html":
        raise typer.BadParameter("a report is saved as .html; print it from a browser for a PDF")
    if out:
        check_out(out, [])
    elif is_draft:
        raise typer.BadParameter("--draft needs --out FILE")
    try:
        if out and is_draft:
            save(out, service.draft_report(name, **fields))
            return
        issued = service.issue_report(name, **fields)
    except InputError as refusal:
        if any(problem.code == "no_laboratory" for problem in refusal.problems):
            raise InputError(*refusal.problems, "The command is `loamlight order laboratory NAME ADDRESS`.") from None
        raise
    typer.echo(f"Issued revision {issued.revision} of report {issued.number} to {issued.client}.")
    if out:
        save(out, service.order_report(name, issued.revision))
