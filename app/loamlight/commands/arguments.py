"""What the commands that talk to a service share: their options, and the files that those name."""

import os
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from loamlight.errors import UnavailableError
from loamlight.schemas.readings import File, Quantity

if TYPE_CHECKING:
    from loamlight.client import Client
    from loamlight.watch import OrderWatcher, Watcher

LOCAL = "http://127.0.0.1:8000"
Url = Annotated[str, typer.Option(envvar="LOAMLIGHT_URL")]
Key = Annotated[str, typer.Option(envvar="LOAMLIGHT_KEY", help="Better given in the environment.")]
QuantityOption = Annotated[Quantity | None, typer.Option(help="For files that do not state it.")]
ColumnsOption = Annotated[
    str | None, typer.Option(help="""Roles by header, as JSON such as {"Pit": "id"}, or @FILE that holds it.""")
]
Replicates = Annotated[str | None, typer.Option(help="Group scans: prefix, a number a sample, or table.")]
Fields = Annotated[list[str] | None, typer.Option("--field", help="Any other field of the request, as NAME=VALUE.")]
FormatOption = Literal["csv", "long", "wide", "xlsx", "senaite"] | None
Settle = Annotated[float, typer.Option(min=0, help="Seconds for which a watched file must be unchanged.")]


def connected(url: str, key: str) -> "Client":
    from loamlight.client import Client  # here, so that --help need not wait for it

    return Client(url, key)


def check_out(out: Path, inputs: list[Path]) -> None:
    if not out.parent.is_dir() or out.is_dir():
        raise typer.BadParameter("--out must name a file in a folder that exists")
    if out.exists() and any(out.resolve().is_relative_to(path.resolve()) for path in inputs):
        raise typer.BadParameter(f"--out would overwrite {out}, which is among the scans")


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


def columns_field(given: str | None) -> dict[str, str]:
    """Empty if none is given, since a watched folder starts afresh whenever its fields change."""
    try:
        return {"columns": Path(given[1:]).read_text("utf-8-sig") if given[0] == "@" else given} if given else {}
    except (OSError, UnicodeError) as error:
        raise typer.BadParameter(f"--columns cannot be read: {error}") from None


def pairs(fields: list[str] | None) -> dict[str, Any]:
    if wrong := [text for text in fields or () if "=" not in text]:
        raise typer.BadParameter(f"write {wrong[0]} as NAME=VALUE")
    return dict(text.split("=", 1) for text in fields or ())
