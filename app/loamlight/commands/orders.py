"""The `order` commands: a client's samples, from their scans to a report."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from loamlight.atomic import write_readable
from loamlight.commands import display, order_display
from loamlight.commands.arguments import (
    LOCAL,
    ColumnsOption,
    Fields,
    FormatOption,
    Key,
    QuantityOption,
    Replicates,
    Settle,
    Url,
    check_out,
    columns_field,
    connected,
    files_in,
    keep_watching,
    pairs,
)
from loamlight.errors import InputError
from loamlight.schemas.names import units_sent

if TYPE_CHECKING:
    from loamlight.client import Client
    from loamlight.schemas.reports import ReportView

app = typer.Typer()
order_app = typer.Typer(
    help="Take a client's samples from scans to a report. `upload` adds later scans and analyses.", no_args_is_help=True
)
app.add_typer(order_app, name="order")

Panel = Annotated[str | None, typer.Option(help="The panel whose properties are estimated.")]
Models = Annotated[list[str] | None, typer.Option(help="A model, instead of a panel or besides it. Repeatable.")]
Planned = Annotated[int, typer.Option(min=0, help="How many samples the wet lab is to analyse.")]
Reason = Annotated[str, typer.Option(help="The client reads it.")]
AuthorisedBy = Annotated[str | None, typer.Option(help="A name and a function; by default the key's name.")]
Metadata = Annotated[list[str] | None, typer.Option(help="A column to print beside the samples. Repeatable.")]
Remarks = Annotated[str | None, typer.Option(help="For the client, such as the samples' condition.")]
Unscanned = Annotated[bool, typer.Option("--unscanned", help="Also report samples that have analyses and no scan.")]
ReportFile = Annotated[Path | None, typer.Option(help="Save the report as this HTML file.")]
Draft = Annotated[bool, typer.Option("--draft", help="Only save a draft to --out, and issue nothing.")]


@order_app.command()
def place(
    name: str,
    client: Annotated[str, typer.Option(help="Whose samples they are.")],
    key: Key,
    paths: Annotated[list[Path] | None, typer.Argument(exists=True, help="Scans, lab sheets or folders.")] = None,
    panel: Panel = None,
    model: Models = None,
    analyses: Planned = 0,
    address: Annotated[str | None, typer.Option(help="The client's.")] = None,
    reference: Annotated[str | None, typer.Option(help="The client's own name for the order.")] = None,
    received: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="By default today.")] = None,
    quantity: QuantityOption = None,
    columns: ColumnsOption = None,
    replicates: Replicates = None,
    field: Fields = None,
    url: Url = LOCAL,
) -> None:
    """Place an order, with any files that there are for it."""

    wanted = _new_order(panel, model, analyses)
    wanted |= {"client_address": address, "client_reference": reference, "received_on": received and received.date()}
    fields = {"quantity": quantity, "replicates": replicates, **columns_field(columns), **pairs(field)}
    files = files_in(paths) if paths else []
    with connected(url, key) as service:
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
    key: Key,
    state: Literal["waiting_for_scans", "waiting_for_analyses", "for_review", "issued"] | None = None,
    search: Annotated[str | None, typer.Option(help="Part of an order's name or of its client's.")] = None,
    url: Url = LOCAL,
) -> None:
    """List the newest orders, each with its next step."""

    with connected(url, key) as service:
        order_display.print_orders(service.orders(state=state, search=search))


@order_app.command()
def show(name: str, key: Key, url: Url = LOCAL) -> None:
    """Say where an order stands, what its analyses showed, and which reports it has."""

    with connected(url, key) as service:
        order_display.print_order(service.order(name), service.reports(name).items)


@order_app.command()
def results(
    name: str,
    key: Key,
    out: Annotated[Path | None, typer.Option(help="Save them in this file instead.")] = None,
    format: FormatOption = None,
    url: Url = LOCAL,
) -> None:
    """Print an order's current results."""

    if format and not out:
        raise typer.BadParameter("--format needs --out FILE")
    with connected(url, key) as service:
        if not out:
            order, page = service.order(name), service.order_results(name)
            while len(page.items) < page.total and (more := service.order_results(name, offset=len(page.items)).items):
                page.items += more
            order_display.print_results(order, page.items)
            return
        check_out(out, [])
        _save(out, service.export_order(name, format or ("xlsx" if out.suffix == ".xlsx" else "csv")))
        if format == "senaite":
            typer.echo(units_sent(service.order_senaite_units(name)))
        if format == "senaite" and len((omitted := service.export_order(name, "senaite_omitted")).splitlines()) > 1:
            _save(out.with_name(f"{out.stem}-omitted.csv"), omitted)


@order_app.command()
def analyse(
    name: str,
    key: Key,
    count: Annotated[
        int | None, typer.Option(min=1, help="Plan so many more analyses, and name their samples.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Save the samples as a CSV to fill in and upload.")] = None,
    unsure: Annotated[bool, typer.Option("--unsure", help="Save the samples with unsure estimates instead.")] = False,
    url: Url = LOCAL,
) -> None:
    """Say what 5, 10 or 20 analyses would gain, and which samples to analyse."""

    if unsure and (count or not out):
        raise typer.BadParameter("--unsure needs --out FILE, and takes no --count")
    if out:
        check_out(out, [])
    with connected(url, key) as service:
        if unsure and out:
            _save(out, service.unsure_work_list(name))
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
            _save(out, service.order_work_list(name, properties, due))


@order_app.command()
def accept(name: str, sample_id: str, property: str, key: Key, url: Url = LOCAL) -> None:
    """Say that a doubted analysis is right. To correct it, upload the right value with --field existing=replace."""

    with connected(url, key) as service:
        order_display.print_order(service.accept_analysis(name, sample_id, property), [])


