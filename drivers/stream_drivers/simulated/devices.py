"""Simulated sensors. Each says what it measures in the bytes that a real one would send."""

import math
import random
from collections import deque

from stream_drivers.gatt import measurements, uuids
from stream_drivers.gatt.control import TrainerControl
from stream_drivers.gatt.ftms import Answer, Command, Opcode, Result
from stream_drivers.gatt.measurements import TICKS_HZ, HeartRate
from stream_drivers.gatt.polar import ECG_HZ, EcgFrame
from stream_drivers.rig import Link, LinkStatus, Packet
from stream_drivers.simulated.body import Beat
from stream_drivers.simulated.ecg import EcgTrace

Events = list[Packet | Link]

_pack_power = measurements.CYCLING_POWER.packer(
    "power_w", "balance_percent", "crank_turns", "crank_s"
)
_pack_bike = measurements.INDOOR_BIKE.packer("speed_m_s", "cadence_rpm", "power_w")


class Device:
    """A link that can be down, and can lose packets or hold them back. It sends once a second."""

    name = "Simulated sensor"

    def __init__(self, address: str, chance: random.Random, events: Events) -> None:
        self.address = address
        self.connected = False
        self.up_at_s = 0.0  # when a link that is down comes back
        self.losing_until_s = self.holding_until_s = 0.0
        self._chance = chance
        self._events = events
        self._phase_s = chance.uniform(0.05, 0.85)  # of its packets, within each second
        self._battery_percent = chance.randint(55, 100)
        self._held: list[tuple[str, bytes]] = []
        self._now_s = 0.0

    def begin_second(self, second: int) -> bool:
        """Move on to the second that starts at `second`. Returns whether the link is up."""
        self._now_s = second + self._phase_s + 0.1 * self._chance.random()
        if not self.connected and second >= self.up_at_s:
            self.connected = True
            self.report("connected")
            battery = measurements.BATTERY.encode({"battery_percent": self._battery_percent})
            self.send(uuids.BATTERY, battery)
        return self.connected

    def disconnect(self, status: LinkStatus, now_s: float, until_s: float) -> None:
        self.up_at_s = until_s
        if self.connected:
            self.connected, self._now_s = False, now_s
            self._held.clear()
            self.report(status)

    def sleep(self, second: int) -> None:
        if self.connected:
            self.disconnect("lost", second + self._phase_s, second)

    def report(self, status: LinkStatus, detail: str | None = None) -> None:
        self._events.append(Link(self._now_s, self.address, status, self.name, detail))

    def send(self, characteristic: str, data: bytes) -> None:
        now_s = self._now_s
        if now_s < self.losing_until_s:
            return
        if now_s < self.holding_until_s:
            self._held.append((characteristic, data))
            return
        if self._held:
            self._events += [Packet(now_s, self.address, *late) for late in self._held]
            self._held.clear()
        self._events.append(Packet(now_s, self.address, characteristic, data))


class Strap(Device):
    """Sends the intervals of the second before, as a real strap sends them a little late."""

    name = "Simulated strap"
    FRAME = 65  # ECG samples

    def __init__(self, address: str, chance: random.Random, events: Events) -> None:
        super().__init__(address, chance, events)
        self.loose_until_s = 0.0
        self.ecg: EcgTrace | None = None
        self._recent_ms: deque[float] = deque(maxlen=6)
        self._unsent_ms: tuple[float, ...] = ()

    def measure(self, second: int, beats: list[Beat]) -> None:
        rr_ms, self._unsent_ms = self._unsent_ms, tuple([beat.rr_ms for beat in beats])
        self._recent_ms += rr_ms
        if not self.begin_second(second):
            return
        if second < self.loose_until_s:
            self.send(uuids.HEART_RATE, HeartRate(0, contact=False).encode())
        elif self._recent_ms:
            bpm = round(60_000 * len(self._recent_ms) / sum(self._recent_ms))
            self.send(uuids.HEART_RATE, HeartRate(bpm, rr_ms, True).encode())
        if self.ecg:
            self._send_ecg(self.ecg, second, beats)

    def lie_on_table(self, second: int) -> None:
        """A damp strap stays awake, and now and then takes noise for a few beats."""
        self._unsent_ms = ()
        if self.begin_second(second):
            packet = HeartRate(0, contact=False)
            if second % 900 < 6:
                noise_ms = self._chance.uniform(250, 1900)
                packet = HeartRate(round(60_000 / noise_ms), (noise_ms,), True)
            self.send(uuids.HEART_RATE, packet.encode())

    def _send_ecg(self, trace: EcgTrace, second: int, beats: list[Beat]) -> None:
        samples_uv = trace.second_before(second, beats)
        for end in range(self.FRAME, len(samples_uv) + 1, self.FRAME):
            last_sample_ns = round((1000 + second + end / ECG_HZ) * 1e9)
            frame = EcgFrame(last_sample_ns, samples_uv[end - self.FRAME : end])
            self.send(uuids.ECG_DATA, frame.encode())


