"""What the tracker tells of a bout, as a row, and whether a new fit is worth telling."""

from typing import Any

import numpy as np

from stream_drivers.jit import kernel
from stream_engine.kernels.bout_signal import BIN_S
from stream_engine.kernels.dual_logistic import Landmarks

NEWS_SHARE, NEWS_S = 0.03, 20.0  # a level or a time must move by this much

READINGS = (
    "rest_ms",
    "depth_ms",
    "onset_s",
    "trough_s",
    "half_recovery_s",
    "recovered_s",
    "rmse_ms",
)
REPORT = np.dtype(
    [
        ("t_s", "f8"),
        ("bout", "i8"),
        ("status", "i8"),
        ("start_s", "f8"),
        ("end_s", "f8"),
        ("params", "f8", 7),
        ("low", "f8", 7),
        ("high", "f8", 7),
        *((name, "f8") for name in READINGS),
    ]
)
TOLD = np.dtype([("trough_ms", "f8"), ("end_ms", "f8"), ("recovered_s", "f8")])


@kernel
def is_news(told: Any, marks: Landmarks, recovering: bool) -> bool:
    """Whether the fit has really changed since it was last told. If so, it now counts as told."""
    recovered_s = 60 * marks.recovered_min if recovering else 0.0
    moved_ms = max(abs(marks.trough_ms - told.trough_ms), abs(marks.end_ms - told.end_ms))
    if moved_ms < NEWS_SHARE * marks.rest_ms and abs(recovered_s - told.recovered_s) < NEWS_S:
        return False
    told.trough_ms, told.end_ms, told.recovered_s = marks.trough_ms, marks.end_ms, recovered_s
    return True


@kernel
def write_course(report: Any, course: Any, w: Any) -> None:
    """What the running level shows, which needs no curve."""
    last_s = 60 * w.t_min[w.size - 1] + BIN_S / 2 if w.size else course.start_s
    report.start_s, report.end_s = course.start_s, min(last_s, report.t_s)
    report.rest_ms, report.depth_ms = course.rest_ms, course.rest_ms - course.trough_ms
    report.onset_s, report.trough_s = course.onset_s, course.trough_s
    report.half_recovery_s = report.recovered_s = report.rmse_ms = np.nan


@kernel
def write_curve(report: Any, curve: Any, intervals: Any) -> None:
    for k in range(7):
        report.params[k] = curve.params[k]
        report.low[k], report.high[k] = intervals.low[k], intervals.high[k]
    report.rmse_ms = curve.rmse_ms


@kernel
def write_landmarks(report: Any, course: Any, marks: Landmarks) -> None:
    report.rest_ms, report.depth_ms = marks.rest_ms, marks.rest_ms - marks.trough_ms
    report.onset_s = course.onset_s if course.powered else 60 * marks.onset_min
    report.trough_s = 60 * marks.turn_min
    report.half_recovery_s = 60 * (marks.half_recovered_min - marks.turn_min)
    report.recovered_s = 60 * marks.recovered_min
