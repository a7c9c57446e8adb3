"""What `demo` and `run` share: the outputs of a live loop, and its plan."""

import asyncio
import contextlib
import gc
import logging
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

from stream_drivers.errors import UserError
from stream_engine.coaching.workout import refusal
from stream_engine.dashboard import Dashboard, listen
from stream_engine.messages.coaching import Command
from stream_engine.outputs.base import Output
from stream_engine.outputs.jsonl import JsonLines
from stream_engine.outputs.queue import Threaded
from stream_engine.outputs.words import EventLines
from stream_engine.pipeline.live import Live
from stream_engine.settings.broker import BrokerSettings
from stream_engine.settings.dashboard import DashboardSettings

log = logging.getLogger(__name__)


def start_plan(live: Live, path: Path) -> None:
    """Coach every athlete's first session. A plan that nobody can ride is refused at once."""
    from stream_engine.coaching import plans

    try:
        with path.open("rb") as file:
            plan = plans.parse(str(path), file.read(plans.MAX_BYTES + 1))
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    refusals = (refusal(plan, lane.settings.thresholds) for lane in live.lanes.values())
    if (first := next(refusals, None)) and all(refusals):
        raise UserError(f"{path}: {first}")
    for lane in live.lanes.values():
        lane.command(Command("start", plan), lapses=False)


@contextlib.contextmanager
def open_dashboard(live: Live, settings: DashboardSettings) -> Iterator[Dashboard]:
    """Listen, and say where. The token goes to a terminal, and never to a log."""
    with listen(settings) as listener:
        dashboard = Dashboard(live, settings, listener)
        moved = settings.port not in (0, dashboard.port)
        log.info("Dashboard: %s%s", dashboard.url, f" (port {settings.port} is taken)" * moved)
        if dashboard.pairing:
            log.info("Other devices need its token, at %s", dashboard.pairing.url)
            if sys.stderr.isatty():
                print(dashboard.pairing.as_text(), end="", file=sys.stderr)
        yield dashboard


async def serve(
    live: Live,
    stop: asyncio.Event,
    broker: BrokerSettings | None,
    dashboard: DashboardSettings,
    jsonl: Collection[str] | None,
    duration_s: float | None,
    outbox: Path | None = None,
) -> None:
    """Run until stopped, showing the session and publishing it."""
    loop = asyncio.get_running_loop()
    with contextlib.ExitStack() as stack:
        stack.enter_context(live.ready())
        if dashboard.enabled:
            live.outputs.append(stack.enter_context(open_dashboard(live, dashboard)))
        if broker:
            from stream_engine.outputs.mqtt import Publisher

            names = {athlete: lane.settings.name for athlete, lane in live.lanes.items()}
            publisher = Publisher(
                broker, athletes=names, outbox=outbox, on_command=live.command_json
            )
            live.outputs.append(publisher)
        lines: Output | None = None
        if jsonl:
            lines = JsonLines(jsonl, lambda: loop.call_soon_threadsafe(stop.set))
        elif sys.stdout.isatty():
            from stream_engine.outputs.terminal import TerminalView

            live.outputs.append(view := TerminalView(live.lanes))
            stack.enter_context(view.live)
        elif not outbox:  # a gateway's standard output is the system's log: no place for a pulse
            lines = EventLines()
        if lines:
            live.outputs.append(lines if live.clock.fast else Threaded(lines))
        gc.freeze()  # so that no collection walks the libraries in mid-ride
        await live.run(stop, duration_s)
    if broker and publisher.undelivered:
        counts = publisher.undelivered, publisher.kept
        log.warning(
            "%d messages did not reach the broker; %d are kept for the next start.", *counts
        )
