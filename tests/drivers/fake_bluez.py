"""A fake `org.bluez` on a private dbus-daemon, on which bleak's BlueZ back end runs unchanged.

    async with FakeBlueZ(tool("dbus-daemon")) as bluez:
        strap = await bluez.add(Strap())
        process = await asyncio.create_subprocess_exec(..., env=os.environ | bluez.env)

It runs on the caller's event loop, so wait for a subprocess with `await`.
"""

import asyncio
import contextlib
import itertools
import select

from dbus_fast import DBusError, Message, MessageType, Variant
from dbus_fast.aio import MessageBus

from tests.drivers.peripherals import long_uuid
from tests.drivers.private_bus import PrivateBus

ADAPTER, DEVICE = "org.bluez.Adapter1", "org.bluez.Device1"
SERVICE, CHARACTERISTIC = "org.bluez.GattService1", "org.bluez.GattCharacteristic1"
OBJECTS, PROPERTIES = "org.freedesktop.DBus.ObjectManager", "org.freedesktop.DBus.Properties"


def variants(properties):
    plain = {str: "s", bool: "b", int: "n", list: "as", bytes: "ay"}
    return {
        name: Variant("o" if name in ("Adapter", "Device", "Service") else plain[type(v)], v)
        for name, v in properties.items()
    }


