"""The configured sensors of one process, and no others."""

import asyncio
import sys
from collections.abc import Iterable

from stream_drivers.ble.keeper import Keeper, Shared
from stream_drivers.ble.patience import Patience
from stream_drivers.ble.radio import Radio
from stream_drivers.gatt.sensor import SensorSettings
from stream_drivers.rig import Link, Packet, take_arrived


class BluetoothRig:
    """A `Rig` on bleak. `run` waits out every fault, and tells of each as a `Link`."""

    def __init__(self, sensors: Iterable[SensorSettings], patience: Patience | None = None) -> None:
        self._shared = Shared(patience or Patience(), on_waking=self._end_rests)
        adapters = _adapters(sensors)
        self._radios = {name: Radio(name, self._shared.patience) for name in {*adapters.values()}}
        self._keepers = {
            address: Keeper(address, self._radios[name], self._shared)
            for address, name in adapters.items()
        }

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for radio in self._radios.values():
                tasks.create_task(radio.run())
            for keeper in self._keepers.values():
                tasks.create_task(keeper.run())
            await asyncio.Event().wait()

    def drain(self, now_s: float) -> list[Packet | Link]:
        return take_arrived(self._shared.events, now_s)

    def set_power(self, sensor: str, power_w: float | None) -> None:
        if keeper := self._keepers.get(sensor.upper()):
            keeper.wishes.control.want(power_w)
            keeper.wishes.changed.set()

    def set_ecg(self, sensor: str, on: bool) -> None:
        if keeper := self._keepers.get(sensor.upper()):
            keeper.wishes.ecg = on
            keeper.wishes.changed.set()

    def rest(self, sensor: str) -> None:
        if keeper := self._keepers.get(sensor.upper()):
            keeper.rest()

    def release(self, released: bool) -> None:
        if released != self._shared.released:
            self._shared.released = released
            self._end_rests()

    def _end_rests(self) -> None:
        """A sensor that wakes means that a rider has come, who should wait for no other."""
        for keeper in self._keepers.values():
            keeper.end_rest()


def _adapters(sensors: Iterable[SensorSettings]) -> dict[str, str | None]:
    """The radio of each address. Only Linux has more than one."""
    named = {s.address.upper(): s.adapter if sys.platform == "linux" else None for s in sensors}
    # The system's own choice might be one of those named, and a radio can run only one scan.
    default = "hci0" if any(named.values()) else None
    return {address: adapter or default for address, adapter in named.items()}
