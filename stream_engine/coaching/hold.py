"""Holding a heart rate by moving the watts."""

import math
from typing import NamedTuple

import numpy as np

from stream_engine.messages import State
from stream_engine.models.heart_rate import HeartRateModel

ANSWER_S, PROBE_W = 120, 20.0  # the heart's answer to a small step in power
SOONEST_S, LATEST_S = 10, 60
LEAST_BPM_PER_W = 0.08
LEEWAY = 0.6  # around the steady power, to arrive sooner
MOST_RISE_W_PER_S = 30.0
LEAST_W = 25.0


class Manner(NamedTuple):
    reach: float  # aim for the moment at which this share of the heart's answer has come
    damping: float  # and against this share of its trend
    trend_s: float


KNOWN = Manner(0.43, 0.25, 2)  # only the strap's own lag is left to allow for
STRANGER = Manner(0.55, 0.55, 10)  # this heart may be quicker than the population's


class Hold:
    """The athlete's model gives the steady power for a heart rate, and its forecast trims that.

    The trim is the power that would meet the target a little way ahead: how far is set by how
    quick this heart is, and how well it is known. It rests on the power that was ridden, not asked
    for, so nothing winds up while the rider is not following.
    """

    def __init__(self, heart_rate: HeartRateModel, ridden_w: float | None) -> None:
        self._heart_rate = heart_rate
        self._power_w = max(ridden_w or 0.0, LEAST_W)
        self._recent_bpm: float | None = None

    def update(self, target_bpm: float, state: State, trusted: bool, most_w: float) -> float:
        """The power to ride now. It does not rise without a heart rate that can be `trusted`."""
        steady_w = self._heart_rate.power_for(target_bpm)
        best_w = math.nan
        if trusted and state.hr_bpm is not None:
            share = state.hr_learned_share or 0.0
            reach, damping, trend_s = (
                new + share * (known - new) for new, known in zip(STRANGER, KNOWN, strict=True)
            )
            trend_bpm = state.hr_bpm - (self._recent_bpm or state.hr_bpm)
            self._recent_bpm = state.hr_bpm - trend_bpm * (1 - 1 / trend_s)
            best_w = self._best_w(target_bpm - damping * trend_bpm, reach)
        else:
            self._recent_bpm = None
        if math.isnan(best_w):
            power_w = min(self._power_w, steady_w)
        else:
            best_w = min(max(best_w, (1 - LEEWAY) * steady_w), (1 + LEEWAY) * steady_w)
            power_w = min(best_w, self._power_w + MOST_RISE_W_PER_S)
        self._power_w = min(max(power_w, LEAST_W), most_w)
        return self._power_w

    def _best_w(self, aim_bpm: float, reach: float) -> float:
        same_bpm, more_bpm = (
            self._heart_rate.what_if(np.full(ANSWER_S, power_w))
            for power_w in (self._power_w, self._power_w + PROBE_W)
        )
        bpm_per_w = (more_bpm - same_bpm) / PROBE_W
        ahead_s = int((bpm_per_w >= reach * bpm_per_w[-1]).argmax()) + 1
        at = min(max(ahead_s, SOONEST_S), LATEST_S) - 1
        return self._power_w + float((aim_bpm - same_bpm[at]) / max(bpm_per_w[at], LEAST_BPM_PER_W))