@order_app.command()
def renew(name: str, key: Key, url: Url = LOCAL) -> None:
    """Estimate an order with the versions that are served now."""

    with connected(url, key) as service:
        order_display.print_order(service.renew_order(name), [])


@order_app.command()
def laboratory(name: str, address: str, key: Key, contact: str | None = None, url: Url = LOCAL) -> None:
    """Give the name and address that head the reports. It needs an admin's key."""
    with connected(url, key) as service:
        typer.echo(f"Reports are now headed by {service.describe_laboratory(name, address, contact).name}.")


@order_app.command()
def report(
    name: str,
    key: Key,
    authorised_by: AuthorisedBy = None,
    metadata: Metadata = None,
    remarks: Remarks = None,
    unscanned: Unscanned = False,
    out: ReportFile = None,
    draft: Draft = False,
    url: Url = LOCAL,
) -> None:
    """Issue an order's first report."""
    with connected(url, key) as service:
        if number := service.order(name).report_number:
            raise typer.BadParameter(f"report {number} was issued already; `amend` or `download` it")
        _issue(
            service,
            name,
            out,
            draft,
            authorised_by=authorised_by,
            metadata=metadata,
            remarks=remarks,
            unscanned=unscanned,
        )


@order_app.command()
def amend(
    name: str,
    reason: Reason,
    key: Key,
    authorised_by: AuthorisedBy = None,
    metadata: Metadata = None,
    remarks: Remarks = None,
    unscanned: Unscanned = False,
    out: ReportFile = None,
    draft: Draft = False,
    url: Url = LOCAL,
) -> None:
    """Issue the next revision of an order's report. It keeps the metadata and remarks unless others are given."""
    with connected(url, key) as service:
        _latest(service, name)
        _issue(
            service,
            name,
            out,
            draft,
            reason=reason,
            authorised_by=authorised_by,
            metadata=metadata,
            remarks=remarks,
            unscanned=unscanned,
        )


@order_app.command()
def withdraw(name: str, reason: Reason, key: Key, url: Url = LOCAL) -> None:
    """Withdraw the current revision of an order's report."""
    with connected(url, key) as service:
        withdrawn = service.withdraw_report(name, _latest(service, name).revision, reason)
    typer.echo(f"Withdrew revision {withdrawn.revision} of report {withdrawn.number}.")


@order_app.command()
def download(
    name: str,
    out: Annotated[Path, typer.Argument(help="An .html file for the report, or a .csv or .xlsx file for its table.")],
    key: Key,
    revision: Annotated[int | None, typer.Option(min=1, help="By default the latest.")] = None,
    url: Url = LOCAL,
) -> None:
    """Save an issued report. A client's key is enough."""
    formats: dict[str, Literal["html", "csv", "xlsx"]] = {".html": "html", ".csv": "csv", ".xlsx": "xlsx"}
    if out.suffix.lower() not in formats:
        raise typer.BadParameter("the file's name must end in .html, .csv or .xlsx")
    check_out(out, [])
    with connected(url, key) as service:
        _save(out, service.order_report(name, revision or _latest(service, name).revision, formats[out.suffix.lower()]))


@order_app.command()
def watch(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="Holds CLIENT/ORDER or ORDER folders.")],
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder for each order's current results.")],
    key: Key,
    panel: Panel = None,
    model: Models = None,
    analyses: Planned = 0,
    format: FormatOption = None,
    settle: Settle = 5,
    quantity: QuantityOption = None,
    columns: ColumnsOption = None,
    replicates: Replicates = None,
    field: Fields = None,
    url: Url = LOCAL,
) -> None:
    """Keep taking each subfolder as an order, and uploading the scans and lab sheets that are saved in it."""
    from loamlight.watch import OrderWatcher

    wanted = _new_order(panel, model, analyses)
    fields = {"quantity": quantity, **columns_field(columns), **pairs(field)}
    with connected(url, key) as service:
        service.orders(limit=1)  # a wrong key or name should fail now, not with the first scan
        for name in model or ():
            service.model(name)
        if panel:
            service.panel(panel)
        keep_watching(OrderWatcher(service, folder, out, wanted, format or "csv", settle, fields, replicates), pause=2)


def _new_order(panel: str | None, models: list[str] | None, analyses: int) -> dict[str, Any]:
    if not (panel or models):
        raise typer.BadParameter("say what to estimate, with --panel or --model")
    return {"panel": panel, "models": models or [], "planned_analyses": analyses}


def _latest(service: "Client", name: str) -> "ReportView":
    if not (reports := service.reports(name, limit=1).items):
        raise typer.BadParameter(f"no report has been issued for an order named {name!r}")
    return reports[0]


def _issue(service: "Client", name: str, out: Path | None, is_draft: bool, **fields: Any) -> None:

    if out and out.suffix.lower() != ".html":
        raise typer.BadParameter("a report is saved as .html; print it from a browser for a PDF")
    if out:
        check_out(out, [])
    elif is_draft:
        raise typer.BadParameter("--draft needs --out FILE")
    given = {field: value for field, value in fields.items() if value is not None}
    try:
        if out and is_draft:
            _save(out, service.draft_report(name, **given))
            return
        issued = service.issue_report(name, **given)
    except InputError as refusal:
        if any(problem.code == "no_laboratory" for problem in refusal.problems):
            raise InputError(*refusal.problems, "The command is `loamlight order laboratory NAME ADDRESS`.") from None
        raise
    typer.echo(f"Issued revision {issued.revision} of report {issued.number} to {issued.client}.")
    if out:
        _save(out, service.order_report(name, issued.revision))


def _save(path: Path, content: bytes) -> None:

    write_readable(path, content)
    typer.echo(f"Wrote {path}.")
