"""Beats from an ECG."""

import numpy as np

from stream_drivers.errors import UserError
from stream_drivers.readings import Rows
from stream_engine.kernels.ecg import CLOSEST_S, READER, find_beats
from stream_engine.kernels.ecg_filter import RATE_HZ
from stream_engine.kernels.ecg_shapes import SHAPE
from stream_engine.kernels.rows import BEAT, BLOCK_READINGS
from stream_engine.models.beats_networks import fitted

LOWEST_HZ, HIGHEST_HZ = 50, 10000
GAP_S = 0.05  # a longer wait for a sample ends the chain of beats
NO_SHAPES = np.zeros((0, SHAPE), np.float32)


def new_state(rate_hz: float) -> Rows:
    state = np.zeros(1, READER)
    state["filter"]["step"], state["filter"]["gap_s"] = RATE_HZ / rate_hz, GAP_S
    state["filter"]["read_s"] = state["beat_s"] = -np.inf
    return state


class EcgReader:
    """Finds each beat about 0.3 s after it. In noise it finds none."""

    def __init__(self, rate_hz: float, networks: Rows | None = None) -> None:
        if not LOWEST_HZ <= rate_hz <= HIGHEST_HZ:
            raise UserError(
                f"an ECG needs {LOWEST_HZ} to {HIGHEST_HZ:,} samples a second, not {rate_hz:g}"
            )
        self._networks = fitted() if networks is None else networks
        self._state = new_state(rate_hz)
        most = int(BLOCK_READINGS / rate_hz / CLOSEST_S) + 2
        self._beats = np.zeros(most, BEAT)
        self.shapes = np.zeros((most, SHAPE), np.float32)  # by the `shape` of the last beats

    def update(self, readings: Rows, first_s: int, count: int) -> Rows:
        """Take the readings of `count` seconds from `first_s` on, and return their `BEAT` rows.

        The readings are of every channel. One is known at max(ceil(t_s), first_s).
        """
        if len(readings) > BLOCK_READINGS:
            raise UserError(f"a block holds at most {BLOCK_READINGS:,} readings")
        found = self._beats, self.shapes
        return self._beats[: find_beats(self._state, self._networks, readings, first_s, found)]
