"""What a simulated rider's legs do."""

import math
import random
from collections.abc import Iterator
from typing import NamedTuple

EASY = 0.2  # of FTP: the legs turn, and no more


class Stretch(NamedTuple):
    duration_s: int
    of_ftp: float


def workout(chance: random.Random) -> Iterator[Stretch]:
    """A rest, one clear effort and a full recovery; then varied riding without end."""
    seconds, between = chance.randint, chance.uniform
    yield Stretch(seconds(145, 155), EASY)
    yield Stretch(seconds(115, 125), between(1.0, 1.08))
    yield Stretch(450, EASY)
    while True:
        kind = chance.randrange(4)
        if kind == 0:
            yield Stretch(seconds(300, 720), between(0.6, 0.88))
        elif kind == 1:
            interval = Stretch(seconds(90, 240), between(0.98, 1.15))
            yield from [interval, Stretch(seconds(200, 300), between(0.3, 0.45))] * seconds(2, 4)
        elif kind == 2:
            yield from [Stretch(seconds(12, 30), between(1.4, 2.0)), Stretch(100, 0.45)] * 3
        else:
            yield from (Stretch(60, 0.5 + 0.1 * step) for step in range(seconds(4, 7)))
        yield Stretch(seconds(8, 30), 0.0)
        yield Stretch(seconds(150, 300), between(0.25, 0.5))


class Rider:
    """Rides a workout of their own, unless a trainer holds them at a power."""

    def __init__(self, chance: random.Random, ftp_w: float) -> None:
        self._chance = chance
        self._ftp_w = ftp_w
        self._liked_rpm = chance.uniform(76, 88)
        self._smooth_w = self.power_w = EASY * ftp_w
        self.cadence_rpm = self._liked_rpm
        self.start_ride()

    def start_ride(self) -> None:
        self._workout = workout(self._chance)
        self._left_s, self._aim_w = 0, 0.0

    def stand_still(self) -> None:
        self._smooth_w = self.power_w = self.cadence_rpm = 0.0

    def pedal(self, held_w: float | None) -> None:
        """Ride one second."""
        if not self._left_s:
            self._left_s, of_ftp = next(self._workout)
            self._aim_w = of_ftp * self._ftp_w
        self._left_s -= 1
        if held_w is None and not self._aim_w:
            self.stand_still()
            return
        aim_w, unevenness = (self._aim_w, 0.12) if held_w is None else (held_w, 0.05)
        chance = self._chance.random
        self._smooth_w += 0.55 * (aim_w - self._smooth_w)
        self.power_w = self._smooth_w * (1 + unevenness * (chance() - chance()))
        effort = self._smooth_w / self._ftp_w
        self.cadence_rpm = self._liked_rpm - 6 + 14 * math.sqrt(effort) + 3 * chance()
