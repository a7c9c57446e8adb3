"""`stream-engine export`."""

from pathlib import Path
from typing import Annotated

import typer

from stream_drivers.errors import UserError
from stream_drivers.files import Hints, find
from stream_engine.cli import options
from stream_engine.cli.hints import with_hints
from stream_engine.cli.interrupt import interruptible


@with_hints
@interruptible()
def command(
    file: Annotated[str, typer.Argument(metavar="FILE", help="Anything that replay reads")],
    to: Annotated[Path, typer.Option(metavar="OUT", help="A .fit, .csv or .txt (RR) file")],
    hints: Hints,
    force: options.Force = False,
) -> None:
    """Write a session as FIT, CSV or plain RR text."""
    from stream_engine.outputs.export import check_target, export
    from stream_engine.store.recording import load_activity

    check_target(to, overwrite=force)
    source, *others = find(file, hints)
    if others:
        raise UserError(f"{file}: holds {len(others) + 1} files, and export takes one session")
    activity = load_activity(source, hints)
    if to.exists() and to.samefile(source.path):
        raise UserError(f"{to}: is the file being read; an export keeps less, so name another")
    source.warn(*activity.warnings)
    export(activity, to, overwrite=force)