class FakeBlueZ:
    def __init__(self, dbus_daemon="dbus-daemon", adapters=("hci0",)):
        self._daemon = PrivateBus(dbus_daemon)
        self.env = self._daemon.env
        self._powered = dict.fromkeys(adapters, True)
        self._peripherals, self._in_range = [], set()
        self._objects = {}  # path: (interface, properties)
        self._behind = {}  # the path of a device or a characteristic: (peripheral, short UUID)
        self._links = {}  # peripheral: the path of its device
        self._scanners = set()  # (adapter's path, client)
        self._tasks = set()
        self._bus = None
        self._connecting = 0
        self.answering = asyncio.Event()  # clear it to hang
        self.answering.set()
        self.errors = {}  # method: the D-Bus error that it gives
        self.unconnectable = set()  # peripherals to which a connection hangs
        self.needs_pairing = set()  # peripherals that refuse writes until paired
        self.most_connecting = self.scans_started = 0

    async def __aenter__(self):
        await self._daemon.start()
        await self.start()
        self._spawn(self._advertise())
        return self

    async def __aexit__(self, *_):
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self.stop(crash=True)
        await self._daemon.stop()

    async def add(self, peripheral):
        """Put a peripheral in range, and return it."""
        self._peripherals.append(peripheral)
        self._in_range.add(peripheral)
        peripheral.notify = lambda name, data: self._notify(peripheral, name, data)
        self._spawn(self._tick(peripheral))
        return peripheral

    async def drop(self, peripheral):
        """End its link. It advertises again at once."""
        self._unlink(peripheral)

    async def leave(self, peripheral):
        """It falls asleep, or goes out of range."""
        self._in_range.discard(peripheral)
        self._unlink(peripheral)

    async def come_back(self, peripheral):
        self._in_range.add(peripheral)

    async def power(self, on, adapter="hci0"):
        self._powered[adapter], path = on, f"/org/bluez/{adapter}"
        if not on:
            self._scanners = {scanner for scanner in self._scanners if scanner[0] != path}
            for peripheral in [p for p in self._links if self.adapter_of(p) == adapter]:
                self._unlink(peripheral)
        self._set(path, Powered=on)

    async def stop(self, crash=False):
        """End BlueZ. A crash sends no signal, so its clients go on believing what it last said."""
        bus = self._bus
        if crash:
            self._bus = None
        for peripheral in list(self._links):
            self._unlink(peripheral)
        for path in reversed(list(self._objects)):
            self._remove(path)
        self._scanners.clear()
        self._bus = None
        if bus:
            await asyncio.sleep(0.01)  # for the signals to be written
            bus.disconnect()
            with contextlib.suppress(Exception):
                await bus.wait_for_disconnect()

    async def start(self):
        self._bus = await MessageBus(self._daemon.address).connect()
        self._bus.add_message_handler(self._on_message)
        await self._bus.request_name("org.bluez")
        for name, on in self._powered.items():
            self._export(f"/org/bluez/{name}", ADAPTER, Powered=on, Roles=["central"])

    async def restart_bus(self):
        await self.stop(crash=True)
        await self._daemon.stop()
        await self._daemon.start()
        await self.start()

    def kill_scans(self):
        """Scans find nothing more, and nobody is told."""
        self._scanners.clear()

    @property
    def scanning(self):
        return bool(self._scanners)

    def adapter_of(self, peripheral):
        return self._links[peripheral].split("/")[3]

    def _spawn(self, coroutine):
        task = asyncio.create_task(coroutine)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _tick(self, peripheral):
        while True:
            await asyncio.sleep(peripheral.period_s)
            peripheral.tick()

    async def _advertise(self):
        for count in itertools.count():
            await asyncio.sleep(0.02)
            for adapter in {path for path, _ in self._scanners}:
                for peripheral in self._in_range - self._links.keys():
                    signal_dbm = -50 - 10 * self._peripherals.index(peripheral) % 50 - count % 2
                    self._hear(adapter, peripheral, signal_dbm)

    def _hear(self, adapter, peripheral, signal_dbm):
        path = f"{adapter}/dev_{peripheral.address.replace(':', '_')}"
        if path in self._objects:
            self._set(path, RSSI=signal_dbm)
            return
        self._behind[path] = peripheral, None
        names = {"Address": peripheral.address, "Name": peripheral.name, "Alias": peripheral.name}
        state = dict.fromkeys(("Connected", "ServicesResolved", "Paired"), False)
        services = [long_uuid(service) for service in peripheral.services]
        self._export(
            path, DEVICE, Adapter=adapter, RSSI=signal_dbm, UUIDs=services, **names, **state
        )

    def _link(self, peripheral, device):
        self._links[peripheral] = device
        peripheral.on_connect()
        self._set(device, Connected=True)
        handles = itertools.count(10)
        for service, characteristics in peripheral.services.items():
            parent = f"{device}/service{next(handles):04x}"
            self._export(parent, SERVICE, UUID=long_uuid(service), Device=device, Primary=True)
            for name, flags in characteristics.items():
                path = f"{parent}/char{next(handles):04x}"
                self._behind[path] = peripheral, name
                self._export(
                    path, CHARACTERISTIC, UUID=long_uuid(name), Service=parent, Flags=flags
                )
        self._set(device, ServicesResolved=True)

    def _unlink(self, peripheral):
        if device := self._links.pop(peripheral, None):
            peripheral.on_disconnect()
            self._set(device, ServicesResolved=False, Connected=False)
            for path in reversed([p for p in self._objects if p.startswith(f"{device}/")]):
                self._remove(path)

    def _notify(self, peripheral, name, data):
        if name in peripheral.subscribed and self.answering.is_set():
            for path, behind in self._behind.items():
                if behind == (peripheral, name):
                    self._set(path, Value=data)

    def _export(self, path, interface, **properties):
        self._objects[path] = interface, properties
        body = [path, {interface: variants(properties)}]
        self._send(Message.new_signal("/", OBJECTS, "InterfacesAdded", "oa{sa{sv}}", body))

    def _remove(self, path):
        interface, _ = self._objects.pop(path)
        self._behind.pop(path, None)
        body = [path, [interface]]
        self._send(Message.new_signal("/", OBJECTS, "InterfacesRemoved", "oas", body))

    def _set(self, path, **changed):
        interface, properties = self._objects[path]
        properties.update(changed)
        body = [interface, variants(changed), []]
        self._send(Message.new_signal(path, PROPERTIES, "PropertiesChanged", "sa{sv}as", body))

    def _send(self, message):
        if self._bus and self._bus.connected:
            select.select([], [self._bus._fd], [], 10)  # dbus-fast hangs up on a full socket
            self._bus.send(message).add_done_callback(lambda sent: sent.exception())

    def _on_message(self, message):
        if message.message_type != MessageType.METHOD_CALL:
            return None
        self._spawn(self._answer(message))
        return True

    async def _answer(self, call):
        await self.answering.wait()
        try:
            if call.member in self.errors:
                raise DBusError(self.errors[call.member], "As the test asked")
            if call.path != "/" and call.path not in self._objects:
                raise DBusError("org.freedesktop.DBus.Error.UnknownObject", call.path)
            returned = await getattr(self, f"_{call.member}")(call)
            self._send(Message.new_method_return(call, *returned or ()))
        except DBusError as error:
            self._send(Message.new_error(call, error.type, error.text))

    async def _GetManagedObjects(self, call):
        tree = {path: {face: variants(found)} for path, (face, found) in self._objects.items()}
        return "a{oa{sa{sv}}}", [tree]

    async def _SetDiscoveryFilter(self, call):
        if not self._objects[call.path][1]["Powered"]:
            raise DBusError("org.bluez.Error.NotReady", "Resource Not Ready")

    async def _StartDiscovery(self, call):
        await self._SetDiscoveryFilter(call)
        if (call.path, call.sender) in self._scanners:
            raise DBusError("org.bluez.Error.InProgress", "Operation already in progress")
        self._scanners.add((call.path, call.sender))
        self.scans_started += 1

    async def _StopDiscovery(self, call):
        await self._SetDiscoveryFilter(call)
        if (call.path, call.sender) not in self._scanners:
            raise DBusError("org.bluez.Error.Failed", "No discovery started")
        self._scanners.remove((call.path, call.sender))

    async def _Connect(self, call):
        peripheral, _ = self._behind[call.path]
        if peripheral in self.unconnectable:
            await asyncio.Event().wait()
        self._connecting += 1
        self.most_connecting = max(self.most_connecting, self._connecting)
        await asyncio.sleep(0.01)
        self._connecting -= 1
        powered = call.path in self._objects and self._powered[call.path.split("/")[3]]
        if not powered or peripheral not in self._in_range:
            raise DBusError("org.bluez.Error.Failed", "Software caused connection abort")
        if peripheral not in self._links:
            self._link(peripheral, call.path)

    async def _Disconnect(self, call):
        self._unlink(self._behind[call.path][0])

    async def _Set(self, call):
        pass

    async def _Pair(self, call):
        self.needs_pairing.discard(self._behind[call.path][0])
        self._set(call.path, Paired=True)

    async def _StartNotify(self, call):
        peripheral, name = self._behind[call.path]
        peripheral.subscribed.add(name)

    async def _ReadValue(self, call):
        peripheral, name = self._behind[call.path]
        return "ay", [peripheral.values[name]]

    async def _WriteValue(self, call):
        peripheral, name = self._behind[call.path]
        if peripheral in self.needs_pairing:
            raise DBusError("org.bluez.Error.NotPermitted", "Not paired")
        peripheral.on_write(name, bytes(call.body[0]))
