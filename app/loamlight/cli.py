"""The `loamlight` command."""

import gc
import sys

import typer

from loamlight.commands import administration, orders, remote, service
from loamlight.errors import LoamlightError

app = typer.Typer(
    help="Soil and plant properties from VIS-NIR spectra, with few laboratory analyses.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for commands in (service, remote, orders, administration):
    app.add_typer(commands.app)


def main() -> None:
    try:
        app()
    except (LoamlightError, OSError) as error:
        sys.exit("\n".join(error.problems) if isinstance(error, LoamlightError) else str(error))
    finally:
        gc.freeze()  # a last collection would take a fifth of a short command's time
