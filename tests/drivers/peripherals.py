"""Scripted sensors, for a fake or a real Bluetooth stack to put on the air."""

import time

from stream_drivers.gatt import polar, uuids
from stream_drivers.gatt.ftms import STATUS_CONTROL_LOST, MachineFeature, PowerRange
from stream_drivers.gatt.measurements import CYCLING_POWER, INDOOR_BIKE, HeartRate
from stream_drivers.simulated.devices import ControlPoint


def long_uuid(short):
    tail = "02e7-f387-1cad-8acd2d8df0c8" if len(short) == 8 else "0000-1000-8000-00805f9b34fb"
    return f"{short.lower():0>8}-{tail}"


class Peripheral:
    """`services` holds each characteristic's flags. A stack sets `notify` and keeps the counts."""

    def __init__(self, address, name, services, period_s):
        self.address, self.name, self.services, self.period_s = address, name, services, period_s
        self.values = {uuids.BATTERY: bytes([80])}
        self.stalled = False  # silent, until the link is made anew
        self.connected = False
        self.connections = 0
        self.subscribed = set()
        self.writes = []
        self.notify = lambda characteristic, data: None

    def on_connect(self):
        self.connected, self.stalled = True, False
        self.connections += 1

    def on_disconnect(self):
        self.connected = False
        self.subscribed.clear()

    def on_write(self, characteristic, data):
        self.writes.append(data)

    def tick(self):
        if self.connected and not self.stalled:
            self.measure()

    def measure(self):
        pass


class Strap(Peripheral):
    """Beats at `bpm` in real time. With `ecg` it is a Polar H10."""

    def __init__(self, address="C0:00:00:00:00:01", name="Strap", period_s=1.0, ecg=False):
        services = {"180D": {uuids.HEART_RATE: ["notify"]}, "180F": {uuids.BATTERY: ["read"]}}
        if ecg:
            stream = {uuids.ECG_CONTROL: ["write", "indicate"], uuids.ECG_DATA: ["notify"]}
            services["FB005C80"] = stream
        super().__init__(address, name, services, period_s)
        self.bpm, self.contact, self.streaming = 120, True, False
        self._beat_s = 0.0

    def on_write(self, characteristic, data):
        super().on_write(characteristic, data)
        self.streaming = data == polar.START_ECG
        self.notify(uuids.ECG_CONTROL, polar.EcgAnswer(data[0]).encode())

    def measure(self):
        now_s, rr_ms = time.monotonic(), []
        self._beat_s = max(self._beat_s, now_s - 3)
        while self._beat_s + 60 / self.bpm <= now_s:
            rr_ms.append(60_000 / self.bpm + (int(self._beat_s * 7) % 5 - 2) * 4)
            self._beat_s += rr_ms[-1] / 1000
        self.notify(uuids.HEART_RATE, HeartRate(self.bpm, tuple(rr_ms), self.contact).encode())
        if self.streaming:
            self.notify(uuids.ECG_DATA, polar.EcgFrame(round(now_s * 1e9), (5, -5, 900)).encode())


class PowerMeter(Peripheral):
    """Pedals at `power_w` and 90 rpm."""

    def __init__(self, address="C0:00:00:00:00:02", name="Pedals", period_s=1.0):
        super().__init__(address, name, {"1818": {uuids.CYCLING_POWER: ["notify"]}}, period_s)
        self.power_w = 200

    def measure(self):
        turns = int(time.monotonic() * 1.5)
        crank = {"crank_turns": turns % 2**16, "crank_s": turns % 96 / 1.5}
        self.notify(uuids.CYCLING_POWER, CYCLING_POWER.encode({"power_w": self.power_w, **crank}))


class Trainer(Peripheral):
    """Reads its target, or else `power_w`."""

    def __init__(self, address="C0:00:00:00:00:03", name="Trainer", period_s=1.0):
        machine = {
            uuids.INDOOR_BIKE: ["notify"],
            uuids.MACHINE_FEATURE: ["read"],
            uuids.POWER_RANGE: ["read"],
            uuids.CONTROL_POINT: ["write", "indicate"],
            uuids.MACHINE_STATUS: ["notify"],
        }
        super().__init__(address, name, {"1826": machine}, period_s)
        self.values[uuids.MACHINE_FEATURE] = MachineFeature(simulation=True).encode()
        self.values[uuids.POWER_RANGE] = PowerRange(0, 800, 1).encode()
        self.control_point = ControlPoint()
        self.power_w, self.answers = 190, True

    @property
    def target_w(self):
        return self.control_point.target_w

    def give_to_another_app(self):
        self.control_point.granted = False
        self.notify(uuids.MACHINE_STATUS, STATUS_CONTROL_LOST)

    def on_disconnect(self):
        super().on_disconnect()
        self.control_point.granted = False

    def on_write(self, characteristic, data):
        super().on_write(characteristic, data)
        answer = self.control_point.obey(data)
        if self.answers:
            self.notify(uuids.CONTROL_POINT, answer)

    def measure(self):
        values = {"speed_m_s": 8, "cadence_rpm": 88, "power_w": self.target_w or self.power_w}
        self.notify(uuids.INDOOR_BIKE, INDOOR_BIKE.encode(values))
