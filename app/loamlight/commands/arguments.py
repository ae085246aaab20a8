"""What the commands that talk to a service share: their options, and the files that those name."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from loamlight.atomic import write_readable
from loamlight.commands.shared_options import MadeBy
from loamlight.errors import UnavailableError
from loamlight.schemas.readings import File, Quantity

if TYPE_CHECKING:
    from loamlight.client import Client
    from loamlight.schemas.predictions import ExportFormat
    from loamlight.watch import OrderWatcher, Watcher

Replicates = Annotated[str | None, typer.Option(help="Group scans: prefix, a number a sample, or table.")]
Fields = Annotated[list[str] | None, typer.Option("--field", help="Any other field of the request, as NAME=VALUE.")]
FormatOption = Literal["csv", "long", "wide", "xlsx", "senaite"] | None


def _connected(
    context: typer.Context,
    key: Annotated[str, typer.Option(envvar="LOAMLIGHT_KEY", help="Better given in the environment.")],
    url: Annotated[str, typer.Option(envvar="LOAMLIGHT_URL")] = "http://127.0.0.1:8000",
) -> "Client":
    from loamlight.client import Client  # here, so that --help need not wait for it

    return context.with_resource(Client(url, key))


def _upload_fields(
    quantity: Annotated[Quantity | None, typer.Option(help="For files that do not state it.")] = None,
    columns: Annotated[
        str | None, typer.Option(help="""Roles by header, as JSON such as {"Pit": "id"}, or @FILE that holds it.""")
    ] = None,
    field: Fields = None,
) -> dict[str, Any]:
    """`columns` is among them only if it is given, since a watched folder starts afresh whenever its fields change."""
    fields: dict[str, Any] = {"quantity": quantity}
    if columns:
        try:
            fields["columns"] = Path(columns[1:]).read_text("utf-8-sig") if columns.startswith("@") else columns
        except (OSError, UnicodeError) as error:
            raise typer.BadParameter(f"--columns cannot be read: {error}") from None
    return fields | pairs(field)


Service = Annotated["Client", MadeBy(_connected)]
UploadFields = Annotated[dict[str, Any], MadeBy(_upload_fields)]


def check_out(out: Path, inputs: list[Path]) -> None:
    if not out.parent.is_dir() or out.is_dir():
        raise typer.BadParameter("--out must name a file in a folder that exists")
    if out.exists() and any(out.resolve().is_relative_to(path.resolve()) for path in inputs):
        raise typer.BadParameter(f"--out would overwrite {out}, which is among the scans")


def save(path: Path, content: bytes) -> None:
    write_readable(path, content)
    typer.echo(f"Wrote {path}.")


def format_of(out: Path, given: FormatOption) -> "ExportFormat":
    return given or ("xlsx" if out.suffix == ".xlsx" else "csv")


def save_results(out: Path, given: FormatOption, download: Callable[["ExportFormat"], bytes]) -> None:
    from loamlight.client.exports import Export

    export, omitted = Export(download, format_of(out, given)), out.with_name(f"{out.stem}-omitted.csv")
    save(out, export.content)
    if export.units:
        typer.echo(export.units)
    if export.omitted:
        write_readable(omitted, export.omitted)
        typer.echo(f"Samples that SENAITE will not take are listed in {omitted.name}.")


def keep_watching(watcher: "Watcher | OrderWatcher", pause: float = 0.5) -> None:
    typer.echo(f"Watching {watcher.inbox}. Press Ctrl-C to stop.")
    while True:
        try:
            for outcome in watcher.poll():
                typer.echo(outcome)
        except (UnavailableError, OSError) as error:  # a restart or a lost network share passes
            typer.echo(f"Waiting: {error}", err=True)
            time.sleep(5)
        time.sleep(pause)


def files_in(paths: list[Path]) -> list[File]:
    """Files keep their paths from where those part, so that namesakes can be told apart."""
    found = (file for path in paths for file in sorted(path.rglob("*")) or [path] if file.is_file())
    files = [file.parent.resolve() / file.name for file in found]
    if not files:
        raise typer.BadParameter("there is no file in the folder")
    shared = os.path.commonpath([file.parent for file in files])
    return [File(file.relative_to(shared).as_posix(), file.read_bytes()) for file in files]


def pairs(fields: list[str] | None) -> dict[str, Any]:
    if wrong := [text for text in fields or () if "=" not in text]:
        raise typer.BadParameter(f"write {wrong[0]} as NAME=VALUE")
    return dict(text.split("=", 1) for text in fields or ())
