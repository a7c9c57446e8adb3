"""Keeps one sensor connected for as long as a run lasts."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from bleak.backends.device import BLEDevice

from stream_drivers.ble.connection import Connection, Wishes
from stream_drivers.ble.discovery import plain_name
from stream_drivers.ble.patience import Patience, cancelled
from stream_drivers.ble.radio import Radio
from stream_drivers.gatt.control import TrainerControl
from stream_drivers.gatt.sensor import MOST_BYTES_PER_S, FloodGate
from stream_drivers.rig import LINK_IS_UP, Link, LinkStatus, Packet

log = logging.getLogger(__name__)

MOST_QUEUED = 50_000  # packets, if nobody drains them
STALLED = "It stopped sending."
REFUSED = "It is in range, but the connection failed."
USELESS = "It offers no heart rate, power, cadence or speed."


@dataclass
class Shared:
    """What the keepers of one rig have in common."""

    patience: Patience
    on_waking: Callable[[], None]
    events: list[Packet | Link] = field(default_factory=list)
    connecting: asyncio.Lock = field(default_factory=asyncio.Lock)  # one attempt at a time
    released: bool = False


class Keeper:
    def __init__(self, address: str, radio: Radio, shared: Shared) -> None:
        self.address = address
        self.wishes = Wishes(TrainerControl(self._report))
        self._radio = radio
        self._shared = shared
        self._patience = shared.patience
        self._gate = FloodGate(2 * MOST_BYTES_PER_S)  # wider than a receiver's, which counts
        self._device: BLEDevice | None = None
        self._name: str | None = None
        self._status: LinkStatus | None = None
        self._detail: str | None = None
        self._heard_s = self._ended_s = time.monotonic()  # its last advertisement, and last link
        self._rest_until_s = -math.inf
        self._first_packet_s = self._patience.stall_s

    def rest(self) -> None:
        if self._status in LINK_IS_UP:
            self._rest_until_s = time.monotonic() + self._patience.rest_s
            self.wishes.changed.set()

    def end_rest(self) -> None:
        self._rest_until_s = -math.inf
        self.wishes.changed.set()

    def hear(self, device: BLEDevice) -> None:
        slept = time.monotonic() - self._heard_s > self._patience.asleep_s
        self._heard_s = time.monotonic()
        if slept:
            self._shared.on_waking()
        if not self._set_aside:
            self._device = device
            self.wishes.changed.set()

    def hear_of_radio(self, trouble: str | None) -> None:
        if trouble:
            self._report("no_bluetooth", trouble)
        elif self._status == "no_bluetooth":
            self._report("searching")

    async def run(self) -> None:
        self._report("searching")
        while not cancelled():
            while self._shared.released:
                self._report("released")
                await self.wishes.wait(None)
            if device := await self._search():
                await self._use(device)

    @property
    def _set_aside(self) -> bool:
        return self._shared.released or time.monotonic() < self._rest_until_s

    async def _search(self) -> BLEDevice | None:
        """Wait until the sensor is heard and is not resting, or until it is released."""
        self._device = None
        with self._radio.searching_for(self):
            while self._device is None and not self._shared.released:
                rest_s = self._rest_until_s - time.monotonic()
                if rest_s <= 0 and self._status == "released":
                    self._report("searching")
                await self.wishes.wait(rest_s if rest_s > 0 else None)
        return self._device

    async def _use(self, device: BLEDevice) -> None:
        self._name = plain_name(device) or self._name
        if time.monotonic() - self._ended_s > self._patience.rest_s:
            self.wishes.control.left_holding = False  # by now it may be another app's
        connection = Connection(device, self.wishes, self._deliver, self._patience)
        ending: tuple[LinkStatus, str | None] = ("released", None)  # also if we are cancelled
        try:
            ending = await self._hold(connection)
        except Exception as error:  # each system's back end has errors of its own
            log.debug("The link to %s failed", self.address, exc_info=error)
            ending = ("lost", REFUSED if connection.measured_s is None else None)
        finally:
            await connection.close()
            self._report(*ending)
        if ending[1] in (REFUSED, USELESS):
            await asyncio.sleep(self._patience.retry_s)
        if ending[1] == USELESS:
            self._rest_until_s = time.monotonic() + self._patience.rest_s
        self._heard_s = self._ended_s = time.monotonic()

    async def _hold(self, connection: Connection) -> tuple[LinkStatus, str | None]:
        """Connect and serve. Returns how the link ended."""
        async with self._shared.connecting:
            if self._set_aside:
                return "released", None
            await connection.connect()
        if not await connection.listen():
            return "lost", USELESS
        self._report("connected")
        if self.wishes.control.barred:
            self._report("control_lost", self.wishes.control.barred)
        began_s = time.monotonic()
        while connection.is_up and not self._set_aside:
            if (left_s := self._stalls_at_s(connection, began_s) - time.monotonic()) <= 0:
                # Some sensors say nothing until they move: those are not renewed for ever.
                self._first_packet_s = min(2 * self._first_packet_s, 16 * self._patience.stall_s)
                return "lost", STALLED
            if refusal := await connection.switch_ecg(self.wishes.ecg):
                self._report("connected", refusal)
            if not await connection.steer():
                await self.wishes.wait(min(left_s, self._patience.stall_s))
        return "released" if self._set_aside else "lost", None

    def _stalls_at_s(self, connection: Connection, began_s: float) -> float:
        if connection.measured_s is None:
            return began_s + self._first_packet_s
        self._first_packet_s = self._patience.stall_s
        return connection.measured_s + self._patience.stall_s

    def _deliver(self, characteristic: str, data: bytes) -> None:
        if self._status not in LINK_IS_UP:
            self._report("connected")
        now_s, events = time.monotonic(), self._shared.events
        if self._gate.admits(now_s, data) and len(events) < MOST_QUEUED:
            events.append(Packet(now_s, self.address, characteristic, data))

    def _report(self, status: LinkStatus, detail: str | None = None) -> None:
        if (status, detail) != (self._status, self._detail):
            self._status, self._detail = status, detail
            link = Link(time.monotonic(), self.address, status, self._name, detail)
            self._shared.events.append(link)
