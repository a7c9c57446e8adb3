"""The training numbers of each second. A missing threshold is NaN, and so is all that needs it."""

import math

import numpy as np

from stream_drivers.jit import kernel
from stream_drivers.readings import Floats, Rows
from stream_engine.kernels.efforts import EFFORTS, add_second
from stream_engine.kernels.rows import floats
from stream_engine.kernels.variability import VARIABILITY, add_beat, advance

SMOOTHING_S = 30  # of weighted power
MARKS = 1024  # places at which the session can be cut in half
LEAST_FOR_DECOUPLING_S = 600

ROW = floats(
    *("weighted_power_w", "intensity", "load", "w_prime_balance_j", "trimp"),
    *("decoupling_percent", "recovery_60s_bpm", "rmssd_ms", "sdnn_ms", "dfa_alpha1"),
    *("artefacts_percent", "hr_zone", "power_zone"),
)
POWER = np.dtype(
    [
        *floats("ftp_w", "cp_w", "w_prime_j", "balance_j", "lowest_balance_j").descr,
        *floats("work_j", "recent_j", "fourth_powers", "weighted_w").descr,
        ("seconds", "i8"),
        ("recent_w", "f8", SMOOTHING_S),
        ("zone_starts", "f8", 7),
        ("zones_s", "i8", 7),
    ],
    align=True,
)
HEART = np.dtype(
    [
        *floats("rest_bpm", "max_bpm", "trimp_a", "trimp_b", "trimp").descr,
        *floats("seconds", "excess_sum_bpm", "excess_s").descr,
        ("zone_starts", "f8", 5),
        ("zones_s", "i8", 5),
    ],
    align=True,
)
# Sums over the seconds that have both values, marked every 2**`doublings` of them.
HALVES = np.dtype(
    [
        *floats("power", "hr").descr,
        ("seconds", "i8"),
        ("doublings", "i8"),
        ("marks", "f8", (MARKS + 1, 2)),
    ],
    align=True,
)
STATE = np.dtype(
    [
        ("power", POWER),
        ("heart", HEART),
        ("halves", HALVES),
        ("efforts", EFFORTS),
        ("variability", VARIABILITY),
    ],
    align=True,
)


@kernel
def update(
    states: Rows, seconds: Rows, judged: Rows, rhythms: Rows, expected: Rows, rows: Rows
) -> None:
    """Write a `ROW` for each `SECOND`, given its `rhythm` and its `hr_expected_bpm`."""
    state, beat = states[0], 0
    variability = state["variability"]
    for i in range(len(seconds)):
        second, row = seconds[i], rows[i]
        t_s, power_w, hr_bpm = second["t_s"], second["power_w"], second["hr_bpm"]
        _add_power(state["power"], power_w, row)
        excess_bpm = np.nan if math.isnan(power_w) else hr_bpm - expected[i]["hr_expected_bpm"]
        _add_heart_rate(state["heart"], hr_bpm, excess_bpm, row)
        if power_w >= 0 and hr_bpm > 0:
            _add_to_halves(state["halves"], power_w, hr_bpm)
        row["decoupling_percent"] = _decoupling_percent(state["halves"])
        add_second(state["efforts"], power_w, hr_bpm)
        row["recovery_60s_bpm"] = state["efforts"]["recovery_bpm"]

        while beat < len(judged) and judged[beat]["known_s"] <= t_s:
            add_beat(variability, judged[beat], hr_bpm, rhythms[i]["rhythm"])
            beat += 1
        advance(variability, t_s)
        row["rmssd_ms"], row["sdnn_ms"] = variability["rmssd_ms"], variability["sdnn_ms"]
        row["dfa_alpha1"] = variability["dfa_alpha1"]
        row["artefacts_percent"] = variability["artefacts_percent"]


