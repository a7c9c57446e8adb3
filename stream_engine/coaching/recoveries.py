"""Tells when an athlete's recoveries are slowing down."""

import math
from array import array
from typing import NamedTuple

import numpy as np

from stream_engine.coaching.cues import Announcer
from stream_engine.messages import Bout, State

FIRST_BOUTS = 3
FALL_S = 45  # from the turn of the heart rate
SLOWER_SHARE = 0.75  # of the usual fall
SAME_BPM, SAME_W = 5, 15
KEPT_S = 1024


class Recovery(NamedTuple):
    peak_bpm: float
    fall_bpm: float
    power_w: float


class RecoveryTrend:
    """Compares the start of each bout's recovery with those of the first three.

    The fit says where a recovery starts, and the fall is read from the heart rate itself: a fitted
    half-time also depends on how soon the next effort cut the recovery short.
    """

    def __init__(self, announcer: Announcer) -> None:
        self._announcer = announcer
        self._firsts: list[Recovery] = []
        self._hr_bpm, self._power_w = (array("f", [math.nan]) * KEPT_S for _ in range(2))
        self._now_s = -1

    def update(self, state: State) -> None:
        self._now_s = int(state.t_s)
        self._hr_bpm[self._now_s % KEPT_S] = state.hr_bpm or math.nan
        self._power_w[self._now_s % KEPT_S] = state.power_w or 0.0

    def note(self, bout: Bout) -> None:
        if not bout.final or bout.status != "ok" or not (recovery := self._measure(bout)):
            return
        if len(self._firsts) < FIRST_BOUTS:
            self._firsts.append(recovery)
            return
        usual = Recovery(*np.median(self._firsts, axis=0))
        as_hard = recovery.peak_bpm >= usual.peak_bpm - SAME_BPM
        as_restful = recovery.power_w <= usual.power_w + SAME_W
        least_bpm = min(SLOWER_SHARE * usual.fall_bpm, *(first.fall_bpm for first in self._firsts))
        if as_hard and as_restful and recovery.fall_bpm < least_bpm:
            text = "You are recovering more slowly than in the first three"
            self._announcer.offer("slow_recovery", text)

    def _measure(self, bout: Bout) -> Recovery | None:
        if bout.trough_s is None:
            return None
        seconds = round(bout.trough_s) + np.arange(-2, FALL_S + 3)
        if seconds[0] <= self._now_s - KEPT_S or seconds[-1] > min(bout.end_s, self._now_s):
            return None
        hr_bpm = np.take(self._hr_bpm, seconds, mode="wrap")
        power_w = np.take(self._power_w, seconds, mode="wrap")
        peak_bpm, later_bpm = float(np.median(hr_bpm[:5])), float(np.median(hr_bpm[-5:]))
        if math.isnan(peak_bpm - later_bpm):
            return None
        return Recovery(peak_bpm, peak_bpm - later_bpm, float(np.median(power_w)))
