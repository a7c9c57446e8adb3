"""The online dual-logistic tracker: it opens bouts, refits them, closes them and reports."""

import math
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
    RAMP,
    RETRACTED,
    begin,
    effort_begins,
    end,
    follow,
    has_eased,
    has_fizzled,
    is_recovering,
    next_onset_s,
    verdict,
)
from stream_engine.kernels.bout_fit import (
    CURVE,
    fit_effort,
    fit_recovery,
    fit_whole,
    learn_habits,
    marks,
    start_curve,
    write_intervals,
)
from stream_engine.kernels.bout_forecast import FEATURES, UNIT, describe_bout, describe_signal
from stream_engine.kernels.bout_signal import (
    BEATS_LOST_S,
    LONGEST_MS,
    SHORTEST_MS,
    SIGNAL,
    end_second,
    start_signal,
    take_interval,
)
from stream_engine.kernels.bout_window import WINDOW, cut, extend, mean_ms
from stream_engine.kernels.dual_logistic import to_params, value
from stream_engine.kernels.network import Floats32, predict
from stream_engine.kernels.rows import BLOCK_S

REFIT_S = 10.0
LEAST_EXPLAINED = 0.7
REPORTS = BLOCK_S // 4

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
        ("rest_ms", "f8"),
        ("depth_ms", "f8"),
        ("onset_s", "f8"),
        ("trough_s", "f8"),
        ("half_recovery_s", "f8"),
        ("recovered_s", "f8"),
        ("rmse_ms", "f8"),
    ]
)

TRACKER = np.dtype(
    [
        ("signal", SIGNAL),
        ("course", COURSE),
        ("window", WINDOW),
        ("curve", CURVE),
        ("bout", "i8"),
        ("refit_s", "f8"),
        ("close_s", "f8"),
        ("recovering", "i8"),
        ("turn_s", "f8"),
        ("params", "f8", 7),
        ("fitted_s", "f8", 3),
        ("shown_s", "f8", 3),
        ("told", "f8", 3),
        ("ok_count", "i8"),
        ("habit_totals", "f8", 7),
        ("half_recovery_total_s", "f8"),
        ("half_recovery_count", "i8"),
        ("features", "f4", FEATURES),
        ("forecast", "f4", 2),
        ("reported", "i8"),
        ("reports", REPORT, REPORTS),
    ]
)


def new_tracker(habits: list[float]) -> Rows:
    state = np.zeros(1, TRACKER)
    start_signal(state["signal"])
    state["curve"]["habits"] = habits
    state["fitted_s"] = state["shown_s"] = np.nan
    state["course"]["onset_s"] = -np.inf
    state["course"]["tune"][0, :10] = 0.02, 2.8, 0.4, 0.3, 0.1, 2.5, 1.0, 100, 0.0, 1.0
    return state


@kernel
def _report(s: Any, status: int, m: Any) -> None:
    course, w = s.course, s.window
    r = s.reports[s.reported]
    s.reported += 1
    r.t_s, r.bout, r.status = s.signal.t_s, s.bout, status
    r.start_s, r.end_s = course.start_s, min(60 * w.t_min[w.size - 1] + 2.5, s.signal.t_s)
    r.rest_ms, r.depth_ms = course.rest_ms, course.rest_ms - course.trough_ms
    r.onset_s, r.trough_s = course.onset_s, course.trough_s
    r.half_recovery_s = r.recovered_s = r.rmse_ms = np.nan
    if status not in (PARTIAL, OK):
        return
    for k in range(7):
        r.params[k] = s.params[k]
    write_intervals(s.curve, course, r.low, r.high)
    r.rmse_ms = s.curve.rmse_ms
    if s.recovering or status == OK:
        r.rest_ms, r.depth_ms = m.rest_ms, m.rest_ms - m.trough_ms
        r.onset_s, r.trough_s = 60 * m.onset_min, 60 * m.turn_min
        r.half_recovery_s = 60 * (m.half_recovered_min - m.turn_min)
        r.recovered_s = 60 * m.recovered_min


@kernel
def _adopt(s: Any) -> Any:
    params = to_params(s.curve.fit.free)
    for k in range(7):
        s.params[k] = params[k]
    m = marks(s.curve, s.course, s.signal.t_s)
    s.fitted_s[0], s.fitted_s[1] = 60 * m.turn_min, 60 * m.half_recovered_min
    s.fitted_s[2] = 60 * m.recovered_min
    return m


@kernel
def _due_s(s: Any, m: Any) -> float:
    tune, t_s = s.course.tune, s.signal.t_s
    tail_s = 60 * (m.recovered_min - m.half_recovered_min)
    due_s = 60 * m.recovered_min + tune[7] + tune[8] * max(tail_s - 60, 0)
    rise_ms = m.end_ms - m.trough_ms
    above_ms = mean_ms(s.window, t_s - 50, t_s) - value(
        (t_s - 25) / 60, to_params(s.curve.fit.free)
    )
    if abs(above_ms) > tune[9] * rise_ms:
        due_s += 90
    return due_s


@kernel
def _finish(s: Any, status: int, m: Any, free_s: float) -> None:
    if status == OK and not (s.curve.explained > LEAST_EXPLAINED and m.end_ms > m.trough_ms):
        status = POOR_FIT
    _report(s, status, m)
    if status == OK:
        s.ok_count += 1
        learn_habits(s.curve, s.course, s.habit_totals, 0.3)
        if 60 * m.recovered_min < s.signal.t_s:
            s.half_recovery_total_s += 60 * (m.half_recovered_min - m.turn_min)
            s.half_recovery_count += 1
    if status == RETRACTED or status == NO_RECOVERY:
        for k in range(3):
            s.fitted_s[k] = s.shown_s[k] = np.nan
    end(s.course, status, free_s)


