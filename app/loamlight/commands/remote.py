"""Commands that talk to a running service."""

import json
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from loamlight.commands import display
from loamlight.commands.arguments import (
    Fields,
    FormatOption,
    Replicates,
    Service,
    UploadFields,
    check_out,
    files_in,
    format_of,
    keep_watching,
    pairs,
    save_results,
)
from loamlight.commands.shared_options import Commands
from loamlight.errors import ConflictError

app = Commands()


@app.command()
def upload(
    dataset: str,
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Scans, lab sheets, archives or folders of them.")],
    client: Service,
    fields: UploadFields,
    replicates: Replicates = None,
) -> None:
    """Add scans and reference values to a data set, creating it if need be."""
    fields.setdefault("replicates", replicates)
    with display.progress_bar("Uploading") as progress:
        with suppress(ConflictError):
            typer.echo(f"Created the data set {client.create_dataset(dataset).name}.")
        report = client.upload(dataset, files_in(paths), progress=progress, **fields)
    display.print_upload(report)


@app.command()
def mapping(
    client: Service,
    fields: UploadFields,
    paths: Annotated[list[Path] | None, typer.Argument(exists=True, help="Tables, or folders of them.")] = None,
    remember: Annotated[bool, typer.Option("--remember", help="Read all tables with these headers so.")] = False,
    forget: Annotated[int | None, typer.Option(help="Delete the remembered mapping with this id.")] = None,
) -> None:
    """Show how each column of some tables is read or, without files, the mappings that are remembered."""
    if (paths and forget) or (remember and not paths):
        raise typer.BadParameter("--remember needs files, and --forget takes none")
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
    client: Service,
    sample: Annotated[list[str] | None, typer.Option(help="Only this sample's scans. Repeatable.")] = None,
    keep_corrections: Annotated[bool, typer.Option(help="Leave scans where the lab put them by hand.")] = True,
    average_disagreeing: Annotated[bool, typer.Option(help="Group scans even if their spectra disagree.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Form a data set's samples anew from the names of their scans, after showing what that would do."""
    rule: Any = int(replicates) if replicates.isdecimal() else replicates
    options = {"keep_corrections": keep_corrections, "average_disagreeing": average_disagreeing}
    display.print_regrouping(shown := client.regroup(dataset, rule, sample_ids=sample, dry_run=True, **options))
    if shown.samples and (yes or typer.confirm("Form these samples?", abort=True)):
        done = client.regroup(dataset, rule, sample_ids=sample, **options)
        typer.echo(f"Formed {len(done.samples)} samples.")


@app.command()
def train(
    dataset: str,
    property: Annotated[str, typer.Argument(help="With --panel, several separated by commas.")],
    client: Service,
    panel: Annotated[str | None, typer.Option(help="Train the properties together, as this panel.")] = None,
    model: Annotated[str | None, typer.Option(help="By default the property's name.")] = None,
    method: Annotated[str, typer.Option(help="auto, plsr, rf, lssvmr, co_lssvmr, svr or slr.")] = "auto",
    recipe: Annotated[str | None, typer.Option(help="A preset's name, or steps as JSON.")] = None,
    borrow: Annotated[
        list[str] | None, typer.Option(help="An archive to learn from too, as DATASET or DATASET:PROPERTY. Repeatable.")
    ] = None,
    promote: Annotated[bool, typer.Option("--promote", help="Serve the new version at once.")] = False,
    field: Fields = None,
) -> None:
    """Train the next version of a model or panel, and print its accuracy."""
    given = {"model": model or (None if panel else property), "method": method, "recipe": recipe, **pairs(field)}
    fields = {name: _json_or_text(text) for name, text in given.items() if text}
    if borrow:
        fields["borrow"] = [
            dict(zip(("dataset", "property"), archive.split(":", 1), strict=False)) for archive in borrow
        ]
    with display.progress_bar("Training") as progress:
        if panel:
            trained_panel = client.train_panel(dataset, property.split(","), panel, progress=progress, **fields)
            models = trained_panel.models
        else:
            models = [client.train(dataset, property, progress=progress, **fields)]
    if promote and panel:
        client.promote_panel(panel, trained_panel.version)
    elif promote:
        client.promote(models[0].model, models[0].version)
    for trained in models:
        display.print_training(trained.model_copy(update={"served": trained.served or promote}))


@app.command()
def adopt(dataset: str, client: Service) -> None:
    """Give samples that have a value and no scan the scans that they were predicted from."""
    done = client.adopt(dataset)
    typer.echo("\n".join([*done.notes, f"{done.adopted} samples joined the training data."]))


@app.command()
def control(
    sample_id: str,
    client: Service,
    mark: Annotated[bool, typer.Option("--mark", help="Make this id a control soil.")] = False,
    restart: Annotated[bool, typer.Option("--restart", help="Set its limits anew from the next runs.")] = False,
) -> None:
    """Show a control soil's latest checks, and each instrument's state."""
    if mark or restart:
        client.mark_control(sample_id, restart=restart)
    display.print_control(client.control(sample_id))


@app.command()
def study(
    kind: Literal["outliers", "learning_curve", "order_sweep", "compare", "survey"],
    dataset: str,
    out: Annotated[Path, typer.Option(dir_okay=False, help="The CSV file for the result's table.")],
    client: Service,
    field: Fields = None,
) -> None:
    """Run a survey or one of the studies' procedures, and save its table. The job's fields are given with --field."""
    check_out(out, [])
    with display.progress_bar(kind) as progress:
        job = client.submit(kind, dataset, **{name: _json_or_text(text) for name, text in pairs(field).items()})
        notes = client.wait(job.id, progress=progress)["notes"]
        out.write_bytes(client.job_table(job.id))
    typer.echo("\n".join([*notes, f"Wrote {out} from job {job.id}."]))


@app.command()
def predict(
    models: Annotated[str, typer.Argument(help="A model's name, or several separated by commas.")],
    client: Service,
    fields: UploadFields,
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
    replicates: Replicates = None,
) -> None:
    """Estimate properties from scans."""
    if bool(paths) == bool(watch) or (watch and not out):
        raise typer.BadParameter("give scans, or else --watch IN --out OUT")
    if only and (watch or not out):
        raise typer.BadParameter("--only needs --out FILE, and does not go with --watch")
    if out and not watch:
        check_out(out, paths or [])
    names = models.split(",")
    if panel:
        names, fields["panel"] = [], models
    if watch and out:
        from loamlight.watch import Watcher

        for name in names or [models]:  # a wrong name or key should fail now, not with the first scan
            client.panel(name) if panel else client.model(name)
        fields.setdefault("replicates", None)  # as a field, it groups the scans within each file
        keep_watching(Watcher(client, names, watch, out, format_of(out, format), level, settle, fields, replicates))
    fields.setdefault("replicates", replicates)
    with display.progress_bar("Predicting") as progress:
        run = client.predict(names, files_in(paths or []), level=level, progress=progress, **fields)
    for batch in run.batches:
        display.print_batch(batch)
    if out:
        save_results(out, format, partial(client.export, run.run_id, metadata=pairs(only)))


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text) if text.lstrip().startswith(("[", "{")) else text
    except ValueError as error:
        raise typer.BadParameter(f"{text} is not JSON: {error}") from None
