"""What a learned session leaves behind, and how two records of one ride are told to be one."""

import hashlib
import time
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from stream_drivers.readings import Activity, Channel, Sport
from stream_engine.kernels.likeness import least_distance
from stream_engine.messages import Summary
from stream_engine.models.memory import Lesson
from stream_engine.session import Session, as_text
from stream_engine.settings.coaching import Thresholds

VERSION = 1
TRACE_S = 20
MIN_TRACE = 30  # points, before a likeness means anything
MIN_BEATS = 30
MOST_AHEAD_S = 366 * 86400  # a later date is wrong, and would stay the newest for ever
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
    beats_key: str | None = None  # a hash of its intervals, which any export of it shares
    excluded: bool = False
    live_ids: tuple[str, ...] = ()  # the live sessions that recorded this ride

    @classmethod
    def of(cls, activity: Activity, session: Session) -> "PastSession":
        """Given the closed session that played `activity`."""
        date, now = activity.start_unix_s, time.time()
        rr_ms = activity.readings["value"][activity.readings["channel"] == Channel.RR_MS]
        return cls(
            key=_hash(activity.readings),
            source=as_text(activity.source),
            sport=activity.sport,
            start_unix_s=date if date and 0 < date < now + MOST_AHEAD_S else None,
            learned_unix_s=now,
            thresholds=session.start.settings.thresholds,
            summary=session.summary(activity.duration_s),
            lesson=session.lesson(),
            trace_bpm=_trace(activity),
            beats_key=_hash(rr_ms.round()) if len(rr_ms) >= MIN_BEATS else None,
        )

    @property
    def order(self) -> tuple[float, str]:
        """Sessions are learned by date, and one with no date counts as of the day it came."""
        return self.start_unix_s or self.learned_unix_s, self.key

    def is_same_ride(self, other: "PastSession") -> bool:
        """Two records that share most of their time, or whose heart rates run alike."""
        if self.key == other.key or (self.beats_key and self.beats_key == other.beats_key):
            return True
        a_s, b_s = self.summary.duration_s, other.summary.duration_s
        if self.start_unix_s and other.start_unix_s:
            lag_s = other.start_unix_s - self.start_unix_s
            if abs(lag_s) > max(a_s, b_s, 86400):
                return False
            if min(a_s, lag_s + b_s) - max(0, lag_s) > min(a_s, b_s) / 2:
                return not self._difference_bpm(other, round(lag_s / TRACE_S), 3) >= 5
        # One has no date, or its date is in another time zone.
        a_bpm, b_bpm = self.summary.hr_mean_bpm, other.summary.hr_mean_bpm
        if not (a_bpm and b_bpm and abs(a_bpm - b_bpm) < 2 and abs(a_s - b_s) < 0.1 * a_s):
            return False
        if a_s < MIN_TRACE * TRACE_S:  # too short for a likeness: only a copy will do
            a_w, b_w = self.summary.power_mean_w, other.summary.power_mean_w
            copied = a_w and b_w and abs(a_w - b_w) < 0.1 and abs(a_s - b_s) <= 1
            return bool(copied) and self._difference_bpm(other, 0, 0, least=1) < 0.5
        # Any two steady hearts run alike, so the likeness must be in the ups and downs.
        difference_bpm = self._difference_bpm(other, 0, MAX_SHIFT)
        return difference_bpm < 1 and difference_bpm < _spread_bpm(self.trace_bpm) / 3

    def _difference_bpm(
        self, other: "PastSession", lag: int, reach: int, least: int = MIN_TRACE
    ) -> float:
        a, b = np.frombuffer(self.trace_bpm, np.uint8), np.frombuffer(other.trace_bpm, np.uint8)
        return least_distance(a, b, lag - reach, lag + reach, least)

    def tells_more_than(self, other: "PastSession") -> bool:
        """Of two records of one ride: it alone teaches heart rate from power, or is far longer."""
        if self.live_ids and self.live_ids == other.live_ids:  # one was taken in mid-ride
            return self.summary.duration_s > other.summary.duration_s
        if bool(self.lesson.heart_rate) != bool(other.lesson.heart_rate):
            return bool(self.lesson.heart_rate)
        return self.summary.duration_s > 1.25 * other.summary.duration_s


def _hash(values: NDArray[Any]) -> str:
    return hashlib.sha256(np.ascontiguousarray(values).data).hexdigest()[:16]


def _spread_bpm(trace: bytes) -> float:
    bpm = np.frombuffer(trace.replace(b"\0", b""), np.uint8)
    return float(np.abs(bpm - bpm.mean()).mean())


def _trace(activity: Activity) -> bytes:
    t_s, channel, value = (activity.readings[name] for name in ("t_s", "channel", "value"))
    chosen = (channel == Channel.HR_BPM) & (value >= 25) & (value <= 250)
    bpm, weight = value[chosen], np.ones(np.count_nonzero(chosen))
    if not len(bpm):  # a mean over time, as a reported heart rate's is, and not over beats
        chosen = (channel == Channel.RR_MS) & (value >= 240) & (value <= 2400)
        bpm, weight = 60000 / value[chosen], value[chosen]
    point = (np.maximum(t_s[chosen], 0) // TRACE_S).astype(int)
    means = np.bincount(point, bpm * weight) / np.maximum(np.bincount(point, weight), 1)
    return bytes(means.round().astype(np.uint8))
