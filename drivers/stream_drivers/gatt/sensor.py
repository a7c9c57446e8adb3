"""One sensor as a receiver knows it: its settings, its status, and its state on this link."""

import math
from collections.abc import Collection
from typing import NamedTuple, Protocol

from stream_drivers.gatt import uuids
from stream_drivers.gatt.timing import BeatChain, EcgClock, Revolutions

# Far above real use, in which the ECG is the most, at 450 bytes a second.
MOST_BYTES_PER_S = 4096
PACKET_COST_BYTES = 20  # so that a flood of empty packets counts too


class SensorSettings(Protocol):
    """What the drivers need to be told of a sensor."""

    @property
    def address(self) -> str: ...
    @property
    def adapter(self) -> str | None: ...
    @property
    def ignore(self) -> Collection[str]: ...
    @property
    def double_power(self) -> bool: ...
    @property
    def wheel_m(self) -> float | None: ...


class PlainSensor(NamedTuple):
    """`SensorSettings` for use without the engine."""

    address: str
    adapter: str | None = None
    ignore: tuple[str, ...] = ()
    double_power: bool = False
    wheel_m: float | None = None


class SensorChange(NamedTuple):
    """All that is known of a sensor, after a change."""

    sensor: str
    status: str
    name: str | None = None
    gives: tuple[str, ...] = ()
    battery_percent: int | None = None
    detail: str | None = None


class FloodGate:
    """Lets a sensor's packets through up to a fixed number of bytes a second."""

    __slots__ = ("_bytes_per_s", "_left_bytes", "_until_s")

    def __init__(self, bytes_per_s: int = MOST_BYTES_PER_S) -> None:
        self._bytes_per_s = bytes_per_s
        self._until_s = -math.inf
        self._left_bytes = 0

    def admits(self, arrival_s: float, data: bytes) -> bool:
        if arrival_s >= self._until_s:
            self._until_s, self._left_bytes = arrival_s + 1, self._bytes_per_s
        self._left_bytes -= len(data) + PACKET_COST_BYTES
        return self._left_bytes >= 0


class Sensor:
    """What outlives a link."""

    def __init__(self, settings: SensorSettings, place: int) -> None:
        self.settings = settings
        self.place = place  # in the athlete's list
        self.state = SensorChange(settings.address.upper(), "searching")
        self.is_machine = False  # a trainer or a treadmill
        self.note: str | None = None  # shown whenever the link has nothing to say
        self.gate = FloodGate()
        self.sources: dict[str, Source] = {}


class Source:
    """One characteristic of one sensor, for as long as a link lasts."""

    __slots__ = ("beats", "crank", "ecg", "offers", "order", "sensor", "wheel")

    def __init__(self, sensor: Sensor, characteristic: str) -> None:
        self.sensor = sensor
        known = characteristic in uuids.MEASUREMENTS
        self.order = uuids.MEASUREMENTS.index(characteristic) if known else 0
        self.offers: set[int] = set()  # the channels that it has given a value for
        self.beats = BeatChain()
        self.ecg = EcgClock()
        self.crank = Revolutions(2**16, 64, max_rpm=250)
        wheel_wrap_s = 32 if characteristic == uuids.CYCLING_POWER else 64
        self.wheel = Revolutions(2**32, wheel_wrap_s, max_rpm=2000)

    def outranks(self, other: "Source") -> bool:
        """A worn or fitted sensor beats a machine; then the service decides; then the list."""
        if self.sensor.is_machine != other.sensor.is_machine:
            return other.sensor.is_machine
        return (self.order, self.sensor.place) < (other.order, other.sensor.place)
