"""Commands that run the service."""

import signal
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()

Host = Annotated[str, typer.Option(help="0.0.0.0 serves other machines too.")]


@app.command()
def serve(
    host: Host = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(min=0, max=64, help="Job workers; 0 for none.")] = 1,
) -> None:
    """Migrate the database, then run the API, the workbench and job workers."""
    from loamlight import server
    from loamlight.settings import load_settings

    with server.running(load_settings(), host, port, workers):
        server.wait_for_stop()


@app.command()
def worker() -> None:
    """Run one job worker alone. It needs only the database and the data folder."""
    from loamlight.jobs import queue
    from loamlight.jobs.worker import run_worker
    from loamlight.logs import configure_logging
    from loamlight.settings import load_settings
    from loamlight.store.database import Store, patiently

    store = Store(load_settings())
    configure_logging(store.settings.log_level)
    patiently(lambda: queue.migrate(store))
    run_worker(store, signal.SIGTERM, signal.SIGINT)


@app.command()
def demo(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 0,
    exit: Annotated[bool, typer.Option("--exit", help="Stop after the report.")] = False,
) -> None:
    """Serve from a scratch folder, take an order of real soils to its report, and print the address."""
    from loamlight.demo.run import run_demo

    run_demo(port, keep_serving=not exit)


@app.command()
def examples(folder: Annotated[Path, typer.Argument(file_okay=False)]) -> None:
    """Write the tutorial's files of real soils into a folder."""
    from loamlight.demo.examples import write_examples

    for path in write_examples(folder):
        typer.echo(path)
