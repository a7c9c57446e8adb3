"""Whether somebody is there: pedalling, or wearing a strap whose beats can be believed."""

import math
from collections import deque
from collections.abc import Iterable

from stream_drivers.readings import Channel, Reading

TRUST_GAIN = 0.03  # about 35 beats earn trust, and noise does not
TRUSTED = 0.64
# A credible interval is this near to one of the four before it, as most are even in an arrhythmia.
ALIKE, RECENT = 0.09, 4
HR_STEP_BPM = 4  # a credible change, from a sensor that gives no intervals
STUCK_S = 600  # movement in which no value has changed for this long is a sensor that has hung

_HR, _RR = int(Channel.HR_BPM), int(Channel.RR_MS)
_MOVEMENT = frozenset(map(int, (Channel.POWER_W, Channel.CADENCE_RPM, Channel.SPEED_M_S)))


class Presence:
    def __init__(self) -> None:
        self.heard_s = -math.inf  # the last valid reading
        self.seen_s = -math.inf  # the last sign of a person
        self._trust = 0.0
        self._rr_ms = deque([0.0] * RECENT, RECENT)
        self._rr_s = self._changed_s = -math.inf
        self._hr_bpm = 0.0
        self._movement: dict[int, float] = {}

    def take(self, readings: Iterable[Reading], now_s: int) -> None:
        for _, channel, value, _ in readings:
            if channel in _MOVEMENT and value >= 0:
                self.heard_s = now_s
                if value != self._movement.get(channel):
                    self._movement[channel], self._changed_s = value, now_s
                if value > 0 and now_s - self._changed_s < STUCK_S:
                    self.seen_s = now_s
            elif channel == _RR:
                recent_ms = self._rr_ms
                alike = min([abs(value - rr_ms) for rr_ms in recent_ms]) < ALIKE * value
                frozen = value == recent_ms[-1] == recent_ms[-2]
                self._judge(alike and not frozen and 250 <= value <= 2000, now_s)
                recent_ms.append(value)
                self._rr_s = self.heard_s = now_s
            elif channel == _HR and 25 <= value <= 250:
                if value != self._hr_bpm and now_s - self._rr_s > 60:
                    self._judge(abs(value - self._hr_bpm) <= HR_STEP_BPM, now_s)
                self._hr_bpm, self.heard_s = value, now_s

    def forget_trust(self) -> None:
        self._trust = 0.0

    def _judge(self, credible: bool, now_s: int) -> None:
        self._trust += TRUST_GAIN * (credible - self._trust)
        if credible and self._trust > TRUSTED:
            self.seen_s = now_s
