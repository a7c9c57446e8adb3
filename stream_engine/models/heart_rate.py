"""Heart rate from power."""

import numpy as np
from msgspec import Struct

from stream_drivers.readings import Floats, Rows
from stream_engine.kernels.rows import BLOCK_S, floats
from stream_engine.settings.athlete import HeartRateMethod

ROW = floats(
    *("hr_expected_bpm", "hr_excess_bpm", "hr_learned_share"),
    *("hr_forecast_30s_bpm", "hr_forecast_30s_low_bpm", "hr_forecast_30s_high_bpm"),
    *("hr_forecast_60s_bpm", "hr_forecast_60s_low_bpm", "hr_forecast_60s_high_bpm"),
)


class HeartRateLesson(Struct, frozen=True):
    """What one session teaches, whatever was known before it. Plain numbers and lists."""

    def steady_hr_bpm(self, power_w: float) -> float | None:
        """That day's heart rate at a steady power, if the session tells."""
        return None


class HeartRateMemory(Struct, frozen=True):
    """What is known of an athlete; the population's by default. Plain numbers and lists."""

    def learn(self, lesson: HeartRateLesson) -> "HeartRateMemory":
        return self


class HeartRateModel:
    def __init__(self, memory: HeartRateMemory, method: HeartRateMethod = "filter_bank") -> None:
        self.rows = np.full(BLOCK_S, np.nan, ROW)

    def update(self, seconds: Rows) -> None:
        """Take a block of `SECOND` rows, and write as many of `rows`."""

    def what_if(self, power_w: Floats) -> Floats:
        """The heart rate at each of the coming seconds, given their power. NaN if unknown."""
        return np.full(len(power_w), np.nan)

    def power_for(self, hr_bpm: float) -> float:
        """The steady power that should give this heart rate today."""
        return 150.0

    def lesson(self) -> HeartRateLesson | None:
        """What the session so far teaches, if anything."""
        return None
