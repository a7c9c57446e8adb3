"""The bout tracker as a river transformer. A sample is one second."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from river import base

from stream_engine.kernels.rows import BEAT, SECOND
from stream_engine.messages.bout import Bout
from stream_engine.models.bouts import BoutMemory, BoutTracker


class BoutTransformer(base.Transformer):  # type: ignore[misc]
    """Turns a stream of seconds into the forecast of RR and the state of the latest bout.

    A sample has any of `hr_bpm`, `power_w` and `rr_ms` (the intervals that ended in that second),
    as a `state` message does. `bout` is the latest message. It starts from `memory`, or from the
    population.
    """

    def __init__(self, memory: BoutMemory | None = None) -> None:
        self.memory = memory
        self.bout: Bout | None = None
        self._tracker = BoutTracker(memory or BoutMemory())
        self._t_s = -1

    def learn_one(self, x: Mapping[str, Any]) -> None:
        self._t_s += 1
        rr_ms = np.array(x.get("rr_ms", ()), float, ndmin=1)
        second, beats = np.zeros(1, SECOND), np.zeros(len(rr_ms), BEAT)
        second["t_s"], second["beats_end"] = self._t_s, len(beats)
        second["hr_bpm"], second["power_w"] = x.get("hr_bpm"), x.get("power_w")
        beats["beat_s"], beats["rr_ms"] = self._t_s - 0.5, rr_ms
        self._tracker.update(second, beats)
        if messages := self._tracker.messages():
            self.bout = messages[-1]

    def transform_one(self, x: Mapping[str, Any]) -> dict[str, float]:
        """What the seconds learned so far tell; `x` itself is not read. Unknowns are left out."""
        row = self._tracker.rows[0]
        known = {name: float(row[name]) for name in ("rr_forecast_60s_ms", "recovered_share")}
        known["in_bout"] = float(bool(self.bout and not self.bout.final))
        if self.bout and self.bout.params:
            known |= self.bout.params
        return {name: value for name, value in known.items() if not math.isnan(value)}
