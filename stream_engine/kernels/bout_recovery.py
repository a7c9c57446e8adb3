"""How much of a recovery is done, steadily enough for a countdown.

The curve says where the recovery is heading and how fast. How far it has come is read from the
heart itself, because a logistic fitted to half of a recovery levels off too soon.
"""

import math
from typing import Any

import numpy as np

from stream_drivers.jit import kernel
from stream_engine.kernels.dual_logistic import PHI, C, Landmarks

FOLLOWING_S, PACING_S = 8.0, 30.0  # time constants of following the level, and the fit's pace
DOUBT_S = 180.0  # for this long after the turn, a goal short of the usual one is doubted

RECOVERY = np.dtype(
    [
        ("goal_ms", "f8"),
        ("fitted_pace_s", "f8"),
        ("pace_s", "f8"),  # what is left falls by a factor of e in this time
        ("left", "f8"),  # the share that is still to be regained
    ]
)


@kernel
def forget_recovery(recovery: Any) -> None:
    recovery.goal_ms = recovery.fitted_pace_s = recovery.pace_s = recovery.left = np.nan


@kernel
def aim(recovery: Any, course: Any, curve: Any, marks: Landmarks, t_s: float) -> None:
    """Take the goal and the pace from a new fit."""
    usual_ms = course.trough_ms + curve.habits[C] * (course.rest_ms - course.trough_ms)
    doubt = min(max(2 - 2 * (t_s - course.turn_s) / DOUBT_S, 0.0), 1.0)
    recovery.goal_ms = marks.end_ms + doubt * max(usual_ms - marks.end_ms, 0.0)
    most_min = marks.recovered_min - marks.turn_min
    if not course.recovering:  # the usual time from 5% to 90%
        most_min = math.log(19 * 9) / math.exp(curve.habits[PHI])
    pace_s = 60 * most_min / math.log(10)
    recovery.fitted_pace_s = min(max(pace_s, 15.0), 180.0)
    if np.isnan(recovery.left):
        recovery.left, recovery.pace_s = 1.0, recovery.fitted_pace_s


@kernel
def recovered_share(recovery: Any, course: Any, signal: Any) -> float:
    """Move on by a second. NaN if there is no recovery to speak of."""
    recovery.pace_s += (recovery.fitted_pace_s - recovery.pace_s) * (1 / PACING_S)
    if not course.open or course.recovering:
        recovery.left = max(recovery.left * (1 - 1 / recovery.pace_s), 1e-6)
    if course.open:
        seen = (recovery.goal_ms - signal.level_ms) / max(recovery.goal_ms - course.trough_ms, 1.0)
        recovery.left += (min(max(seen, 0.0), 1.0) - recovery.left) * (1 / FOLLOWING_S)
    return float(1 - recovery.left)
