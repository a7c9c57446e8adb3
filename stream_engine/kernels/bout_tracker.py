"""The online dual-logistic tracker: it opens bouts, refits them, closes them and reports.

Differs from Castillo-Aguilar et al. (2025), who fit one whole, filtered recording afterwards: the
window is found from the beats, nothing is filtered, and no prior knows a protocol's clock.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stream_drivers.jit import kernel
from stream_drivers.readings import Rows
from stream_engine.kernels.bout_course import (
    COURSE,
    NO_RECOVERY,
    OK,
    PARTIAL,
    POOR_FIT,
    RETRACTED,
    begin,
    effort_begins,
    end,
    follow,
    follow_turn,
    has_fizzled,
    is_deep,
    next_onset_s,
    verdict,
)
from stream_engine.kernels.bout_fit import (
    CURVE,
    OVERLAPS,
    expect_more_effort,
    expect_recovery,
    learn_habits,
    params_of,
    search,
    set_priors,
    start_curve,
)
from stream_engine.kernels.bout_forecast import FORECAST, forecast_ms
from stream_engine.kernels.bout_intervals import INTERVALS, find_intervals
from stream_engine.kernels.bout_recovery import RECOVERY, aim, forget_recovery, recovered_share
from stream_engine.kernels.bout_report import (
    REPORT,
    TOLD,
    is_news,
    write_course,
    write_curve,
    write_landmarks,
)
from stream_engine.kernels.bout_signal import SIGNAL, end_second, start_signal, take_interval
from stream_engine.kernels.bout_window import WINDOW, cut, extend
from stream_engine.kernels.dual_logistic import DELTA, PHI, TAU, Landmarks, landmarks
from stream_engine.kernels.network import Floats32
from stream_engine.kernels.rows import BLOCK_S

Flag = bool | np.bool_  # numba would compile a kernel again for a bare True or False

REFIT_S = 10.0
FINAL_TRUST = 0.1  # in the priors, once a whole bout can speak for itself
LEAST_EXPLAINED = 0.7
SETTLED_S, SETTLED_SHARE, SLOW_TAIL_S = 99.0, 0.77, 240.0
REPORTS = BLOCK_S // 3  # REFIT_S holds three at most: an opening, a refit and an end

TRACKER = np.dtype(
    [
        ("signal", SIGNAL),
        ("course", COURSE),
        ("recovery", RECOVERY),
        ("forecast", FORECAST),
        ("curve", CURVE),
        ("window", WINDOW),
        ("intervals", INTERVALS),
        ("told", TOLD),
        ("bout", "i8"),  # the number of the latest
        ("opened_s", "f8"),
        ("refit_s", "f8"),  # when the next refit is due
        ("close_s", "f8"),  # no final fit is tried before this
        ("ok_count", "i8"),
        ("learned", "i8"),  # the bouts in `habit_totals`
        ("habit_totals", "f8", 7),
        ("half_recovery_total_s", "f8"),
        ("half_recovery_count", "i8"),
        ("reports", REPORT, REPORTS),
        ("reported", "i8"),
    ]
)


def new_tracker(habits: Sequence[float]) -> Rows:
    """One `TRACKER` row, for an athlete with these habits."""
    state = np.zeros(1, TRACKER)
    start_signal(state["signal"])
    state["curve"]["habits"] = habits
    state["recovery"] = np.nan
    state["course"]["onset_s"] = -np.inf
    return state


@kernel
def _fit(s: Any, whole: Flag) -> Landmarks:
    """Take a step or two from the last fit; or, for the `whole` bout, search widely."""
    curve, course, t_s = s.curve, s.course, s.signal.t_s
    set_priors(curve, course, FINAL_TRUST if whole else 1.0)
    fresh_starts, steps = (len(OVERLAPS), 25) if whole else (0, 2)
    if whole or course.recovering:
        expect_recovery(curve, course.turn_s)
        if not whole and (t_s - course.recovering_s) % 80 < REFIT_S:
            fresh_starts, steps = 1, 4
    else:
        expect_more_effort(curve, t_s)
    search(curve, course, s.window, fresh_starts, steps)
    params = params_of(curve)
    settled_min = params[TAU] + params[DELTA] - 4 / params[PHI]
    marks = landmarks(params, course.start_s / 60, max(settled_min, t_s / 60))
    aim(s.recovery, course, curve, marks, t_s)
    return marks


@kernel
def _settled_s(marks: Landmarks) -> float:
    """When enough has been seen of the level after the recovery.

    A curve that levels off well short of rest often has a slow tail to come, so it waits longer.
    """
    regained = (marks.end_ms - marks.trough_ms) / (marks.rest_ms - marks.trough_ms + 1e-9)
    shortfall = min(max((SETTLED_SHARE - regained) / 0.25, 0.0), 1.0)
    return 60 * marks.recovered_min + SETTLED_S + shortfall * SLOW_TAIL_S


@kernel
def _report(s: Any, status: int, marks: Landmarks) -> None:
    report = s.reports[s.reported]
    s.reported += 1
    report.t_s, report.bout, report.status = s.signal.t_s, s.bout, status
    write_course(report, s.course, s.window)
    if status in (PARTIAL, OK):
        find_intervals(s.intervals, s.curve, s.window)
        write_curve(report, s.curve, s.intervals)
        if status == OK or s.course.recovering:
            write_landmarks(report, s.course, marks)
        else:
            report.trough_s = np.nan


@kernel
def _close(s: Any, status: int, marks: Landmarks, end_s: float) -> None:
    recovered_s = 60 * marks.recovered_min
    s.ok_count += status == OK
    if status == OK and is_deep(s.course):
        s.learned += 1
        learn_habits(s.curve, s.course, s.habit_totals)
        if recovered_s < end_s:
            s.half_recovery_total_s += 60 * (marks.half_recovered_min - marks.turn_min)
            s.half_recovery_count += 1
    elif status in (RETRACTED, NO_RECOVERY):
        forget_recovery(s.recovery)
    end(s.course, status, end_s - 60 if status == NO_RECOVERY else min(recovered_s, end_s))


@kernel
def _review(s: Any, end_s: float, cut_short: Flag) -> None:
    """Refit the open bout up to `end_s`. Close it if it is over; else tell what is new."""
    course, signal, t_s = s.course, s.signal, s.signal.t_s
    extend(s.window, signal, course.start_s)
    cut(s.window, end_s)
    follow_turn(course, signal)
    marks = _fit(s, np.bool_(False))
    status = verdict(course, signal, s.window)
    over = cut_short or (t_s > s.opened_s and has_fizzled(course, signal, status))
    close_s = max(_settled_s(marks), s.close_s)
    settled = course.recovering and t_s >= close_s
    if status == OK and (over or settled):
        marks = _fit(s, np.bool_(True))
        close_s = s.close_s = _settled_s(marks)
        settled = t_s >= s.close_s
        if not (s.curve.explained > LEAST_EXPLAINED and marks.end_ms > marks.trough_ms):
            status = POOR_FIT
    if not (over or (settled and status != NO_RECOVERY and t_s > s.opened_s)):
        status = PARTIAL
    if status != PARTIAL or is_news(s.told, marks, course.recovering):
        _report(s, status, marks)
    if status != PARTIAL:
        _close(s, status, marks, end_s)
    s.refit_s = t_s + REFIT_S
    if course.recovering and t_s + REFIT_S / 2 < close_s < t_s + 1.5 * REFIT_S:
        s.refit_s = close_s + 1  # do not keep the last word waiting for the next refit


@kernel
def _open(s: Any, onset_s: float) -> None:
    begin(s.course, s.signal, onset_s)
    start_curve(s.curve, s.course)
    forget_recovery(s.recovery)
    s.bout += 1
    s.window.size = s.window.taken = 0
    s.opened_s = s.refit_s = s.close_s = s.signal.t_s
    s.told.trough_ms = np.inf


@kernel
def track(state: Rows, network: Floats32, seconds: Rows, beats: Rows, rows: Rows) -> int:
    """Write a row for each second, and return the count of reports. No seconds end the data."""
    s = state[0]
    signal, course = s.signal, s.course
    s.reported = taken = 0
    if course.open and len(seconds) == 0:
        _review(s, signal.t_s, np.bool_(True))
    for i in range(len(seconds)):
        t_s = seconds[i].t_s
        while taken < seconds[i].beats_end:
            take_interval(signal, beats[taken].beat_s, beats[taken].rr_ms, 1.0)
            signal.beat_s = t_s
            taken += 1
        end_second(signal, seconds[i])
        lost = signal.age_s == 0
        if not lost:
            follow(course, signal)
        if not lost and t_s >= s.opened_s + REFIT_S and effort_begins(course, signal):
            onset_s, baseline_ms = next_onset_s(course, signal), course.baseline_ms
            if course.open:
                _review(s, onset_s + 5, np.bool_(True))
                course.baseline_ms = baseline_ms
            _open(s, onset_s)
        if course.open and (lost or t_s >= s.refit_s):
            _review(s, t_s, lost)
        if lost:
            forget_recovery(s.recovery)
        rows[i].recovered_share = recovered_share(s.recovery, course, signal)
        rows[i].rr_forecast_60s_ms = forecast_ms(s.forecast, network, signal, course, s.curve)
    return int(s.reported)
