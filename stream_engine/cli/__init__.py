"""The command line. Each command is the function `command` in the module of its name.

A command imports the engine inside that function, so that `--help` answers at once.
"""

import contextlib
import importlib
import logging
import os
import sys

import typer

from stream_drivers.errors import UserError

COMMANDS = (
    *("demo", "run", "scan", "replay", "fit", "report"),
    *("export", "history", "doctor", "service"),
)


class _StandardError(logging.Handler):
    """Looks `sys.stderr` up each time, so that a live view can keep the log above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        with contextlib.suppress(OSError):
            print(self.format(record), file=sys.stderr, flush=True)


def build() -> typer.Typer:
    app = typer.Typer(
        help="A real-time engine for heart-rate straps and power meters.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(lambda: None)
    for name in COMMANDS:
        app.command(name)(importlib.import_module(f"{__name__}.{name}").command)
    return app


def main() -> None:
    # The matrices here are tiny: a pool of BLAS threads only slows the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    logging.basicConfig(format="%(message)s", handlers=[_StandardError()])
    for package in ("stream_engine", "stream_drivers"):
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        build()(prog_name="stream-engine")
    except UserError as error:
        sys.exit(str(error))
