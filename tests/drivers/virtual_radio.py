"""A real bluetoothd and kernel stack on a virtual controller, with bumble peripherals in range.

It has the verbs of `FakeBlueZ`. It needs /dev/vhci, so it runs in benchmarks/real_bluez.py's guest.
"""

import asyncio
import contextlib
import os

from bumble import gatt, hci
from bumble.controller import Controller
from bumble.core import UUID, AdvertisingData
from bumble.device import Device
from bumble.host import Host
from bumble.link import LocalLink
from bumble.transport import open_transport
from dbus_fast import Message, MessageType, Variant
from dbus_fast.aio import MessageBus

from tests.drivers.bench import REAL_BLUEZ
from tests.drivers.peripherals import long_uuid
from tests.drivers.private_bus import PrivateBus


class Air(LocalLink):
    def send_acl_data(self, sender, address, transport, data):
        """Send from the link's own address: Linux changes the controller's for each scan."""
        link, receiver = sender.le_connections.get(address), self.find_le_controller(address)
        if link and receiver:
            deliver = receiver.on_link_acl_data
            asyncio.get_running_loop().call_soon(deliver, link.self_address, transport, data)


class Adapter(Controller):
    """Fills the gaps in bumble's controller that Linux would trip over."""

    # With either of these, Linux waits for an event that bumble never sends.
    le_features = Controller.le_features & ~(
        hci.LeFeatureMask.LL_PRIVACY | hci.LeFeatureMask.LE_EXTENDED_ADVERTISING
    )

    def on_hci_reset_command(self, command):
        self.le_scan_enable, self.pending_le_connection = False, None
        return super().on_hci_reset_command(command)

    def on_hci_le_create_connection_cancel_command(self, command):
        if pending := self.pending_le_connection:
            self.pending_le_connection = None
            unset = ("connection_interval", "peripheral_latency", "supervision_timeout")
            ended = hci.HCI_LE_Connection_Complete_Event(
                status=hci.HCI_ErrorCode.UNKNOWN_CONNECTION_IDENTIFIER_ERROR,
                connection_handle=0,
                role=hci.Role.CENTRAL,
                peer_address_type=pending.peer_address_type,
                peer_address=pending.peer_address,
                central_clock_accuracy=0,
                **dict.fromkeys(unset, 0),
            )
            asyncio.get_running_loop().call_soon(self.send_hci_packet, ended)
        return super().on_hci_le_create_connection_cancel_command(command)


class OnAir:
    """One scripted peripheral, served by bumble."""

    def __init__(self, peripheral, air):
        self.peripheral, self.in_range = peripheral, True
        controller = Controller(peripheral.name, link=air)
        address = hci.Address(peripheral.address)
        self.device = Device(peripheral.name, address, host=Host(controller, controller))
        self._characteristics, self._outbox = {}, asyncio.Queue()
        for service, offered in peripheral.services.items():
            served = [self._serve(name, flags) for name, flags in offered.items()]
            self.device.add_service(gatt.Service(_uuid(service), served))
        self.device.on("connection", self._on_connection)
        peripheral.notify = lambda *packet: self._outbox.put_nowait(packet)

    async def run(self):
        await self.device.power_on()
        await asyncio.gather(self._tick(), self._send())

    async def drop(self):
        for connection in list(self.device.connections.values()):
            await connection.disconnect()

    def _serve(self, name, flags):
        peripheral = self.peripheral
        value = gatt.CharacteristicValue(
            read=lambda _: peripheral.values[name],
            write=lambda _, data: peripheral.on_write(name, bytes(data)),
        )
        properties = gatt.Characteristic.Properties.from_string(",".join(flags).upper())
        served = gatt.Characteristic(_uuid(name), properties, "READABLE,WRITEABLE", value)

        @served.on("subscription")
        def note(_, notify, indicate):
            (peripheral.subscribed.add if notify or indicate else peripheral.subscribed.discard)(
                name
            )

        self._characteristics[name] = served
        return served

    def _on_connection(self, connection):
        self.peripheral.on_connect()
        connection.on("disconnection", lambda _: self.peripheral.on_disconnect())

    async def _tick(self):
        peripheral = self.peripheral
        services = b"".join(bytes.fromhex(s)[::-1] for s in peripheral.services if len(s) == 4)
        fields = [
            (AdvertisingData.FLAGS, b"\x06"),
            (AdvertisingData.COMPLETE_LOCAL_NAME, peripheral.name.encode()),
            (AdvertisingData.COMPLETE_LIST_OF_16_BIT_SERVICE_CLASS_UUIDS, services),
        ]
        while True:
            due = self.in_range and not peripheral.connected
            if due and not self.device.is_advertising:
                await self.device.start_advertising(
                    advertising_data=bytes(AdvertisingData(fields)),
                    advertising_interval_min=200,
                    advertising_interval_max=200,
                )
            elif not self.in_range and self.device.is_advertising:
                await self.device.stop_advertising()
            peripheral.tick()
            await asyncio.sleep(peripheral.period_s)

    async def _send(self):
        while True:
            name, data = await self._outbox.get()
            served, device = self._characteristics[name], self.device
            indicates = served.properties & gatt.Characteristic.Properties.INDICATE
            send = device.indicate_subscribers if indicates else device.notify_subscribers
            with contextlib.suppress(TimeoutError):  # the link may drop before it is confirmed
                await asyncio.wait_for(send(served, data), 2)


def _uuid(short):
    return UUID(short if len(short) == 4 else long_uuid(short))


class VirtualRadio:
    async def __aenter__(self):
        self._daemon, self._air, self._on_air, self._tasks = PrivateBus(), Air(), {}, []
        self.env = self._daemon.env
        await self._daemon.start()
        self._vhci = await open_transport("vhci")
        Adapter("adapter", self._vhci.source, self._vhci.sink, self._air)
        self._bus = await MessageBus(self._daemon.address).connect()
        await self.start()
        return self

    async def __aexit__(self, *_):
        await self.stop()
        for task in self._tasks:
            task.cancel()
        await self._vhci.close()
        self._bus.disconnect()
        await self._daemon.stop()

    async def add(self, peripheral):
        self._on_air[peripheral] = OnAir(peripheral, self._air)
        self._tasks.append(asyncio.create_task(self._on_air[peripheral].run()))
        return peripheral

    async def drop(self, peripheral):
        await self._on_air[peripheral].drop()

    async def leave(self, peripheral):
        self._on_air[peripheral].in_range = False
        await self.drop(peripheral)

    async def come_back(self, peripheral):
        self._on_air[peripheral].in_range = True

    async def power(self, on):
        where = "org.bluez", "/org/bluez/hci0", "org.freedesktop.DBus.Properties", "Set"
        body = ["org.bluez.Adapter1", "Powered", Variant("b", on)]
        async with asyncio.timeout(60):
            while True:
                reply = await self._bus.call(Message(*where, signature="ssv", body=body))
                if reply.message_type != MessageType.ERROR:
                    return
                await asyncio.sleep(0.3)

    async def stop(self, crash=False):
        if self._bluetoothd.returncode is None:
            (self._bluetoothd.kill if crash else self._bluetoothd.terminate)()
            await self._bluetoothd.wait()

    async def start(self):
        self._bluetoothd = await asyncio.create_subprocess_exec(
            REAL_BLUEZ, "--nodetach", env=os.environ | self.env
        )
        await self.power(True)
