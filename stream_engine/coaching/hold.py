"""Holding a heart rate by moving the watts."""

import math

import numpy as np

from stream_engine.messages import State
from stream_engine.models.heart_rate import HeartRateModel

HORIZON_S = 25
DAMPING, TREND_S = 0.4, 10  # aim against the trend, for a heart that is quicker than its model
PROBE_W = 20.0
LEAST_BPM_PER_W = 0.08
FOLLOWING = 0.5  # the share of the way to the best power that is gone each second
LEEWAY = 0.6  # around the steady power, to arrive sooner
MOST_RISE_W_PER_S = 20.0
LEAST_W = 25.0


class Hold:
    """The athlete's model gives the steady power for a heart rate, and its forecast trims that.

    The trim is the power that would meet the target `HORIZON_S` from now. It rests on
    the power that was ridden, not asked for, so nothing winds up while the rider is not following.
    """

    def __init__(self, heart_rate: HeartRateModel, most_w: float, ridden_w: float | None) -> None:
        self._heart_rate, self._most_w = heart_rate, most_w
        self._power_w = min(max(ridden_w or 0.0, LEAST_W), most_w)
        self._recent_bpm: float | None = None

    def update(self, target_bpm: float, state: State) -> float:
        """The power to ride now. It does not rise without a heart rate that can be trusted."""
        steady_w = self._heart_rate.power_for(target_bpm)
        best_w = math.nan
        if state.hr_bpm is not None and state.rhythm != "irregular":
            trend_bpm = state.hr_bpm - (self._recent_bpm or state.hr_bpm)
            self._recent_bpm = state.hr_bpm - trend_bpm * (1 - 1 / TREND_S)
            best_w = self._best_w(target_bpm - DAMPING * trend_bpm)
        if math.isnan(best_w):
            power_w = min(self._power_w, steady_w)
        else:
            best_w = min(max(best_w, (1 - LEEWAY) * steady_w), (1 + LEEWAY) * steady_w)
            power_w = self._power_w + min(FOLLOWING * (best_w - self._power_w), MOST_RISE_W_PER_S)
        self._power_w = min(max(power_w, LEAST_W), self._most_w)
        return self._power_w

    def _best_w(self, target_bpm: float) -> float:
        same_bpm, more_bpm = (
            float(self._heart_rate.what_if(np.full(HORIZON_S, power_w))[-1])
            for power_w in (self._power_w, self._power_w + PROBE_W)
        )
        bpm_per_w = max((more_bpm - same_bpm) / PROBE_W, LEAST_BPM_PER_W)
        return self._power_w + (target_bpm - same_bpm) / bpm_per_w
