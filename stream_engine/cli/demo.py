"""`stream-engine demo`."""

import contextlib
import logging
import shlex
from typing import Annotated

import typer

from stream_engine.cli import options, page

log = logging.getLogger(__name__)


def command(
    athletes: Annotated[
        int, typer.Option(metavar="N", min=1, max=10_000, help="Riders to simulate")
    ] = 1,
    seed: Annotated[int, typer.Option(metavar="N", help="Each seed gives other riders")] = 0,
    speed: options.Speed = None,
    duration: options.Duration = None,
    plan: options.PlanFile = None,
    jsonl: options.Jsonl = False,
    only: options.Only = None,
    broker: options.Broker = None,
    prefix: options.Prefix = None,
    data_dir: options.DataDir = None,
    dashboard: page.Enabled = None,
    port: page.Port = None,
    network: page.Network = False,
) -> None:
    """Run the whole live pipeline on simulated sensors.

    It starts a broker of its own unless given --broker, and stores nothing unless given --data-dir.
    """
    import asyncio

    from stream_engine.cli.live import serve, start_plan
    from stream_engine.outputs.broker import embedded_broker
    from stream_engine.pipeline.demo import simulate
    from stream_engine.pipeline.running import run_until_stopped

    kinds = options.kinds(only)
    live = simulate(athletes, seed, speed or 1, data_dir)
    shown = page.settings(live.config.dashboard, dashboard, port, network)
    if plan:
        start_plan(live, plan)

    async def main(stop: asyncio.Event) -> None:
        async with contextlib.nullcontext(broker) if broker else embedded_broker() as url:
            to = live.config.broker_settings(url, prefix)
            assert to
            topic = shlex.quote(f"{to.prefix}/#")
            log.info("Publishing to %s. To watch, in another terminal:", to.address)
            log.info("  mosquitto_sub -h %s -p %d -v -t %s", to.host, to.port, topic)
            await serve(live, stop, to, shown, kinds if jsonl else None, duration)

    run_until_stopped(main)
