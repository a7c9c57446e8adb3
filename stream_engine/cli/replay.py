"""`stream-engine replay`."""

import contextlib
import logging
import sys
from collections.abc import Callable, Iterator
from typing import Annotated

import typer

from stream_drivers.errors import UserError
from stream_drivers.files import Hints, Source, find
from stream_engine.cli import options
from stream_engine.cli.hints import with_hints

log = logging.getLogger(__name__)
PREFIX = "stream-engine-replay"
INTERRUPTED = 130  # the status that a shell gives for Ctrl-C


@with_hints
def command(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Files, folders or zips")],
    hints: Hints,
    jsonl: options.Jsonl = False,
    only: options.Only = None,
    learn: Annotated[bool, typer.Option("--learn", help="Update the athlete's model")] = False,
    athlete: options.Whose = None,
    speed: options.Speed = None,
    broker: options.Broker = None,
    prefix: options.Prefix = PREFIX,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers")
    ] = None,
    data_dir: options.DataDir = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Run recorded sessions through the engine."""
    import asyncio

    from stream_engine.outputs.base import Output
    from stream_engine.outputs.jsonl import JsonLines
    from stream_engine.outputs.words import SummaryLines
    from stream_engine.pipeline.replay import Replay
    from stream_engine.pipeline.running import run_until_stopped
    from stream_engine.pipeline.take import Terms
    from stream_engine.settings.config import load

    if cluster and (learn or speed):
        raise UserError("--cluster runs files side by side, so it takes no --learn or --speed")
    config, kinds = load(config_file), options.kinds(only)
    settings = config.athlete(athlete or "me")
    sources, unfound = _sources(files, hints)

    async def main(stop: asyncio.Event) -> int:
        # A reader that has seen enough, such as `head`, does not end the learning.
        lines = JsonLines(kinds, (lambda: None) if learn else stop.set)
        outputs: list[Output] = [lines if jsonl else SummaryLines()]
        if broker and (to := config.broker_settings(broker, prefix)):
            from stream_engine.outputs.mqtt import Publisher

            outputs.append(publisher := Publisher(to))
        wanted = frozenset(kind for output in outputs for kind in output.kinds)
        terms = Terms(athlete, settings, hints=hints, kinds=wanted)
        with contextlib.ExitStack() as stack:
            replay = Replay(terms, outputs, config.data_path(data_dir), stop, learn, speed)
            replay.on_file = stack.enter_context(_progress(len(sources), jsonl))
            if cluster:
                from stream_engine.pipeline.cluster import connect

                replay.cluster, replay.ahead = stack.enter_context(connect(cluster))
            await replay.run(sources)
        if broker and publisher.undelivered:
            raise UserError(f"{publisher.undelivered} messages did not reach the broker")
        if replay.refused + unfound:
            return 1
        # To stop a paced replay, or to stop reading, is the usual way to end it.
        if replay.done < len(sources) and (learn or not (speed or lines.closed)):
            log.warning("Stopped after %d of %d files.", replay.done, len(sources))
            return INTERRUPTED
        return 0

    raise typer.Exit(run_until_stopped(main))


def _sources(paths: list[str], hints: Hints) -> tuple[list[Source], int]:
    sources, unfound = [], 0
    for path in paths:
        try:
            sources += find(path, hints)
        except UserError as error:
            log.error("%s", error)
            unfound += 1
    return sources, unfound


@contextlib.contextmanager
def _progress(files: int, jsonl: bool) -> Iterator[Callable[[], None]]:
    if files < 2 or not sys.stderr.isatty() or (jsonl and sys.stdout.isatty()):
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as progress:
        task = progress.add_task(f"{files} files", total=files)
        yield lambda: progress.advance(task)
