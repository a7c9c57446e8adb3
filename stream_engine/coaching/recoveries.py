"""Tells when an athlete's recoveries are slowing down."""

import math
from array import array
from typing import NamedTuple

import numpy as np

from stream_engine.coaching.cues import Announcer
from stream_engine.messages import Bout, State

FIRST_BOUTS = 3
FALL_S, AROUND_S = 45, 30  # the steepest fall of this length, starting near the fit's trough
SMOOTHING_S = 5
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
        first_s = max(round(bout.trough_s) - AROUND_S, self._now_s - KEPT_S + 1)
        last_s = min(round(bout.trough_s) + AROUND_S + FALL_S, round(bout.end_s), self._now_s)
        seconds = np.arange(first_s, last_s + 1)
        if len(seconds) < AROUND_S + FALL_S + SMOOTHING_S:
            return None
        mean = np.full(SMOOTHING_S, 1 / SMOOTHING_S)
        hr_bpm = np.convolve(np.take(self._hr_bpm, seconds, mode="wrap"), mean, "valid")
        falls_bpm = hr_bpm[:-FALL_S] - hr_bpm[FALL_S:]
        if np.isnan(falls_bpm).any():
            return None
        start = int(falls_bpm.argmax())
        power_w = np.median(np.take(self._power_w, seconds[start : start + FALL_S], mode="wrap"))
        return Recovery(hr_bpm.max(), falls_bpm[start], float(power_w))
