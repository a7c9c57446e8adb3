"""Which sensors are in range."""

import asyncio
import contextlib
from typing import NamedTuple

from bleak import BleakAdapter, BleakScanner
from bleak.backends.device import BLEDevice
from bleak.backends.scanner import AdvertisementData

from stream_drivers.ble.availability import explain, on_adapter
from stream_drivers.ble.patience import Patience
from stream_drivers.gatt import uuids

NO_SIGNAL_DBM = -127  # bleak's value when BlueZ tells of a device that it has not just heard


class Found(NamedTuple):
    address: str
    name: str | None
    kinds: tuple[str, ...]
    signal_dbm: int | None  # unknown for one that is connected to this machine already


def plain_name(device: BLEDevice) -> str | None:
    """A device's name, which anybody in range can choose, without control characters."""
    return "".join(filter(str.isprintable, device.name or "")).strip()[:64] or None


async def connected_already(adapter: str | None, services: list[str]) -> list[BLEDevice]:
    """The sensors that another app, or a killed process, has connected. They do not advertise."""
    async with asyncio.timeout(Patience().call_s):
        radio = await BleakAdapter.get(bluez={"adapter": adapter} if adapter else {})
        with contextlib.suppress(Exception):  # a system that cannot list them can still scan
            return await radio.get_connected_devices(services)
    return []


async def discover(duration_s: float, adapter: str | None = None) -> list[Found]:
    """The sports sensors that are heard or already connected, the strongest signal first."""
    found: dict[str, Found] = {}

    def note(device: BLEDevice, services: list[str], signal_dbm: int | None) -> None:
        address = device.address.upper()
        known = found.get(address, Found(address, None, (), None))
        kinds = {*known.kinds, *(uuids.KINDS.get(uuids.short(uuid)) for uuid in services)}
        if in_order := tuple(kind for kind in uuids.KINDS.values() if kind in kinds):
            name = plain_name(device) or known.name
            found[address] = Found(address, name, in_order, signal_dbm or known.signal_dbm)

    def hear(device: BLEDevice, advertisement: AdvertisementData) -> None:
        if advertisement.rssi != NO_SIGNAL_DBM:
            note(device, advertisement.service_uuids, advertisement.rssi)

    try:
        async with asyncio.timeout(duration_s + Patience().call_s):
            async with BleakScanner(hear, bluez=on_adapter(adapter)):
                await asyncio.sleep(duration_s)
            for service in uuids.KINDS:
                for device in await connected_already(adapter, [service]):
                    note(device, [service], None)
    except Exception as error:  # each system's back end has errors of its own
        raise explain(error) from error
    return sorted(found.values(), key=lambda sensor: -(sensor.signal_dbm or 0))
