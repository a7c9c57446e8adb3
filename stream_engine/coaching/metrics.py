"""The training numbers."""

import numpy as np

from stream_drivers.readings import Rows
from stream_engine.kernels.rows import BLOCK_S, floats
from stream_engine.messages.coaching import Totals
from stream_engine.settings.coaching import Thresholds

ROW = floats(
    *("weighted_power_w", "intensity", "load", "w_prime_balance_j", "trimp"),
    *("decoupling_percent", "recovery_60s_bpm", "rmssd_ms", "sdnn_ms", "dfa_alpha1"),
    *("artefacts_percent", "hr_zone", "power_zone"),
)


class Metrics:
    def __init__(self, thresholds: Thresholds) -> None:
        self.rows = np.full(BLOCK_S, np.nan, ROW)

    def update(self, seconds: Rows, judged: Rows, expected: Rows) -> None:
        """Take a block of `SECOND` rows, its `JUDGED` beats and the heart-rate model's rows."""

    def totals(self) -> Totals:
        return Totals()
