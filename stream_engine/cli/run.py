"""`stream-engine run`."""

import logging
from typing import Annotated

import typer

from stream_drivers.errors import UserError
from stream_engine.cli import options, page

log = logging.getLogger(__name__)


def command(
    config_file: options.ConfigFile = None,
    athlete: Annotated[
        str | None, typer.Option(metavar="ID", help="Serve only this athlete of the config")
    ] = None,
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
    """Run the live pipeline on the sensors in the config."""
    import asyncio

    from msgspec import structs

    from stream_engine.outputs.service.secrets import adopt
    from stream_engine.settings.config import default_path, load

    where = config_file or default_path()
    adopt(where)  # the secrets that the service would be given
    config, kinds = load(config_file), options.kinds(only)
    if athlete:
        if athlete not in config.athletes:
            raise UserError(f"{where} has no athlete {athlete!r}")
        config = structs.replace(config, athletes={athlete: config.athletes[athlete]})
    to, folder = config.broker_settings(broker, prefix), config.data_path(data_dir)
    shown = page.settings(config.dashboard, dashboard, port, network)

    async def main(stop: asyncio.Event) -> None:
        from stream_engine.cli.live import serve, start_plan
        from stream_engine.pipeline.gateway import gateway

        live = await gateway(config, str(where), folder)
        if plan:
            start_plan(live, plan)
        if not to:
            log.info("No broker is set, so nothing is published. Recording to %s", folder)
        await serve(live, stop, to, shown, kinds if jsonl else None, duration, live.outbox)

    from stream_engine.pipeline.running import run_until_stopped

    run_until_stopped(main)
