"""A simulated chest-strap ECG: a few bumps around each beat, on a wandering, noisy line."""

from collections import deque

import numpy as np

from stream_drivers.gatt.polar import ECG_HZ
from stream_drivers.simulated.body import Beat

# Each wave's time from the beat, its width and its height, in s and µV.
_NORMAL = ((-0.14, 0.02, 90), (-0.025, 0.008, -120), (0, 0.011, 1300), (0.03, 0.01, -420))
_VENTRICULAR = ((0, 0.028, -1500), (0.07, 0.03, 450))
_T_WAVE = (0.22, 0.04, 260)


class EcgTrace:
    def __init__(self, seed: int) -> None:
        self._noise = np.random.default_rng(seed)
        self._beats: deque[Beat] = deque(maxlen=16)

    def second_before(self, second: int, beats: list[Beat]) -> tuple[int, ...]:
        """Take the beats after `second`, whose first waves come early; give the µV up to it."""
        self._beats += beats
        t_s = second - 1 + np.arange(1, ECG_HZ + 1) / ECG_HZ
        trace_uv = 80 * np.sin(1.7 * t_s) + self._noise.normal(0, 15, ECG_HZ)
        for beat in self._beats:
            for after_s, width_s, height_uv in (
                *(_VENTRICULAR if beat.premature else _NORMAL),
                _T_WAVE,
            ):
                trace_uv += height_uv * np.exp(-0.5 * ((t_s - beat.t_s - after_s) / width_s) ** 2)
        return tuple(trace_uv.round().astype(int).tolist())
