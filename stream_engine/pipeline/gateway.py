"""The live loop on real sensors."""

import contextlib
from pathlib import Path

from stream_drivers.ble import BluetoothOff, check_bluetooth
from stream_drivers.ble.rig import BluetoothRig
from stream_drivers.errors import UserError
from stream_engine.pipeline.clock import Clock
from stream_engine.pipeline.live import Live
from stream_engine.settings.config import Config


async def gateway(config: Config, config_name: str, data_dir: Path) -> Live:
    if not (config.athletes and config.sensors()):
        raise UserError(f"{config_name} names no athlete with sensors: run `stream-engine scan`")
    with contextlib.suppress(BluetoothOff):  # the rig says so, and waits for it to come on
        await check_bluetooth()
    return Live(config, BluetoothRig(config.sensors()), Clock(), data_dir)
