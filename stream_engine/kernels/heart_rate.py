"""Heart rate from power, a second at a time.

Two regressions share the filter bank. The *expected* heart rate keeps the weights that the session
began with. The *modelled* one is refitted as today's seconds come, and answers for the future.
"""

import math

import numpy as np

from stream_drivers.jit import kernel
from stream_drivers.readings import Floats, Rows
from stream_engine.kernels.heart_rate_fit import FIT_FIELDS, add, believable, refit
from stream_engine.kernels.heart_rate_forecast import (
    FORECAST_FIELDS,
    follow_trends,
    forecast,
    modelled_after,
    offset_bpm,
    plausible,
)
from stream_engine.kernels.network import Floats32
from stream_engine.kernels.power_terms import (
    FOR_1S,
    FOR_300S,
    MOST_W,
    TERMS,
    WINDOW_FIELDS,
    dot,
    hold,
    slide_windows,
)

FILTER_BANK, FORMULA_1, FORMULA_2 = range(3)
REFIT_EVERY_S = 30
FRESH_S = 3.0  # an older reading is being held through a gap, and teaches nothing
EXCESS_S, EXCESS_FROM_S = 300.0, 30  # the excess is a mean over this long, given after this long
_EXCESS = 1 - math.exp(-1 / EXCESS_S)
# The meter counts as lost while a quarter of the last minute has heart rate but no power.
_UNPOWERED, _LOST_SHARE = 1 - math.exp(-1 / 60), 0.25
_IDLE_SHARE = 0.002  # one second of pedalling passes it; half an hour without falls below
_RELAX = math.exp(-1 / 60)  # how fast the heart's present offset gives way to its usual one
_SEARCH_STEP_W, _LEAST_BPM_PER_W = 20.0, 0.05

STATE = np.dtype(
    [
        ("second", "i8"),
        ("method", "i8"),
        ("learned_share", "f8"),
        ("expected_level_bpm", "f8"),
        ("expected_weights", "f8", (TERMS,)),  # of the method's terms
        ("terms", "f8", (TERMS,)),
        ("level_bpm", "f8"),
        ("modelled_bpm", "f8"),
        ("has_power", "i8"),
        ("unpowered", "f8"),
        ("excess_sum", "f8"),
        ("excess_weight", "f8"),
        *FORECAST_FIELDS,
        *FIT_FIELDS,
        *WINDOW_FIELDS,
    ],
    align=True,
)


@kernel
def update(state: Rows, networks: Floats32, seconds: Rows, rows: Rows) -> None:
    """Take `SECOND` rows. `networks` are the forecasters with a power meter and without."""
    s, with_power, without = state[0], networks[0], networks[1]
    for i in range(len(seconds)):
        second, row = seconds[i], rows[i]
        hr_bpm, power_w = second["hr_bpm"], second["power_w"]
        held = second["hr_age_s"] > FRESH_S or second["power_age_s"] > FRESH_S
        learned = _take(s, hr_bpm, power_w, held)
        _compare(s, hr_bpm, learned, row)
        forecast(s, with_power if _working(s) else without, hr_bpm, row)


@kernel
def _take(s: np.void, hr_bpm: float, power_w: float, held: bool) -> bool:
    """Move on by a second. True if the second was fit to learn from."""
    s["second"] += 1
    hold(s["terms"], power_w, FOR_1S, s["terms"])
    slide_windows(s, power_w)
    s["modelled_bpm"] = s["level_bpm"] + dot(s["weights"], s["terms"])
    follow_trends(s, hr_bpm, power_w)
    silent = math.isnan(power_w)
    s["has_power"] |= not silent
    s["unpowered"] += _UNPOWERED * ((silent and not math.isnan(hr_bpm)) - s["unpowered"])
    if not believable(s, hr_bpm) or held or silent or not _powered(s):
        return False
    add(s["bank_sums"], s["terms"], hr_bpm)
    add(s["formula_1_sums"], s["formula_1"], hr_bpm)
    add(s["formula_2_sums"], s["formula_2"], hr_bpm)
    if int(s["bank_sums"][0, 0]) % REFIT_EVERY_S == 0:
        refit(s)
        s["level_bpm"] = s["modelled_bpm"] - dot(s["weights"], s["terms"])  # so that nothing jumps
    return True