@kernel
def balance_after(balance_j: float, power_w: float, cp_w: float, w_prime_j: float) -> float:
    """The W′ balance one second later. It may go below 0: then CP or W′ is set too low."""
    if power_w >= cp_w:
        return balance_j - (power_w - cp_w)
    return w_prime_j - (w_prime_j - balance_j) * math.exp((power_w - cp_w) / w_prime_j)


@kernel
def _add_power(state: np.void, power_w: float, row: np.void) -> None:
    """A second without power refills W′ as 0 W does, and counts towards nothing else."""
    row["power_zone"] = _count_zone(state["zone_starts"], state["zones_s"], power_w)
    if power_w >= 0:
        slot = state["seconds"] % SMOOTHING_S
        state["recent_j"] += power_w - state["recent_w"][slot]
        state["recent_w"][slot] = power_w
        state["work_j"] += power_w
        state["seconds"] += 1
        windows = state["seconds"] - SMOOTHING_S + 1
        if windows > 0:
            state["fourth_powers"] += (state["recent_j"] / SMOOTHING_S) ** 4
            state["weighted_w"] = math.sqrt(math.sqrt(state["fourth_powers"] / windows))
    ridden_w = power_w if power_w > 0 else 0.0
    balance_j = balance_after(state["balance_j"], ridden_w, state["cp_w"], state["w_prime_j"])
    state["balance_j"] = balance_j
    if not balance_j >= state["lowest_balance_j"]:
        state["lowest_balance_j"] = balance_j
    row["w_prime_balance_j"] = balance_j if state["seconds"] else np.nan
    row["weighted_power_w"] = state["weighted_w"]
    row["intensity"] = state["weighted_w"] / state["ftp_w"]
    row["load"] = state["seconds"] / 36 * row["intensity"] ** 2


@kernel
def _add_heart_rate(state: np.void, hr_bpm: float, excess_bpm: float, row: np.void) -> None:
    row["hr_zone"] = _count_zone(state["zone_starts"], state["zones_s"], hr_bpm)
    if hr_bpm > 0:
        reserve = (hr_bpm - state["rest_bpm"]) / (state["max_bpm"] - state["rest_bpm"])
        reserve = 0.0 if reserve < 0 else 1.0 if reserve > 1 else reserve  # NaN stays
        state["trimp"] += reserve * state["trimp_a"] * math.exp(state["trimp_b"] * reserve) / 60
        state["seconds"] += 1
    row["trimp"] = state["trimp"] if state["seconds"] else np.nan
    if not math.isnan(excess_bpm):
        state["excess_sum_bpm"] += excess_bpm
        state["excess_s"] += 1


@kernel
def _count_zone(starts: Floats, zones_s: Floats, value: float) -> float:
    zone = 0
    for start in starts:
        zone += value >= start
    if zone == 0:
        return np.nan
    zones_s[zone - 1] += 1
    return zone


@kernel
def _add_to_halves(state: np.void, power_w: float, hr_bpm: float) -> None:
    state["power"] += power_w
    state["hr"] += hr_bpm
    state["seconds"] += 1
    marks, mark = state["marks"], state["seconds"] >> state["doublings"]
    if mark << state["doublings"] == state["seconds"]:
        marks[mark, 0], marks[mark, 1] = state["power"], state["hr"]
        if mark == MARKS:  # full: keep every other one
            for i in range(MARKS // 2 + 1):
                marks[i, 0], marks[i, 1] = marks[2 * i, 0], marks[2 * i, 1]
            state["doublings"] += 1


@kernel
def _decoupling_percent(state: np.void) -> float:
    """The halves meet at the mark before the middle, within 0.2% of the session's length."""
    half = state["marks"][state["seconds"] // 2 >> state["doublings"]]
    if state["seconds"] < LEAST_FOR_DECOUPLING_S or half[0] == 0:
        return np.nan
    ratio = (state["power"] - half[0]) * half[1] / ((state["hr"] - half[1]) * half[0])
    return float(100 * (1 - ratio))