@kernel
def _cut_short(s: Any, end_s: float) -> None:
    extend(s.window, s.signal, s.course.start_s)
    cut(s.window, end_s)
    status = verdict(s.course, s.signal, s.window)
    if status == OK:
        fit_whole(s.curve, s.course, s.window, s.turn_s)
    m = _adopt(s)
    _finish(s, status, m, end_s - 60 if status == NO_RECOVERY else min(60 * m.recovered_min, end_s))


@kernel
def _open(s: Any) -> None:
    onset_s = next_onset_s(s.course, s.signal)
    if s.course.open:
        baseline_ms = s.course.baseline_ms
        _cut_short(s, onset_s + 5)
        s.course.baseline_ms = baseline_ms
    begin(s.course, s.signal, onset_s)
    start_curve(s.curve, s.course)
    s.window.size = s.window.taken = s.recovering = 0
    s.bout += 1
    s.refit_s, s.close_s, s.told[0], s.turn_s = s.signal.t_s, 0.0, np.inf, s.signal.t_s
    for k in range(3):
        s.shown_s[k] = np.nan


@kernel
def _refit(s: Any) -> None:
    course, signal, w, t_s = s.course, s.signal, s.window, s.signal.t_s
    extend(w, signal, course.start_s)
    s.refit_s = t_s + REFIT_S
    if is_recovering(course, signal):
        if has_eased(course, signal):
            s.turn_s = signal.stepped_down_s + 10
        elif not s.recovering:
            s.turn_s = t_s
        fit_recovery(s.curve, course, w, s.turn_s, s.recovering % 8 == 0)
        s.recovering += 1
    else:
        fit_effort(s.curve, course, w, t_s)
        s.recovering, s.turn_s = 0, t_s
    m = _adopt(s)
    status = verdict(course, signal, w)
    if s.told[0] < np.inf and has_fizzled(course, signal, status):
        _finish(s, status, m, t_s - 10)
        return
    if s.recovering and status != NO_RECOVERY and t_s >= max(_due_s(s, m), s.close_s):
        fit_whole(s.curve, course, w, s.turn_s)
        m = _adopt(s)
        s.close_s = _due_s(s, m)
        if t_s >= s.close_s:
            _finish(s, status, m, 60 * m.recovered_min)
            return
    now = m.trough_ms, m.end_ms, s.fitted_s[2] * (s.recovering > 0)
    moved_ms = max(abs(now[0] - s.told[0]), abs(now[1] - s.told[1]))
    if moved_ms > 0.03 * course.rest_ms or abs(now[2] - s.told[2]) > 20:
        s.told[0], s.told[1], s.told[2] = now
        _report(s, np.int64(PARTIAL), m)


@kernel
def _recovered_share(s: Any) -> float:
    t_s = s.signal.t_s
    wait_s = 0.0 if s.recovering or not s.course.open else t_s - s.fitted_s[0]
    for k in range(3):
        target_s = s.fitted_s[k] + wait_s
        s.shown_s[k] += (target_s - s.shown_s[k]) / 10
        if np.isnan(s.shown_s[k]):
            s.shown_s[k] = target_s
    turn_s, half_s, most_s = s.shown_s[0], s.shown_s[1], s.shown_s[2]
    if s.course.open and not s.recovering:
        return 0.0
    if t_s < half_s:
        return float(max(t_s - turn_s, 0) / (half_s - turn_s) / 2)
    return 1 - math.exp(math.log(0.2) * (t_s - half_s) / max(most_s - half_s, 1.0)) / 2


@kernel
def _forecast_ms(s: Any, network: Floats32) -> float:
    if s.signal.t_s - s.signal.clean_s > BEATS_LOST_S:
        return np.nan
    p = s.params
    describe_signal(s.features, s.signal, s.course)
    describe_bout(
        s.features, s.signal, s.course, (p[0], p[1], p[2], p[3], p[4], p[5], p[6]), s.recovering > 0
    )
    predict(network, s.features[:], s.forecast[:1])
    return float(min(max(s.signal.level_ms * (1 + UNIT * s.forecast[0]), SHORTEST_MS), LONGEST_MS))


@kernel
def track(state: Rows, network: Floats32, seconds: Rows, beats: Rows, rows: Rows) -> None:
    s = state[0]
    signal, course = s.signal, s.course
    s.reported = taken = 0
    if len(seconds) == 0 and course.open:
        _cut_short(s, signal.t_s)
    for i in range(len(seconds)):
        while taken < seconds[i].beats_end:
            take_interval(signal, beats[taken].beat_s, beats[taken].rr_ms, 1.0)
            signal.beat_s = seconds[i].t_s
            taken += 1
        end_second(signal, seconds[i])
        if signal.age_s:
            follow(course, signal)
            if effort_begins(course, signal):
                _open(s)
            if course.open and signal.t_s >= s.refit_s:
                _refit(s)
        elif course.open:
            _cut_short(s, signal.t_s)
        rows[i].rr_forecast_60s_ms = _forecast_ms(s, network)
        rows[i].recovered_share = _recovered_share(s)
