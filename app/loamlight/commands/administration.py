"""Commands that work on the database directly, so they need no key and no running service."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from pydantic import TypeAdapter

from loamlight.commands.display import print_table
from loamlight.errors import NotFoundError, UnavailableError, validated
from loamlight.schemas.access import KeyRequest, Role

if TYPE_CHECKING:
    from loamlight.store.database import Store

app = typer.Typer()
keys_app = typer.Typer(help="Create, list and revoke API keys.", no_args_is_help=True)
app.add_typer(keys_app, name="keys")

ACTOR = "(command line)"


@contextmanager
def _store(*, must_exist: bool = True) -> Iterator["Store"]:
    from loamlight.jobs import queue
    from loamlight.settings import load_settings
    from loamlight.store.database import SQLITE_FILE, Store

    settings = load_settings()
    if must_exist and not settings.database_url and not (settings.data_dir / SQLITE_FILE).exists():
        raise NotFoundError(
            f"{settings.data_dir} holds no Loamlight data; set LOAMLIGHT_DATA_DIR as the service has it."
        )
    with closing(Store(settings)) as store:
        queue.migrate(store)
        yield store


@keys_app.command("create")
def create_key(
    name: str,
    role: Role = "predictor",
    client: Annotated[str | None, typer.Option(help="For the role client: whose reports the key reads.")] = None,
    expires: Annotated[datetime | None, typer.Option(help="When it stops working, in UTC.")] = None,
) -> None:
    """Print a new key. It cannot be shown again."""

    from loamlight.lab.access import keys

    wanted = {"name": name, "role": role, "client": client, "expires_at": expires}
    with _store() as store, store.write(ACTOR) as db:
        created = keys.create(db, **dict(validated(TypeAdapter(KeyRequest), wanted, "key")))
    typer.echo(created.key)


@keys_app.command("list")
def list_keys() -> None:
    """Show every key's name and role."""
    from loamlight.lab.access import keys
    from loamlight.store.queries import Window

    with _store() as store, store.read() as db:
        found = keys.page(db, Window(limit=10_000)).items
    rows = [
        (
            key.name,
            key.role,
            key.client,
            *(day and f"{day:%F}" for day in (key.created_at, key.expires_at, key.revoked_at)),
        )
        for key in found
    ]
    print_table(["Name", "Role", "Client", "Created", "Expires", "Revoked"], rows)


@keys_app.command("revoke")
def revoke_key(name: str) -> None:
    """Make a key stop working."""
    from loamlight.lab.access import keys

    with _store() as store, store.write(ACTOR) as db:
        keys.revoke(db, name)
    typer.echo(f"Revoked {name}.")


@app.command()
def backup(file: Annotated[Path, typer.Argument(dir_okay=False, help="The zip file to write.")]) -> None:
    """Write the data, models and history to one file. The service may keep running."""
    from loamlight.store.backup import back_up

    with _store() as store:
        damage = back_up(store, file)
    if damage:
        raise UnavailableError(f"Wrote {file}, but without these models:", *damage)
    typer.echo(f"Wrote {file}.")


@app.command()
def restore(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Load a backup into a new data folder or an empty Postgres database."""
    from loamlight.jobs import lifecycle
    from loamlight.jobs.queue import Queue
    from loamlight.lab.webhooks import receivers
    from loamlight.store import backup
    from loamlight.store.queries import Window

    with _store(must_exist=False) as store, closing(Queue(store)) as queue, store.write(ACTOR) as db:
        backup.restore(db, file)
        for job_id in lifecycle.unfinished(db):
            queue.enqueue(db, job_id)
        webhooks = receivers.page(db, Window(limit=1)).total
    typer.echo(f"Restored {file}. Its keys work as before.")
    if webhooks:
        typer.echo("Its webhooks are paused. If this is the live service, resume each: POST /v1/webhooks/ID/resume.")


@app.command()
def compact() -> None:
    """Rewrite the database without its unused space. Stop the service first."""
    with _store() as store:
        store.compact()
    typer.echo("Compacted the database.")
