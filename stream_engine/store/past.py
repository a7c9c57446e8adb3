"""What a learned session leaves behind, and how two records of one ride are told to be one."""

import hashlib
import time

import numpy as np
from msgspec import Struct

from stream_drivers.readings import Activity, Channel, Sport
from stream_engine.messages import Summary
from stream_engine.models.memory import Lesson
from stream_engine.session import Session
from stream_engine.settings.coaching import Thresholds

VERSION = 1
TRACE_S = 20
MIN_TRACE = 30  # points, before a likeness means anything
MAX_SHIFT = 15  # points between the starts of two undated records


class PastSession(Struct, frozen=True, kw_only=True):
    version: int = VERSION
    key: str  # a hash of its readings
    source: str
    sport: Sport
    start_unix_s: float | None
    learned_unix_s: float
    thresholds: Thresholds  # as it was ridden
    summary: Summary
    lesson: Lesson
    trace_bpm: bytes  # mean heart rate every TRACE_S; 0 where there is none
    excluded: bool = False

    @classmethod
    def of(cls, activity: Activity, session: Session) -> "PastSession":
        """Given the closed session that played `activity`."""
        return cls(
            key=hashlib.sha256(np.ascontiguousarray(activity.readings).data).hexdigest()[:16],
            source=activity.source.encode(errors="replace").decode(),
            sport=activity.sport,
            start_unix_s=activity.start_unix_s,
            learned_unix_s=time.time(),
            thresholds=session.start.settings.thresholds,
            summary=session.summary(activity.duration_s),
            lesson=session.lesson(),
            trace_bpm=_trace(activity),
        )

    @property
    def order(self) -> tuple[float, str]:
        """Sessions are learned by date, and one with no date counts as of the day it came."""
        return self.start_unix_s or self.learned_unix_s, self.key

    def is_same_ride(self, other: "PastSession") -> bool:
        """Two records that share most of their time, or whose heart rates run alike."""
        if self.key == other.key:
            return True
        a_s, b_s = self.summary.duration_s, other.summary.duration_s
        if self.start_unix_s and other.start_unix_s:
            lag_s = other.start_unix_s - self.start_unix_s
            if abs(lag_s) > max(a_s, b_s, 86400):
                return False
            if min(a_s, lag_s + b_s) - max(0, lag_s) > min(a_s, b_s) / 2:
                return self._difference_bpm(other, round(lag_s / TRACE_S), 3, unknown=0) < 5
        # One has no date, or its date is in another time zone.
        a_bpm, b_bpm = self.summary.hr_mean_bpm, other.summary.hr_mean_bpm
        if not (a_bpm and b_bpm and abs(a_bpm - b_bpm) < 2 and abs(a_s - b_s) < 0.1 * a_s):
            return False
        return self._difference_bpm(other, 0, MAX_SHIFT, unknown=np.inf) < 1

    def _difference_bpm(self, other: "PastSession", lag: int, reach: int, unknown: float) -> float:
        """The least mean distance between the traces, over the shifts within `reach` of `lag`."""
        a, b = (np.frombuffer(past.trace_bpm, np.uint8).astype(float) for past in (self, other))
        differences = []
        for shift in range(lag - reach, lag + reach + 1):
            x, y = a[max(shift, 0) :], b[max(-shift, 0) :]
            x, y = x[: len(y)], y[: len(x)]
            if np.count_nonzero(both := x * y > 0) >= MIN_TRACE:
                differences.append(float(np.abs(x - y)[both].mean()))
        return min(differences, default=unknown)

    def tells_more_than(self, other: "PastSession") -> bool:
        """Of two records of one ride: it alone teaches heart rate from power, or is far longer."""
        if bool(self.lesson.heart_rate) != bool(other.lesson.heart_rate):
            return bool(self.lesson.heart_rate)
        return self.summary.duration_s > 1.25 * other.summary.duration_s


def _trace(activity: Activity) -> bytes:
    t_s, channel, value = (activity.readings[name] for name in ("t_s", "channel", "value"))
    chosen = (channel == Channel.HR_BPM) & (value >= 25) & (value <= 250)
    bpm = value[chosen]
    if not len(bpm):
        chosen = (channel == Channel.RR_MS) & (value >= 240) & (value <= 2400)
        bpm = 60000 / value[chosen]
    point = (np.maximum(t_s[chosen], 0) // TRACE_S).astype(int)
    means = np.bincount(point, bpm) / np.maximum(np.bincount(point), 1)
    return bytes(means.round().astype(np.uint8))
