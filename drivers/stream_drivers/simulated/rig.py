"""Simulated athletes behind the same interface as real sensors."""

import asyncio
import math

from stream_drivers.rig import REST_S, Link, Packet, take_arrived
from stream_drivers.simulated.athlete import Faults, Scenario, SimulatedAthlete
from stream_drivers.simulated.devices import Events, Strap, Trainer
from stream_drivers.simulated.ecg import EcgTrace

__all__ = ["Faults", "Scenario", "SimulatedRig"]


class SimulatedRig:
    """A `Rig` whose clock starts at 0 and runs only when it is drained.

    A command takes effect from the next whole second. An athlete depends on the seed and on their
    place in the list, and not on how many others there are.
    """

    def __init__(self, athletes: int = 1, seed: int = 0, scenario: Scenario | None = None) -> None:
        self._events: Events = []
        self._second = 0
        self._seed = seed
        self._released = False
        self.athletes = [
            SimulatedAthlete(number, seed, scenario or Scenario(), self._events)
            for number in range(1, athletes + 1)
        ]
        self._devices = {d.address: d for athlete in self.athletes for d in athlete.devices}

    async def run(self) -> None:
        await asyncio.Event().wait()

    def drain(self, now_s: float) -> list[Packet | Link]:
        while self._second < now_s:
            for athlete in self.athletes:
                athlete.live(self._second)
            self._second += 1
        return take_arrived(self._events, now_s)

    def set_power(self, sensor: str, power_w: float | None) -> None:
        if isinstance(trainer := self._devices.get(sensor), Trainer):
            trainer.want(power_w)

    def set_ecg(self, sensor: str, on: bool) -> None:
        if isinstance(strap := self._devices.get(sensor), Strap):
            strap.ecg = (strap.ecg or EcgTrace(abs(self._seed))) if on else None

    def rest(self, sensor: str) -> None:
        if (device := self._devices.get(sensor)) and device.connected:
            device.disconnect("released", self._second, self._second + REST_S)

    def release(self, released: bool) -> None:
        if released != self._released:
            self._released = released
            for device in self._devices.values():
                device.disconnect("released", self._second, math.inf if released else 0)
