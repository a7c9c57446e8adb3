"""`stream-engine report`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from stream_drivers.errors import UserError
from stream_drivers.files import Hints, find
from stream_engine.cli import options
from stream_engine.cli.hints import with_hints
from stream_engine.cli.interrupt import interruptible
from stream_engine.outputs.saving import check_page, save


@with_hints
@interruptible()
def command(
    file: Annotated[str, typer.Argument(metavar="FILE", help="One session")],
    hints: Hints,
    to: Annotated[
        Path | None,
        typer.Option(metavar="OUT.html", help="The page [default: FILE's name, in this folder]"),
    ] = None,
    force: options.Force = False,
    athlete: options.Whose = None,
    data_dir: options.DataDir = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Write one self-contained HTML report of a session."""
    source, *others = find(file, hints)
    if others:
        raise UserError(f"{file}: holds {len(others) + 1:,} sessions, and a report is of one")
    stem = Path(re.sub(r"(?i)\.gz$", "", source.file_name)).stem
    to = to or Path(f"{stem}.html")
    check_page(to, force)

    from stream_engine import report
    from stream_engine.outputs.words import printable
    from stream_engine.pipeline.take import Terms, read
    from stream_engine.settings.config import load
    from stream_engine.store.recording import Recording

    terms = Terms.of(load(config_file), athlete, data_dir, hints, ())
    content = read(source, hints)
    source.warn(*content.warnings)
    if isinstance(content, Recording):
        page = report.of_recorded(content, source.name, athlete)
    else:
        page = report.of_activity(content, terms.start(content), source.leads())
    save(to, page.encode(), force)
    print(printable(str(to)))
