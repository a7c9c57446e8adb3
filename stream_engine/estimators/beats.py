"""The circular-phase detector as a river anomaly detector. A sample is one beat."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from river import base

from stream_engine.kernels.beat_by_beat import STREAM, learn_interval, score_interval
from stream_engine.kernels.rows import PREMATURE
from stream_engine.messages.anomaly import AnomalyType
from stream_engine.messages.state import Rhythm
from stream_engine.models.beats import RHYTHMS, TYPES
from stream_engine.models.beats_networks import fitted


class PhaseDetector(base.AnomalyDetector):  # type: ignore[misc]
    """Scores the interval `x[on]`, in ms, by how many deviations its beat is off the due phase.

    A sample without an interval scores 0, and breaks the chain of beats.
    """

    def __init__(self, on: str = "rr_ms") -> None:
        self.on = on
        self._state = np.zeros(1, STREAM)

    def learn_one(self, x: Mapping[str, Any]) -> None:
        rr_ms = x.get(self.on)
        learn_interval(self._state, fitted(), math.nan if rr_ms is None else float(rr_ms))

    def score_one(self, x: Mapping[str, Any]) -> float:
        rr_ms = x.get(self.on)
        return 0.0 if rr_ms is None else score_interval(self._state, float(rr_ms))

    @property
    def odd_beat(self) -> AnomalyType | None:
        """What was odd, if anything, about the beat two before the last one learned."""
        label = int(self._state["judged"]["label"][0])
        return TYPES[label - PREMATURE] if label >= PREMATURE else None

    @property
    def rhythm(self) -> Rhythm | None:
        return RHYTHMS[int(self._state["rhythm"][0])][0]
