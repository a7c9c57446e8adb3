"""A running `BluetoothRig` with a receiver behind it, and ways to wait for what it does."""

import asyncio
import contextlib
import os
import time

from stream_drivers.ble.patience import Patience
from stream_drivers.ble.rig import BluetoothRig
from stream_drivers.gatt.receiver import Receiver
from stream_drivers.gatt.sensor import PlainSensor
from stream_drivers.rig import Link

# benchmarks/real_bluez.py sets this inside its virtual machine.
REAL_BLUEZ = os.environ.get("STREAM_ENGINE_TEST_BLUETOOTHD")
PERIOD_S = 0.5 if REAL_BLUEZ else 0.03  # between a peripheral's packets
_QUICK = Patience(retry_s=0.05, deaf_s=0.3, most_deaf_s=0.6, goodbye_s=5)


async def until(condition, timeout_s=120 if REAL_BLUEZ else 30):
    async with asyncio.timeout(timeout_s):
        while not condition():
            await asyncio.sleep(PERIOD_S / 6)


class Bench:
    def __init__(self, sensors, patience):
        self.rig = BluetoothRig(sensors, patience)
        self.receiver = Receiver(sensors)
        self.links, self.readings = [], []

    def pump(self):
        for event in self.rig.drain(time.monotonic()):
            self.links += [event] if isinstance(event, Link) else []
            self.readings += self.receiver.receive(event)

    def history(self, peripheral):
        self.pump()
        return [link.status for link in self.links if link.sensor == peripheral.address]

    def state(self, peripheral):
        self.pump()
        return next(s for s in self.receiver.statuses() if s.sensor == peripheral.address)

    async def reaches(self, status, *peripherals):
        await until(lambda: all(self.history(p)[-1:] == [status] for p in peripherals))

    async def reads(self, channel, value=None):
        """Wait for a new reading of this channel, and of this value if one is given."""
        self.pump()
        self.readings.clear()

        def came():
            self.pump()
            values = [r.value for r in self.readings if r.channel == channel and r.value == r.value]
            return values and (value is None or value in values)

        await until(came)


@contextlib.asynccontextmanager
async def running(*sensors, **patience):
    """Run a rig on these peripherals or settings. A real BlueZ gets the real patience."""
    sensors = [s if isinstance(s, PlainSensor) else PlainSensor(s.address) for s in sensors]
    bench = Bench(sensors, Patience() if REAL_BLUEZ else _QUICK._replace(**patience))
    task = asyncio.create_task(bench.rig.run())
    try:
        yield bench
    finally:
        task.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await task
        bench.pump()
