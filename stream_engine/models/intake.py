"""Where a session's readings wait, and become seconds and beats."""

import math
from collections.abc import Iterator

import numpy as np

from stream_drivers.errors import UserError
from stream_drivers.readings import READING, Activity, Rows
from stream_engine.kernels import ring
from stream_engine.kernels.intake import HR, POWER, intake, new_state
from stream_engine.kernels.rows import BEAT, BLOCK_READINGS, BLOCK_S, SECOND
from stream_engine.models.ecg import EcgReader

LIVE_HOLD_S, FILE_HOLD_S = 3.0, 10.0  # how long a value lasts before it is stale
_NO_BEATS = np.zeros(0, BEAT)


class Intake:
    """After `advance`, `readings`, `seconds` and `beats` hold that block, until the next."""

    def __init__(self, hold_s: float, ecg_hz: float | None) -> None:
        self.done_s = -1  # the last second taken
        self.ecg = EcgReader(ecg_hz) if ecg_hz else None
        # Left unwritten, a block's arrays take memory only for the one second that a live run uses.
        self.rows = np.empty(BLOCK_S, SECOND)
        self._state = new_state(hold_s)
        self._ring, self._cursor = np.empty(BLOCK_READINGS, READING), np.zeros(1, ring.CURSOR)
        self._readings = np.empty(BLOCK_READINGS, READING)
        self._beats = np.empty(BLOCK_READINGS + 1, BEAT)
        self.readings, self.seconds, self.beats = self._readings[:0], self.rows[:0], _NO_BEATS

    def put(self, readings: Rows) -> None:
        if not ring.put(self._ring, self._cursor, readings, float(self.done_s)):
            raise UserError(f"more than {BLOCK_READINGS:,} readings are waiting for their second")

    def put_in_blocks(self, activity: Activity, step_s: int = BLOCK_S) -> Iterator[int]:
        """Put a recording a block at a time. Advance to each second yielded before the next."""
        times_s = np.ascontiguousarray(activity.readings["t_s"])
        last_s = math.ceil(max([activity.duration_s, *times_s[-1:]]))
        if np.any(times_s[BLOCK_READINGS:] - times_s[:-BLOCK_READINGS] <= 1):
            raise UserError(f"{activity.source}: over {BLOCK_READINGS:,} readings in one second")
        fed = 0
        while self.done_s < last_s:
            until_s = min(self.done_s + step_s, last_s)
            if fed + BLOCK_READINGS < len(times_s):
                until_s = min(until_s, math.ceil(times_s[fed + BLOCK_READINGS]) - 1)
            due = int(times_s.searchsorted(until_s, "right"))
            self.put(np.require(activity.readings[fed:due], READING, ["C", "W"]))
            fed = due
            yield until_s

    def advance(self, count: int) -> None:
        """Take the next `count` seconds, at most `BLOCK_S`."""
        first_s = self.done_s + 1
        self.done_s += count
        due = ring.take(self._ring, self._cursor, float(self.done_s), self._readings)
        self.readings, self.seconds = self._readings[:due], self.rows[:count]
        found = self.ecg.update(self.readings, first_s, count) if self.ecg else _NO_BEATS
        beats = intake(self._state, self.readings, found, first_s, self.seconds, self._beats)
        self.beats = self._beats[:beats]

    @property
    def last_waiting_s(self) -> float | None:
        head, size = self._cursor[0].item()
        return float(self._ring[(head + size - 1) % len(self._ring)]["t_s"]) if size else None

    @property
    def interval_count(self) -> int:
        return int(self._state["intervals"][0])

    @property
    def hr_mean_bpm(self) -> float | None:
        return self._mean(HR)

    @property
    def power_mean_w(self) -> float | None:
        return self._mean(POWER)

    def _mean(self, channel: int) -> float | None:
        total, count = self._state["sum"][0, channel], self._state["count"][0, channel]
        return round(float(total / count), 2) if count else None
