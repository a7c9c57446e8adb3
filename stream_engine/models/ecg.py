"""Beats from an ECG."""

import numpy as np

from stream_drivers.readings import Rows
from stream_engine.kernels.rows import BEAT


NO_SHAPES = np.zeros((0, 1), np.float32)


class EcgReader:
    def __init__(self, rate_hz: float) -> None:
        self.shapes = NO_SHAPES

    def update(self, readings: Rows, first_s: int, count: int) -> Rows:
        """Take the readings of `count` seconds from `first_s` on, and return their `BEAT` rows.

        The readings are of every channel. One is known at max(ceil(t_s), first_s).
        """
        return np.zeros(0, BEAT)