@kernel
def _powered(s: np.void) -> bool:
    return bool(s["has_power"] and s["unpowered"] < _LOST_SHARE)


@kernel
def _working(s: np.void) -> bool:
    """Whether power tells anything: some devices write 0 W when they have no meter."""
    return bool(_powered(s) and s["pedalling"][2] > _IDLE_SHARE)


@kernel
def _compare(s: np.void, hr_bpm: float, learned: bool, row: np.void) -> None:
    """Write the expected heart rate, and how far today's runs above it."""
    if s["method"] == FILTER_BANK:
        rise_bpm = dot(s["expected_weights"], s["terms"])
    elif s["method"] == FORMULA_1:
        rise_bpm = dot(s["expected_weights"], s["formula_1"])
    else:
        rise_bpm = dot(s["expected_weights"], s["formula_2"])
    expected_bpm = plausible(s["expected_level_bpm"] + rise_bpm)
    if learned:
        s["excess_sum"] += _EXCESS * (hr_bpm - expected_bpm - s["excess_sum"])
        s["excess_weight"] += _EXCESS * (1 - s["excess_weight"])
    known = s["bank_sums"][0, 0] >= EXCESS_FROM_S and _working(s) and not math.isnan(hr_bpm)
    row["hr_expected_bpm"] = expected_bpm if s["has_power"] else math.nan
    row["hr_excess_bpm"] = s["excess_sum"] / s["excess_weight"] if known else math.nan
    row["hr_learned_share"] = s["learned_share"]


@kernel
def what_if(state: Rows, power_w: Floats, path_bpm: Floats) -> None:
    """Write the heart rate at each coming second, given its power."""
    s = state[0]
    usual_bpm = offset_bpm(s)
    passing_bpm = s["last_bpm"] - s["modelled_bpm"] - usual_bpm
    if s["second"] == 0:
        passing_bpm = 0.0
    elif not _powered(s):
        passing_bpm = math.nan
    terms = s["terms"]
    for i in range(len(power_w)):
        hold(terms, power_w[i], FOR_1S, s["after"])
        terms = s["after"]
        passing_bpm *= _RELAX
        hr_bpm = s["level_bpm"] + dot(s["weights"], terms) + usual_bpm + passing_bpm
        path_bpm[i] = hr_bpm if math.isnan(hr_bpm) else plausible(hr_bpm)


@kernel
def power_for(state: Rows, hr_bpm: float) -> float:
    """The power that gives this heart rate after five minutes.

    The search walks up from 0 W and forces a least slope, so it rises with `hr_bpm` whatever the
    weights are.
    """
    s = state[0]
    goal_bpm = hr_bpm - offset_bpm(s)
    power_w, below_bpm = 0.0, modelled_after(s, 0.0, FOR_300S)
    while goal_bpm > below_bpm and power_w < MOST_W:
        above_bpm = modelled_after(s, power_w + _SEARCH_STEP_W, FOR_300S)
        above_bpm = max(above_bpm, below_bpm + _LEAST_BPM_PER_W * _SEARCH_STEP_W)
        power_w += _SEARCH_STEP_W * min((goal_bpm - below_bpm) / (above_bpm - below_bpm), 1.0)
        below_bpm = above_bpm
    return power_w


@kernel
def learn_one(state: Rows, hr_bpm: float, power_w: float) -> None:
    """Take one second, and forecast nothing."""
    _take(state[0], hr_bpm, power_w, False)


@kernel
def predict_one(state: Rows, power_w: float) -> float:
    """Today's regression for the next second, with today's offset."""
    s = state[0]
    return plausible(modelled_after(s, power_w, FOR_1S) + offset_bpm(s))
