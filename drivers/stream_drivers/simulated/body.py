"""A simulated heart. It shares no form with the engine's models, so as not to flatter them.

The pacemaker's own rate is raised by sympathetic drive, acid and heat, and that sum is scaled
down by vagal tone. Tone goes within seconds and comes back slowly, the more so in acid. Drive
follows the work after a delay. The rate saturates between threshold and maximum.
"""

import math
import random
from collections import deque
from typing import NamedTuple


class Beat(NamedTuple):
    t_s: float  # since the body's first step began
    rr_ms: float
    premature: bool


class Body:
    """One person's heart, stepped a second at a time. Each seed is a different person."""

    def __init__(self, seed: int, settled_at_ftp: float = 0.0) -> None:
        """`settled_at_ftp` is the share of FTP that they have been riding at before time 0."""
        self._random = random.Random(f"body {seed}")
        between = self._random.uniform
        self._ftp_w = round(between(170, 320))
        self._cp_w = round(self._ftp_w * between(1.02, 1.06))
        self._w_prime_j = round(between(14_000, 26_000), -2)
        self._rest_bpm = round(between(48, 68))
        self._max_bpm = round(between(176, 200))
        self._threshold_bpm = round(self._max_bpm * between(0.87, 0.91))
        self._own_bpm = self._rest_bpm + between(34, 44)  # with no nerve acting on it
        self._tone_gone_at = between(0.38, 0.5)  # of FTP
        self._tone_off_s, self._tone_on_s = between(5, 10), between(18, 32)
        self._drive_on_s, self._drive_off_s = between(24, 42), between(36, 55)
        self._drive_curve = between(1.15, 1.5)
        self._heat_bpm = between(5, 14)  # the drift of a long ride at FTP
        self._breathing_ms = between(18, 45)
        delay_s = self._random.randint(3, 7)

        self._efforts = deque([settled_at_ftp] * delay_s, delay_s)
        self._tone = self._tone_at(settled_at_ftp)
        self._drive = math.pow(settled_at_ftp, self._drive_curve)
        self._acid = self._heat = self._wander_bpm = 0.0
        self._breath = self._wave_ms = self._owed_ms = 0.0
        self._now_s = 0
        self._premature_due = False
        self.hr_bpm = self._rate_bpm()  # the underlying rate, without breathing or odd beats
        self._next = self._beat_after(-self._random.random() * 60 / self.hr_bpm)

    @property
    def thresholds(self) -> dict[str, float]:
        """What a laboratory would find for this person."""
        return {
            "ftp_w": self._ftp_w,
            "cp_w": self._cp_w,
            "w_prime_j": self._w_prime_j,
            "hr_rest_bpm": self._rest_bpm,
            "hr_threshold_bpm": self._threshold_bpm,
            "hr_max_bpm": self._max_bpm,
        }

    def beat_early(self) -> None:
        """Make the next beat that is not yet under way a premature one."""
        self._premature_due = True

    def step(self, power_w: float) -> list[Beat]:
        """Ride one second at this power, and return the beats in it."""
        self._respond(power_w if power_w > 0 else 0.0)
        self.hr_bpm = self._rate_bpm()
        self._now_s += 1
        beats = []
        while (beat := self._next).t_s <= self._now_s:
            beats.append(beat)
            self._next = self._beat_after(beat.t_s)
        return beats

    def _tone_at(self, effort: float) -> float:
        return math.exp(-math.pow(effort / self._tone_gone_at, 1.3))

    def _respond(self, power_w: float) -> None:
        effort, acid = power_w / self._ftp_w, self._acid
        gap = self._tone_at(effort) - self._tone
        self._tone += gap / (self._tone_off_s if gap < 0 else self._tone_on_s * (1 + 2 * acid))
        felt = self._efforts[0]
        self._efforts.append(effort if effort < 1.8 else 1.8)
        gap = math.pow(felt, self._drive_curve) - self._drive
        self._drive += gap / (self._drive_on_s if gap > 0 else self._drive_off_s * (1 + acid))
        over_w = power_w - 0.9 * self._cp_w
        made = over_w / self._w_prime_j * (1.2 - acid) if over_w > 0 else 0.0
        self._acid += made - acid / 150
        self._heat += (felt * felt - self._heat) / 1800
        self._wander_bpm += 0.8 * (self._random.random() - 0.5) - self._wander_bpm / 40

    def _rate_bpm(self) -> float:
        own_bpm, knee_bpm = self._own_bpm, self._threshold_bpm
        raised_bpm = own_bpm + (knee_bpm - own_bpm) * self._drive
        raised_bpm += 14 * self._acid + self._heat_bpm * self._heat
        bpm = raised_bpm * (1 - self._tone * (1 - self._rest_bpm / own_bpm)) + self._wander_bpm
        if bpm <= knee_bpm:
            return bpm
        room_bpm = self._max_bpm - knee_bpm
        return knee_bpm + room_bpm * math.tanh((bpm - knee_bpm) / (1.5 * room_bpm))

    def _beat_after(self, last_s: float) -> Beat:
        chance, tone = self._random.random, self._tone
        rr_ms = 60_000 / self.hr_bpm
        self._breath += rr_ms * (0.0012 + 0.003 * self._drive + 0.0006 * chance())  # radians
        self._wave_ms = 0.85 * self._wave_ms + (chance() - 0.5) * (1 + 36 * tone)  # blood pressure
        rr_ms += (1.2 + self._breathing_ms * tone) * math.sin(self._breath)
        rr_ms += self._wave_ms + 5 * (chance() - chance())
        premature = self._premature_due and not self._owed_ms
        if premature:  # the pause after it makes up the time
            self._premature_due, self._owed_ms = False, rr_ms * (0.28 + 0.1 * chance())
            rr_ms -= self._owed_ms
        elif self._owed_ms:
            rr_ms, self._owed_ms = rr_ms + self._owed_ms, 0.0
        return Beat(last_s + rr_ms / 1000, rr_ms, premature)
