"""The online dual-logistic tracker."""

import numpy as np
from msgspec import Struct

from stream_drivers.readings import Rows
from stream_engine.kernels.rows import BLOCK_S, floats
from stream_engine.messages.bout import Bout

ROW = floats("rr_forecast_60s_ms", "recovered_share")


class BoutLesson(Struct, frozen=True):
    """What one session's bouts teach. Plain numbers and lists."""

    def half_recovery_s(self) -> float | None:
        """The session's typical time from a bout's trough to half of its recovery."""
        return None


class BoutMemory(Struct, frozen=True):
    """The athlete's prior; the population's by default. Plain numbers and lists."""

    def learn(self, lesson: BoutLesson) -> "BoutMemory":
        return self


class BoutTracker:
    def __init__(self, memory: BoutMemory) -> None:
        self.rows = np.full(BLOCK_S, np.nan, ROW)
        self.ok_count = 0  # bouts that have ended `ok`

    def update(self, seconds: Rows, beats: Rows) -> None:
        """Take a block of `SECOND` rows with its `BEAT` rows, and write as many of `rows`."""

    def messages(self) -> list[Bout]:
        """The messages of the last `update` or `close`, in order. Called only if wanted."""
        return []

    def close(self) -> None:
        """The data has ended: finish every open bout, at the last second seen."""

    def seconds_until_recovered(self, share: float) -> float | None:
        """0 once this share of the latest effort's recovery is done; `None` with no fit to tell."""
        return None

    def lesson(self) -> BoutLesson | None:
        return None
