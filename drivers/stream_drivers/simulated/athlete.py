"""One simulated athlete: a body, a rider, three sensors, and what goes wrong with them."""

import math
import random
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from stream_drivers.simulated.body import Beat, Body
from stream_drivers.simulated.devices import Events, PowerMeter, Strap, Trainer
from stream_drivers.simulated.rider import EASY, Rider

DAY_S = 86_400


class Faults(NamedTuple):
    """How many of each mishap come in an hour of riding, on average."""

    premature_beat: float = 6.0
    lost_packet: float = 6.0
    late_packets: float = 12.0
    lost_contact: float = 1.0
    dropped_link: float = 1.0

    def times(self, factor: float) -> "Faults":
        return Faults(*(factor * per_hour for per_hour in self))


@dataclass(frozen=True)
class Scenario:
    """What happens to every athlete of a rig."""

    faults: Faults = field(default_factory=Faults)
    calm_s: float = 720  # no faults before this, so that the first bout is whole
    # The start and length of each day's rides, in seconds. With none, one ride never ends.
    # Between rides the trainer stays on, and the strap is in turn put away and left on the table.
    daily_rides: tuple[tuple[int, int], ...] = ()
    keep_beats: bool = False  # in the truth, which then grows without bound


class Mishap(NamedTuple):
    kind: str  # a field of `Faults`
    sensor: str
    start_s: float
    end_s: float


class Addresses(NamedTuple):
    strap: str
    power_meter: str
    trainer: str


class SimulatedAthlete:
    """The truth is in `body`, `rider`, `beats`, `premature_s` and `mishaps`, on the rig's clock."""

    def __init__(self, number: int, seed: int, scenario: Scenario, events: Events) -> None:
        self._chance = chance = random.Random(f"athlete {seed} {number}")
        self._scenario = scenario
        self.body = Body(chance.getrandbits(32), settled_at_ftp=EASY)
        self.thresholds = self.body.thresholds
        self.rider = Rider(chance, self.thresholds["ftp_w"])
        stem = "02:00:" + number.to_bytes(3).hex(":").upper()  # a range that no maker is given
        self.addresses = Addresses(f"{stem}:01", f"{stem}:02", f"{stem}:03")
        self.strap = Strap(self.addresses.strap, chance, events)
        self.power_meter = PowerMeter(self.addresses.power_meter, chance, events)
        self.trainer = Trainer(self.addresses.trainer, chance, events)
        self.devices = (self.strap, self.power_meter, self.trainer)
        self.beats: list[Beat] = []
        self.premature_s: deque[float] = deque(maxlen=256)
        self.mishaps: deque[Mishap] = deque(maxlen=256)
        self.riding = not scenario.daily_rides
        self._rides = 0
        self._first_premature_s = chance.randint(40, 70)
        self._next_fault_s = scenario.calm_s + self._wait_for_fault_s()

    def live(self, second: int) -> None:
        """Live through the second that starts at `second`."""
        if self._scenario.daily_rides and not self._keep_routine(second):
            self._idle(second)
            return
        if second == self._first_premature_s:
            self.body.beat_early()
        while second >= self._next_fault_s:
            self._go_wrong(second)
        rider = self.rider
        rider.pedal(self.trainer.held_w)
        beats = self.body.step(rider.power_w)
        for beat in beats:
            if beat.premature:
                self.premature_s.append(beat.t_s)
        if self._scenario.keep_beats:
            self.beats += beats
        self.strap.measure(second, beats)
        self.power_meter.measure(second, rider.power_w, rider.cadence_rpm)
        self.trainer.measure(second, rider.power_w, rider.cadence_rpm)

    def _keep_routine(self, second: int) -> bool:
        rides = self._scenario.daily_rides
        riding = any((second - start_s) % DAY_S < length_s for start_s, length_s in rides)
        if riding and not self.riding:
            self._rides += 1
            self.rider.start_ride()
            self._next_fault_s = second + self._scenario.calm_s + self._wait_for_fault_s()
        self.riding = riding
        return riding

    def _idle(self, second: int) -> None:
        self.rider.stand_still()
        self.body.step(0)
        self.trainer.measure(second, 0, 0)
        self.power_meter.sleep(second)
        if self._rides and self._rides % 2 == 0:
            self.strap.lie_on_table(second)
        else:
            self.strap.sleep(second)

    def _wait_for_fault_s(self) -> float:
        per_hour = sum(self._scenario.faults)
        return self._chance.expovariate(per_hour / 3600) if per_hour else math.inf

    def _go_wrong(self, second: int) -> None:
        chance = self._chance
        self._next_fault_s += self._wait_for_fault_s()
        (kind,) = chance.choices(Faults._fields, self._scenario.faults)
        device = self.strap if kind == "lost_contact" else chance.choice(self.devices)
        if kind == "premature_beat":
            self.body.beat_early()
            return
        if kind == "lost_packet":
            end_s = device.losing_until_s = second + 1
        elif kind == "late_packets":
            end_s = device.holding_until_s = second + chance.randint(1, 3)
        elif kind == "lost_contact":
            end_s = self.strap.loose_until_s = second + chance.randint(4, 20)
        else:
            end_s = second + chance.randint(4, 25)
            device.disconnect("lost", second + 0.01, max(end_s, device.up_at_s))
        self.mishaps.append(Mishap(kind, device.address, second, end_s))
