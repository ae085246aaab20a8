"""Commands that talk to a running service."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from loamlight.atomic import write_readable
from loamlight.commands import display
from loamlight.commands.arguments import (
    LOCAL,
    ColumnsOption,
    Fields,
    FormatOption,
    Key,
    QuantityOption,
    Replicates,
    Url,
    check_out,
    columns_field,
    connected,
    files_in,
    keep_watching,
    pairs,
)
from loamlight.errors import ConflictError
from loamlight.schemas.names import units_sent

if TYPE_CHECKING:
    from loamlight.schemas.predictions import ExportFormat

app = typer.Typer()


@app.command()
def upload(
    dataset: str,
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Scans, lab sheets, archives or folders of them.")],
    key: Key,
    quantity: QuantityOption = None,
    columns: ColumnsOption = None,
    replicates: Replicates = None,
    field: Fields = None,
    url: Url = LOCAL,
) -> None:
    """Add scans and reference values to a data set, creating it if need be."""

    fields = {"quantity": quantity, "replicates": replicates, **columns_field(columns), **pairs(field)}
    with connected(url, key) as client, display.progress_bar("Uploading") as progress:
        with suppress(ConflictError):
            typer.echo(f"Created the data set {client.create_dataset(dataset).name}.")
        report = client.upload(dataset, files_in(paths), progress=progress, **fields)
    display.print_upload(report)


@app.command()
def mapping(
    key: Key,
    paths: Annotated[list[Path] | None, typer.Argument(exists=True, help="Tables, or folders of them.")] = None,
    quantity: QuantityOption = None,
    columns: ColumnsOption = None,
    remember: Annotated[bool, typer.Option("--remember", help="Read all tables with these headers so.")] = False,
    forget: Annotated[int | None, typer.Option(help="Delete the remembered mapping with this id.")] = None,
    field: Fields = None,
    url: Url = LOCAL,
) -> None:
    """Show how each column of some tables is read or, without files, the mappings that are remembered."""

    if (paths and forget) or (remember and not paths):
        raise typer.BadParameter("--remember needs files, and --forget takes none")
    fields = {"quantity": quantity, **columns_field(columns), **pairs(field)}
    with connected(url, key) as client:
        if forget:
            client.forget_mapping(forget)
        if not paths:
            display.print_mappings(client.mappings(limit=1000).items)
        elif remember:
            display.print_mappings(client.remember_mapping(files_in(paths), **fields))
        else:
            display.print_tables(client.preview_tables(files_in(paths), **fields))


@app.command()
def regroup(
    dataset: str,
    replicates: Annotated[str, typer.Argument(help="prefix, name, or the number of scans a sample.")],
    key: Key,
    sample: Annotated[list[str] | None, typer.Option(help="Only this sample's scans. Repeatable.")] = None,
    keep_corrections: Annotated[bool, typer.Option(help="Leave scans where the lab put them by hand.")] = True,
    average_disagreeing: Annotated[bool, typer.Option(help="Group scans even if their spectra disagree.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    url: Url = LOCAL,
) -> None:
    """Form a data set's samples anew from the names of their scans, after showing what that would do."""

    rule: Any = int(replicates) if replicates.isdecimal() else replicates
    options = {"keep_corrections": keep_corrections, "average_disagreeing": average_disagreeing}
    with connected(url, key) as client:
        display.print_regrouping(shown := client.regroup(dataset, rule, sample_ids=sample, dry_run=True, **options))
        if shown.samples and (yes or typer.confirm("Form these samples?", abort=True)):
            done = client.regroup(dataset, rule, sample_ids=sample, **options)
            typer.echo(f"Formed {len(done.samples)} samples.")


@app.command()
def train(
    dataset: str,
    property: Annotated[str, typer.Argument(help="With --panel, several separated by commas.")],
    key: Key,
    panel: Annotated[str | None, typer.Option(help="Train the properties together, as this panel.")] = None,
    model: Annotated[str | None, typer.Option(help="By default the property's name.")] = None,
    method: Annotated[str, typer.Option(help="auto, plsr, rf, lssvmr, co_lssvmr, svr or slr.")] = "auto",
    recipe: Annotated[str | None, typer.Option(help="A preset's name, or steps as JSON.")] = None,
    borrow: Annotated[
        list[str] | None, typer.Option(help="An archive to learn from too, as DATASET or DATASET:PROPERTY. Repeatable.")
    ] = None,
    promote: Annotated[bool, typer.Option("--promote", help="Serve the new version at once.")] = False,
    field: Fields = None,
    url: Url = LOCAL,
) -> None:
    """Train the next version of a model or panel, and print its accuracy."""

    given = {"model": model or (None if panel else property), "method": method, "recipe": recipe, **pairs(field)}
    fields = {name: _json_or_text(text) for name, text in given.items() if text}
    if borrow:
        fields["borrow"] = [
            dict(zip(("dataset", "property"), archive.split(":", 1), strict=False)) for archive in borrow
        ]
    with connected(url, key) as client, display.progress_bar("Training") as progress:
        promotion: Callable[[], object]
        if panel:
            trained_panel = client.train_panel(dataset, property.split(","), panel, progress=progress, **fields)
            models, promotion = trained_panel.models, partial(client.promote_panel, panel, trained_panel.version)
        else:
            models = [client.train(dataset, property, progress=progress, **fields)]
            promotion = partial(client.promote, models[0].model, models[0].version)
        if promote:
            promotion()
    for trained in models:
        display.print_training(trained.model_copy(update={"served": trained.served or promote}))


