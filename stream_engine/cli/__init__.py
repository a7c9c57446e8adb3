"""The command line. Each command is the function `command` in the module of its name.

A command imports the engine inside that function, so that `--help` answers at once.
"""

import importlib
import importlib.util
import logging
import sys

import typer

from stream_drivers.errors import UserError

COMMANDS = (
    *("demo", "run", "scan", "replay", "fit", "report"),
    *("export", "history", "doctor", "service"),
)


def main() -> None:
    logging.basicConfig(format="%(message)s")
    for package in ("stream_engine", "stream_drivers"):
        logging.getLogger(package).setLevel(logging.INFO)
    app = typer.Typer(
        help="A real-time engine for heart-rate straps and power meters.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(lambda: None)
    for name in COMMANDS:
        if importlib.util.find_spec(f"{__name__}.{name}"):
            app.command(name)(importlib.import_module(f"{__name__}.{name}").command)
    try:
        app(prog_name="stream-engine")
    except UserError as error:
        sys.exit(str(error))
