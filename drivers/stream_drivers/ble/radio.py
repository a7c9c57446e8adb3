"""One adapter's one scanner, which runs while a sensor is missing and is renewed if it dies."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Iterator
from typing import Protocol

from bleak import BleakScanner
from bleak.backends.device import BLEDevice
from bleak.backends.scanner import AdvertisementData

from stream_drivers.ble.availability import explain, on_adapter
from stream_drivers.ble.discovery import NO_SIGNAL_DBM, connected_already
from stream_drivers.ble.patience import Patience, cancelled
from stream_drivers.gatt import uuids

log = logging.getLogger(__name__)


class Seeker(Protocol):
    address: str

    def hear(self, device: BLEDevice) -> None:
        """The sensor can be connected to."""

    def hear_of_radio(self, trouble: str | None) -> None:
        """Why the radio cannot search, or `None` if it can."""


class Radio:
    def __init__(self, adapter: str | None, patience: Patience) -> None:
        self._adapter = adapter
        self._patience = patience
        self._seekers: dict[str, Seeker] = {}
        self._needed = asyncio.Event()
        self._needed_s = self._heard_s = 0.0
        self._deaf_s = patience.deaf_s
        self._trouble: str | None = None

    @contextlib.contextmanager
    def searching_for(self, seeker: Seeker) -> Iterator[None]:
        self._seekers[seeker.address] = seeker
        self._deaf_s = self._patience.deaf_s  # what ended its link may have ended the scan too
        self._needed.set()
        if self._trouble:
            seeker.hear_of_radio(self._trouble)
        try:
            yield
        finally:
            del self._seekers[seeker.address]
            self._needed_s = time.monotonic()
            if not self._seekers:
                self._needed.clear()

    async def run(self) -> None:
        while not cancelled():
            await self._needed.wait()
            try:
                await self._scan()
            except Exception as error:  # each system's back end has errors of its own
                self._tell(str(explain(error)))
                await asyncio.sleep(self._patience.retry_s)

    async def _scan(self) -> None:
        scanner = BleakScanner(self._hear, bluez=on_adapter(self._adapter))
        # A start is never given up: if it went through later, nothing could stop that scan, and
        # BlueZ would refuse every other.
        hung = str(explain(TimeoutError()))
        alarm = asyncio.get_running_loop().call_later(self._patience.call_s, self._tell, hung)
        try:
            await scanner.start()
        finally:
            alarm.cancel()
        try:
            self._tell(None)
            await self._watch()
        finally:
            with contextlib.suppress(Exception):  # the scan, or BlueZ itself, may be gone
                async with asyncio.timeout(self._patience.goodbye_s):
                    await scanner.stop()

    async def _watch(self) -> None:
        """Return when the scan is not needed, or seems to have died without a word."""
        patience = self._patience
        self._heard_s = time.monotonic()
        while self._seekers or time.monotonic() - self._needed_s < patience.linger_s:
            if time.monotonic() - self._heard_s > self._deaf_s:
                self._deaf_s = min(2 * self._deaf_s, patience.most_deaf_s)
                return
            for device in await connected_already(self._adapter, list(uuids.KINDS)):
                self._offer(device)
            await asyncio.sleep(patience.retry_s)

    def _hear(self, device: BLEDevice, advertisement: AdvertisementData) -> None:
        if advertisement.rssi != NO_SIGNAL_DBM:
            self._heard_s = time.monotonic()
            self._offer(device)

    def _offer(self, device: BLEDevice) -> None:
        if seeker := self._seekers.get(device.address.upper()):
            seeker.hear(device)

    def _tell(self, trouble: str | None) -> None:
        if trouble != self._trouble:
            log.warning("%s", trouble or "Bluetooth is back.")
        self._trouble = trouble
        for seeker in self._seekers.values():
            seeker.hear_of_radio(trouble)
