"""One link to one sensor, from connecting to disconnecting."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from bleak import BleakClient
from bleak.backends.characteristic import BleakGATTCharacteristic
from bleak.backends.device import BLEDevice
from bleak.exc import BleakError, BleakGATTProtocolError

from stream_drivers.ble.patience import Patience
from stream_drivers.gatt import polar, uuids
from stream_drivers.gatt.control import TrainerControl
from stream_drivers.gatt.layout import BadPacket

_READ_ONCE = (uuids.MACHINE_FEATURE, uuids.POWER_RANGE, uuids.POWER_FEATURE, uuids.BATTERY)


@dataclass
class Wishes:
    """What is wanted of a sensor, from one link to the next."""

    control: TrainerControl
    ecg: bool = False
    ecg_may_run: bool = False  # it was started, and no stop has been answered since
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    async def wait(self, most_s: float | None) -> None:
        """Sleep until something may have changed."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(most_s):
                await self.changed.wait()
        self.changed.clear()


class Connection:
    """It only reads and listens until a power or an ECG is wanted."""

    def __init__(
        self,
        device: BLEDevice,
        wishes: Wishes,
        deliver: Callable[[str, bytes], None],
        patience: Patience,
    ) -> None:
        self._wishes = wishes
        self._deliver = deliver
        self._patience = patience
        self._client = BleakClient(
            device, lambda _: wishes.changed.set(), timeout=patience.connect_s
        )
        self._offered: dict[str, BleakGATTCharacteristic] = {}
        self._subscribed: set[str] = set()
        self._ecg_asked: bool | None = None if wishes.ecg_may_run else False
        self._ecg_answer: polar.EcgAnswer | None = None
        self._answer_s = patience.answer_s
        self._closed = False
        self.measured_s: float | None = None  # when the last measurement came

    @property
    def is_up(self) -> bool:
        return self._client.is_connected

    async def connect(self) -> None:
        # bleak's own timeout tidies up through BlueZ, which may be what has hung.
        async with asyncio.timeout(self._patience.connect_s + self._patience.goodbye_s):
            await self._client.connect()
        offered = self._client.services.characteristics.values()
        self._offered = {uuids.short(each.uuid): each for each in offered}

    async def listen(self) -> bool:
        """Read what is fixed, and subscribe. Returns whether there is any measurement to be had."""
        for name in filter(self._offered.__contains__, _READ_ONCE):
            with contextlib.suppress(BleakError):  # none of them is needed
                async with asyncio.timeout(self._patience.call_s):
                    data = await self._client.read_gatt_char(self._offered[name])
                self._take(name, bytes(data))
        refusal = None
        for name in (*uuids.MEASUREMENTS, uuids.BATTERY):
            try:
                await self._subscribe(name)
            except BleakError as error:  # one that is locked must not cost us the others
                refusal = error
        listening = not self._subscribed.isdisjoint(uuids.MEASUREMENTS)
        if refusal and not listening:
            raise refusal
        return listening

    async def steer(self, leaving: bool = False) -> bool:
        """Send a trainer its next command, and wait for the answer. Returns whether one was due."""
        control = self._wishes.control
        if uuids.CONTROL_POINT not in self._offered or not (data := control.next_command(leaving)):
            return False
        with contextlib.suppress(BleakGATTProtocolError):
            await self._subscribe(uuids.MACHINE_STATUS)
            await self._command(uuids.CONTROL_POINT, data, lambda: control.in_flight is None)
        self._give_up_on_answer()
        return True

    async def switch_ecg(self, on: bool) -> str | None:
        """Start or stop the ECG, once for each change. Returns what went wrong, if anything."""
        if uuids.ECG_CONTROL not in self._offered or on == self._ecg_asked:
            return None
        self._ecg_asked, self._ecg_answer = on, None
        self._wishes.ecg_may_run = True
        try:
            await self._ask_for_ecg(on)
        except BleakError:  # some straps want to be paired first
            with contextlib.suppress(BleakError, TimeoutError, NotImplementedError):
                async with asyncio.timeout(self._patience.connect_s):
                    await self._client.pair()
                await self._ask_for_ecg(on)
        answer = self._ecg_answer
        self._wishes.ecg_may_run = on or answer is None
        if on and not (answer and answer.ok):
            return "The strap refused to stream its ECG; its RR intervals are still read."
        return None

    async def close(self) -> None:
        """Free a trainer, stop an ECG, and disconnect. Only a cancellation interrupts it."""
        try:
            with contextlib.suppress(Exception):
                async with asyncio.timeout(self._patience.goodbye_s):
                    await self._leave_as_found()
        finally:
            self._closed = True
            self._wishes.control.forget_link()
            # Needed after a dropped link too: nothing else closes its D-Bus socket.
            with contextlib.suppress(Exception):
                async with asyncio.timeout(self._patience.goodbye_s):
                    await self._client.disconnect()

    async def _leave_as_found(self) -> None:
        self._answer_s = self._patience.goodbye_s / 5  # a mute trainer must still get each step
        await self._until(lambda: self._wishes.control.in_flight is None)
        self._give_up_on_answer()
        while self.is_up and await self.steer(leaving=True):
            pass
        if self.is_up:
            await self.switch_ecg(False)

    def _give_up_on_answer(self) -> None:
        if self._wishes.control.in_flight is not None and self.is_up:
            self._wishes.control.fail()

    async def _ask_for_ecg(self, on: bool) -> None:
        await self._subscribe(uuids.ECG_DATA)
        data = polar.START_ECG if on else polar.STOP_ECG
        await self._command(uuids.ECG_CONTROL, data, lambda: self._ecg_answer is not None)

    async def _command(self, name: str, data: bytes, answered: Callable[[], bool]) -> None:
        await self._subscribe(name)
        async with asyncio.timeout(self._patience.call_s):
            await self._client.write_gatt_char(self._offered[name], data, response=True)
        await self._until(answered)

    async def _until(self, done: Callable[[], bool]) -> None:
        end_s = time.monotonic() + self._answer_s
        while self.is_up and not done() and (left_s := end_s - time.monotonic()) > 0:
            await self._wishes.wait(left_s)
        self._wishes.changed.set()  # a wish may have changed meanwhile

    async def _subscribe(self, name: str) -> None:
        offered = self._offered.get(name)
        if offered is None or name in self._subscribed:
            return
        if {"notify", "indicate"}.intersection(offered.properties):
            async with asyncio.timeout(self._patience.call_s):
                await self._client.start_notify(
                    offered, lambda _, data: self._take(name, bytes(data))
                )
            self._subscribed.add(name)

    def _take(self, name: str, data: bytes) -> None:
        if self._closed:
            return
        if name in uuids.MEASUREMENTS:
            self.measured_s = time.monotonic()
        elif name == uuids.ECG_CONTROL:
            with contextlib.suppress(BadPacket):
                self._ecg_answer = polar.EcgAnswer.decode(data)
            self._wishes.changed.set()
        elif name != uuids.ECG_DATA:
            self._wishes.control.hear(name, data)
            self._wishes.changed.set()
        self._deliver(name, data)
