"""The online dual-logistic tracker."""

import math
from typing import Any, cast

import numpy as np
from msgspec import Struct

from stream_drivers.readings import Rows
from stream_engine.kernels.bout_course import OK, PARTIAL, STATUSES
from stream_engine.kernels.bout_fit import HABITS
from stream_engine.kernels.bout_report import READINGS
from stream_engine.kernels.bout_tracker import new_tracker, track
from stream_engine.kernels.dual_logistic import PARAMS
from stream_engine.kernels.rows import BEAT, BLOCK_S, SECOND, floats
from stream_engine.messages.bout import Bout, BoutStatus
from stream_engine.models import weights

ROW = floats("rr_forecast_60s_ms", "recovered_share")

POPULATION_BOUTS = 2.0  # the population's habits count as this many of the athlete's bouts
SESSION_BOUTS = 3.0  # and one session as no more than this many
REMEMBERED_BOUTS = 12.0  # so that the prior follows fitness

_DIGITS = (1, 1, 3, 3, 3, 3, 3)


class BoutLesson(Struct, frozen=True):
    """What one session's `ok` bouts teach."""

    bouts: int
    habits: tuple[float, ...]  # their mean, as in `HABITS`
    mean_half_recovery_s: float | None = None  # over the recoveries that were seen out

    def half_recovery_s(self) -> float | None:
        """The session's typical time from a bout's trough to half of its recovery."""
        return self.mean_half_recovery_s


class BoutMemory(Struct, frozen=True):
    """The athlete's prior; the population's by default."""

    bouts: float = POPULATION_BOUTS  # how much it weighs against a new lesson
    habits: tuple[float, ...] = HABITS

    def learn(self, lesson: BoutLesson) -> "BoutMemory":
        new = min(lesson.bouts, SESSION_BOUTS)
        habits = np.average([self.habits, lesson.habits], axis=0, weights=[self.bouts, new])
        return BoutMemory(min(self.bouts + new, REMEMBERED_BOUTS), tuple(habits.tolist()))


class BoutTracker:
    """Finds each effort in one session, and fits its curve as the beats arrive."""

    def __init__(self, memory: BoutMemory) -> None:
        self.rows = np.empty(BLOCK_S, ROW)
        self.state = new_tracker(memory.habits)
        self._network = weights.load("bout_forecast")
        self._reported = 0

    @property
    def ok_count(self) -> int:
        """Bouts that have ended `ok`."""
        return int(self.state["ok_count"][0])

    def update(self, seconds: Rows, beats: Rows) -> None:
        """Take a block of `SECOND` rows with its `BEAT` rows, and write as many of `rows`."""
        self._reported = track(self.state, self._network, seconds, beats, self.rows)

    def messages(self) -> list[Bout]:
        """The messages of the last `update` or `close`, in order. Called only if wanted."""
        if not self._reported:
            return []
        return [_message(report) for report in self.state["reports"][0, : self._reported]]

    def close(self) -> None:
        """The data has ended: finish every open bout, at the last second seen."""
        self.update(np.zeros(0, SECOND), np.zeros(0, BEAT))

    def seconds_until_recovered(self, share: float) -> float | None:
        """0 once this share of the latest effort's recovery is done; `None` with no fit to tell."""
        *_, pace_s, left = self.state["recovery"].item()
        if math.isnan(left):
            return None
        return float(pace_s * math.log(max(left / max(1 - share, 0.01), 1.0)))

    def lesson(self) -> BoutLesson | None:
        """`None` if no clear effort has ended `ok`."""
        s = self.state[0]
        if not s["learned"]:
            return None
        habits = tuple((s["habit_totals"] / s["learned"]).tolist())
        seen = int(s["half_recovery_count"])
        half_s = round(float(s["half_recovery_total_s"]) / seen, 1) if seen else None
        return BoutLesson(int(s["learned"]), habits, half_s)


def _message(report: Any) -> Bout:
    t_s, bout, status, start_s, end_s, params, low, high, *readings = report.item()
    fitted = status in (PARTIAL, OK)
    params, low, high = (map(round, values.tolist(), _DIGITS) for values in (params, low, high))
    known: dict[str, Any] = {
        name: round(value, 1)
        for name, value in zip(READINGS, readings, strict=True)
        if math.isfinite(value)
    }
    return Bout(
        t_s=t_s,
        bout=bout,
        final=status != PARTIAL,
        status=cast(BoutStatus, STATUSES[status]),
        start_s=round(start_s, 1),
        end_s=round(end_s, 1),
        params=dict(zip(PARAMS, params, strict=True)) if fitted else None,
        ci95=dict(zip(PARAMS, zip(low, high, strict=True), strict=True)) if fitted else None,
        **known,
    )
