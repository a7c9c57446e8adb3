"""Heart-rate variability of the last two minutes, and of the whole session."""

import math

import numpy as np

from stream_drivers.jit import kernel
from stream_engine.kernels.dfa import alpha1
from stream_engine.kernels.rows import IRREGULAR, NOISE, NORMAL, SMOOTHED, floats

WINDOW_S = 120
EVERY_S = 10  # how often the window is worked out again
STALE_S = 10  # without a beat
LEAST_FOR_RMSSD_S = 30  # of normal intervals in the window
LEAST_FOR_ALPHA1_S = 108
MOST_ARTEFACTS_PERCENT = 5
SHORTEST_MS, LONGEST_MS = 250, 2500
RING = 512  # two minutes of the shortest intervals

# Of the normal intervals, and of the steps from one to the next.
SPREAD = floats("count", "sum_ms", "squares_ms2", "steps", "step_squares_ms2")
_BEAT = np.dtype(
    [("beat_s", "f8"), ("rr_ms", "f8"), ("normal", "?"), ("steps", "?"), ("clean", "?")], align=True
)
VARIABILITY = np.dtype(
    [
        *floats("rmssd_ms", "sdnn_ms", "dfa_alpha1", "artefacts_percent").descr,
        *floats("heard_s", "alpha1_sum", "alpha1_count").descr,
        ("beats", "i8"),
        ("artefacts", "i8"),
        ("exercising", "i8"),
        ("unfit", "i8"),
        ("unfit_beats", "i8"),
        ("session", SPREAD),
        ("window", SPREAD),
        ("ring", _BEAT, RING),
        ("clean_ms", "f8", RING),
        ("work", "f8", (3, RING + 2)),
    ],
    align=True,
)


@kernel
def add_beat(state: np.void, judged: np.void, hr_bpm: float, rhythm: float) -> None:
    """Take one `JUDGED` beat. α1 also leaves out what FatMaxxer's rule on jumps would."""
    rr_ms, last = judged["rr_ms"], state["ring"][(state["beats"] - 1) % RING]
    if math.isnan(rr_ms):
        return
    if hr_bpm > 90 or hr_bpm < 85:
        state["exercising"] = hr_bpm > 90
    follows = judged["follows"] and state["beats"] > 0
    step_ms = rr_ms - last["rr_ms"]
    jumps = follows and abs(step_ms) >= (0.05 if state["exercising"] else 0.25) * last["rr_ms"]

    beat = state["ring"][state["beats"] % RING]
    beat["beat_s"], beat["rr_ms"] = judged["beat_s"], rr_ms
    # Such intervals vary with the sensor or with the arrhythmia, and not with the nerves.
    state["unfit"] = rhythm in (SMOOTHED, NOISE, IRREGULAR)
    state["unfit_beats"] += state["unfit"]
    possible = SHORTEST_MS <= rr_ms <= LONGEST_MS
    beat["normal"] = judged["label"] == NORMAL and possible and not state["unfit"]
    beat["steps"] = beat["normal"] and follows and last["normal"]
    beat["clean"] = beat["normal"] and not jumps
    _tally(state["session"], beat, step_ms)
    state["beats"] += 1
    state["artefacts"] += not beat["clean"]
    state["heard_s"] = judged["known_s"]


@kernel
def advance(state: np.void, t_s: float) -> None:
    """Bring the window's four numbers up to this second."""
    if state["beats"] == 0 or state["unfit"] or t_s - state["heard_s"] > STALE_S:
        state["rmssd_ms"] = state["sdnn_ms"] = np.nan
        state["dfa_alpha1"] = state["artefacts_percent"] = np.nan
    elif int(t_s) % EVERY_S == 0:
        _measure_window(state, t_s)


@kernel
def rmssd_ms(spread: np.void) -> float:
    return math.sqrt(spread["step_squares_ms2"] / spread["steps"])


@kernel
def sdnn_ms(spread: np.void) -> float:
    if spread["count"] < 2:
        return np.nan
    scatter_ms2 = spread["squares_ms2"] - spread["sum_ms"] ** 2 / spread["count"]
    return math.sqrt(max(scatter_ms2, 0.0) / (spread["count"] - 1))


@kernel
def _tally(spread: np.void, beat: np.void, step_ms: float) -> None:
    if beat["normal"]:
        spread["count"] += 1
        spread["sum_ms"] += beat["rr_ms"]
        spread["squares_ms2"] += beat["rr_ms"] ** 2
    if beat["steps"]:
        spread["steps"] += 1
        spread["step_squares_ms2"] += step_ms**2


@kernel
def _measure_window(state: np.void, t_s: float) -> None:
    ring, window, clean_ms = state["ring"], state["window"], state["clean_ms"]
    window["count"] = window["sum_ms"] = window["squares_ms2"] = 0.0
    window["steps"] = window["step_squares_ms2"] = 0.0
    end = first = state["beats"]
    while first > max(0, end - RING + 1) and ring[(first - 1) % RING]["beat_s"] > t_s - WINDOW_S:
        first -= 1
    clean, covered_ms = 0, 0.0
    for i in range(first, end):
        beat = ring[i % RING]
        _tally(window, beat, beat["rr_ms"] - ring[(i - 1) % RING]["rr_ms"])
        if beat["clean"]:
            clean_ms[clean] = beat["rr_ms"]
            clean, covered_ms = clean + 1, covered_ms + beat["rr_ms"]

    enough = window["sum_ms"] >= 1000 * LEAST_FOR_RMSSD_S
    state["rmssd_ms"] = rmssd_ms(window) if enough else np.nan
    state["sdnn_ms"] = sdnn_ms(window) if enough else np.nan
    state["artefacts_percent"] = 100 * (end - first - clean) / (end - first)
    state["dfa_alpha1"] = np.nan
    trusted = state["artefacts_percent"] <= MOST_ARTEFACTS_PERCENT
    if trusted and covered_ms >= 1000 * LEAST_FOR_ALPHA1_S:
        state["dfa_alpha1"] = alpha1(clean_ms[:clean], state["work"])
    if not math.isnan(state["dfa_alpha1"]):
        state["alpha1_sum"] += state["dfa_alpha1"]
        state["alpha1_count"] += 1