@app.command()
def adopt(dataset: str, key: Key, url: Url = LOCAL) -> None:
    """Give samples that have a value and no scan the scans that they were predicted from."""

    with connected(url, key) as client:
        done = client.adopt(dataset)
    typer.echo("\n".join([*done.notes, f"{done.adopted} samples joined the training data."]))


@app.command()
def control(
    sample_id: str,
    key: Key,
    mark: Annotated[bool, typer.Option("--mark", help="Make this id a control soil.")] = False,
    restart: Annotated[bool, typer.Option("--restart", help="Set its limits anew from the next runs.")] = False,
    url: Url = LOCAL,
) -> None:
    """Show a control soil's latest checks, and each instrument's state."""

    with connected(url, key) as client:
        if mark or restart:
            client.mark_control(sample_id, restart=restart)
        display.print_control(client.control(sample_id))


@app.command()
def study(
    kind: Literal["outliers", "learning_curve", "order_sweep", "compare", "survey"],
    dataset: str,
    out: Annotated[Path, typer.Option(dir_okay=False, help="The CSV file for the result's table.")],
    key: Key,
    field: Fields = None,
    url: Url = LOCAL,
) -> None:
    """Run a survey or one of the studies' procedures, and save its table. The job's fields are given with --field."""

    check_out(out, [])
    with connected(url, key) as client, display.progress_bar(kind) as progress:
        job = client.submit(kind, dataset, **{name: _json_or_text(text) for name, text in pairs(field).items()})
        notes = client.wait(job.id, progress=progress)["notes"]
        out.write_bytes(client.job_table(job.id))
    typer.echo("\n".join([*notes, f"Wrote {out} from job {job.id}."]))


@app.command()
def predict(
    models: Annotated[str, typer.Argument(help="A model's name, or several separated by commas.")],
    key: Key,
    paths: Annotated[list[Path] | None, typer.Argument(exists=True, help="Scans, or folders of them.")] = None,
    watch: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="Keep predicting the scans saved in this folder.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="A result file or, with --watch, a folder for them.")] = None,
    panel: Annotated[bool, typer.Option("--panel", help="The name is a panel's.")] = False,
    format: FormatOption = None,
    only: Annotated[
        list[str] | None, typer.Option(help="Write only the samples with this COLUMN=TEXT, such as one client's.")
    ] = None,
    level: Annotated[float, typer.Option(min=0.01, max=0.9999, help="Of the intervals.")] = 0.9,
    settle: Annotated[
        float | None,
        typer.Option(min=0, help="Seconds that a watched file must be unchanged: 5, or 120 with --replicates prefix."),
    ] = None,
    quantity: QuantityOption = None,
    columns: ColumnsOption = None,
    replicates: Replicates = None,
    field: Fields = None,
    url: Url = LOCAL,
) -> None:
    """Estimate properties from scans."""

    if bool(paths) == bool(watch) or (watch and not out):
        raise typer.BadParameter("give scans, or else --watch IN --out OUT")
    if only and (watch or not out):
        raise typer.BadParameter("--only needs --out FILE, and does not go with --watch")
    if out and not watch:
        check_out(out, paths or [])
    names = models.split(",")
    fields = {"quantity": quantity, "replicates": replicates, **columns_field(columns), **pairs(field)}
    if panel:
        names, fields["panel"] = [], models
    form: ExportFormat = format or ("xlsx" if out and out.suffix == ".xlsx" else "csv")
    with connected(url, key) as client:
        if watch and out:
            from loamlight.watch import Watcher

            for name in names or [models]:  # a wrong name or key should fail now, not with the first scan
                client.panel(name) if panel else client.model(name)
            fields["replicates"] = pairs(field).get("replicates")  # as a field, it groups the scans within each file
            keep_watching(Watcher(client, names, watch, out, form, level, settle, fields, replicates))
        with display.progress_bar("Predicting") as progress:
            run = client.predict(names, files_in(paths or []), level=level, progress=progress, **fields)
        for batch in run.batches:
            display.print_batch(batch)
        if out:
            write_readable(out, client.export(run.run_id, form, metadata=pairs(only)))
            if form == "senaite":
                typer.echo(units_sent(client.senaite_units(run.run_id)))
            if form == "senaite" and (omitted := client.omitted(run.run_id)):
                out.with_name(f"{out.stem}-omitted.csv").write_bytes(omitted)
                typer.echo(f"Samples that SENAITE will not take are listed in {out.stem}-omitted.csv.")


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text) if text.lstrip().startswith(("[", "{")) else text
    except ValueError as error:
        raise typer.BadParameter(f"{text} is not JSON: {error}") from None
