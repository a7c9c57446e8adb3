"""What needs the last hour of power and heart rate: best efforts, and the 60 s recovery."""

import math

import numpy as np

from stream_drivers.jit import kernel
from stream_drivers.readings import Floats
from stream_engine.kernels.rows import floats

DURATIONS_S = (5, 30, 60, 180, 300, 720, 1200, 3600)
RING = 4096
HARD_FOR_S = 120  # an effort keeps the heart rate up this long, unbroken
EASED_TO = 0.6  # and ends when the next minute's power is at most this share of the last one's
LEAST_FALL_BPM = 10  # or, without power, when the heart rate falls this far in a minute
LOOK_BACK_S = 62  # a minute, and half of the median around its end

EFFORTS = np.dtype(
    [
        *floats("hard_bpm", "recovery_bpm", "recovery_power_w").descr,
        *floats("drop", "drop_recovery_bpm", "drop_power_w").descr,  # the best end found so far
        ("drop_end", "i8"),
        ("seconds", "i8"),
        ("hr_unbroken_s", "i8"),
        ("hard_s", "i8"),  # as it stood LOOK_BACK_S ago
        ("best_j", "f8", len(DURATIONS_S)),
        ("best_beats", "f8", len(DURATIONS_S)),
        # Sums since the session began, with 0 for a missing value.
        ("power_sums", "f8", RING),
        ("hr_sums", "f8", RING),
    ],
    align=True,
)


@kernel
def add_second(state: np.void, power_w: float, hr_bpm: float) -> None:
    """Take one second. Either value may be NaN."""
    power_sums, hr_sums = state["power_sums"], state["hr_sums"]
    before, now = state["seconds"], state["seconds"] + 1
    power_sums[now % RING] = power_sums[before % RING] + (power_w if power_w > 0 else 0.0)
    hr_sums[now % RING] = hr_sums[before % RING] + (hr_bpm if hr_bpm > 0 else 0.0)
    state["seconds"] = now
    state["hr_unbroken_s"] = state["hr_unbroken_s"] + 1 if hr_bpm > 0 else 0
    for i, duration_s in enumerate(DURATIONS_S):
        if now >= duration_s:
            state["best_j"][i] = max(state["best_j"][i], _sum(power_sums, now, duration_s))
        if state["hr_unbroken_s"] >= duration_s:
            state["best_beats"][i] = max(state["best_beats"][i], _sum(hr_sums, now, duration_s))
    if now > LOOK_BACK_S:
        _find_recovery(state, now - LOOK_BACK_S)


@kernel
def _sum(sums: Floats, end: int, length: int) -> float:
    return float(sums[end % RING] - sums[(end - length) % RING])


@kernel
def _find_recovery(state: np.void, end: int) -> None:
    """Ask whether an effort ended at the second `end`. Within a minute, the sharpest counts."""
    hr_bpm = _sum(state["hr_sums"], end, 1)
    state["hard_s"] = state["hard_s"] + 1 if hr_bpm >= state["hard_bpm"] else 0
    drop = fall_bpm = after_w = 0.0
    if state["hard_s"] >= HARD_FOR_S:
        before_w = _sum(state["power_sums"], end, 60) / 60
        after_w = _sum(state["power_sums"], end + 60, 60) / 60
        if after_w <= EASED_TO * before_w or before_w == 0:
            fall_bpm = hr_bpm - _median_of_five(state["hr_sums"], end + 60)
            if before_w > 0:
                drop = before_w - after_w
            elif fall_bpm >= LEAST_FALL_BPM:
                drop, after_w = fall_bpm, np.nan
    if drop > state["drop"]:
        state["drop"], state["drop_recovery_bpm"], state["drop_power_w"] = drop, fall_bpm, after_w
        state["drop_end"] = end
    elif state["drop"] > 0:
        if not math.isnan(state["drop_recovery_bpm"]):
            state["recovery_bpm"] = state["drop_recovery_bpm"]
            state["recovery_power_w"] = state["drop_power_w"]
        if end - state["drop_end"] >= 60:
            state["drop"], state["hard_s"] = 0.0, 0


@kernel
def _median_of_five(sums: Floats, middle: int) -> float:
    """NaN if one of the five is missing."""
    median = np.inf
    for i in range(middle - 2, middle + 3):
        value, not_above = _sum(sums, i, 1), 0
        if value == 0:
            return np.nan
        for j in range(middle - 2, middle + 3):
            not_above += _sum(sums, j, 1) <= value
        if not_above >= 3:
            median = min(median, value)
    return median