class PowerMeter(Device):
    """Pedals: the true power, the balance, and the count and time of crank events."""

    name = "Simulated power meter"

    def __init__(self, address: str, chance: random.Random, events: Events) -> None:
        super().__init__(address, chance, events)
        self._turns = chance.uniform(0, 2**16)
        self._event_s = 0.0
        self._balance = chance.randint(96, 104)  # in halves of a percent

    def measure(self, second: int, power_w: float, cadence_rpm: float) -> None:
        turns_per_s = cadence_rpm / 60
        self._turns += turns_per_s
        if (past := self._turns % 1) < turns_per_s:
            self._event_s = second - past / turns_per_s
        if self.begin_second(second):
            turns, ticks = int(self._turns) & 0xFFFF, round(self._event_s * TICKS_HZ) & 0xFFFF
            self.send(uuids.CYCLING_POWER, _pack_power(round(power_w), self._balance, turns, ticks))


class ControlPoint:
    """A trainer's side of FTMS control."""

    def __init__(self) -> None:
        self.granted = False
        self.target_w: int | None = None

    def obey(self, data: bytes) -> bytes:
        """Carry a command out, and return the answer."""
        opcode, power_w = Command.decode(data)
        if opcode == Opcode.REQUEST_CONTROL:
            self.granted = True
        elif not self.granted:
            return Answer(opcode, Result.CONTROL_NOT_PERMITTED).encode()
        elif opcode != Opcode.START:
            self.target_w = power_w if opcode == Opcode.SET_POWER else None
            self.granted = opcode != Opcode.RESET
        return Answer(opcode).encode()


class Trainer(Device):
    """An FTMS trainer, which reads a few percent off the pedals, and more so as it warms."""

    name = "Simulated trainer"

    def __init__(self, address: str, chance: random.Random, events: Events) -> None:
        super().__init__(address, chance, events)
        self.control = TrainerControl(self.report)
        self.control_point = ControlPoint()
        self.gain = self._cold_gain = 1 + chance.choice((-1, 1)) * chance.uniform(0.02, 0.05)
        self._commanded = False

    @property
    def held_w(self) -> float | None:
        """The power at the pedals that it holds the rider to."""
        target_w = self.control_point.target_w
        return None if target_w is None else target_w / self.gain

    def want(self, power_w: float | None) -> None:
        self.control.want(power_w)
        self._commanded = True

    def disconnect(self, status: LinkStatus, now_s: float, until_s: float) -> None:
        super().disconnect(status, now_s, until_s)
        self.control.forget_link()
        self.control_point.granted = False
        if status == "released":
            self.control_point.target_w = None

    def measure(self, second: int, power_w: float, cadence_rpm: float) -> None:
        self.gain += (self._cold_gain - power_w / 20_000 - self.gain) / 900
        if not self.begin_second(second):
            return
        while self._commanded and (command := self.control.next_command()):
            self.control.hear(uuids.CONTROL_POINT, self.control_point.obey(command))
        speed = round(560 * math.cbrt(power_w))  # in 0.01 km/h, on a flat road
        packet = _pack_bike(speed, round(2 * cadence_rpm), round(power_w * self.gain))
        self.send(uuids.INDOOR_BIKE, packet)
