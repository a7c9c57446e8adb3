"""Holding a heart rate by moving the watts."""

import math

import numpy as np

from stream_engine.messages import State
from stream_engine.models.heart_rate import HeartRateModel

HORIZON_S = 60
LEAST_W = 30.0
PROBE_W = 20.0


class Hold:
    def __init__(self, heart_rate: HeartRateModel, ceiling_w: float, power_w: float | None) -> None:
        self._heart_rate, self._ceiling_w = heart_rate, ceiling_w
        self._power_w = min(max(power_w or 0.0, LEAST_W), ceiling_w)

    def update(self, target_bpm: float, state: State) -> float:
        if state.hr_bpm is None or state.rhythm == "irregular":
            return self._power_w
        at_bpm = self._heart_rate.what_if(np.full(HORIZON_S, self._power_w))[-1]
        if math.isfinite(at_bpm):
            self._power_w += min(max(0.3 * (target_bpm - at_bpm), -10), 3)
        self._power_w = min(max(self._power_w, LEAST_W), self._ceiling_w)
        return self._power_w
