"""What the bout tracker sees: clean beats in bins, running levels, and steps in power."""

from typing import Any

import numpy as np

from stream_drivers.jit import kernel

SHORTEST_MS, LONGEST_MS = 240.0, 2400.0
NEIGHBOURS = 11  # a clean beat is within TOLERANCE of the median of this many
TOLERANCE = 0.2
LEAP, LEAP_PER_S = 1.45, 0.01  # and within this factor of the level, which widens while none is
BEATS_LOST_S = 10  # after this long without a beat, the reported heart rate stands in
LOST_S = 120  # after this long without either, the signal starts afresh

BIN_S = 5.0
HISTORY = 96  # bins: enough for the rest before an effort, and the wait to be sure of it
SPANS_S = (3.0, 8.0, 20.0, 50.0, 150.0)  # time constants of `means_ms`
LEVEL_S = 16.0  # and of `level_ms`, at rest

STEP_RATIO, STEP_W, STEP_S = 1.25, 25.0, 7  # a step in power is this large, for this long

BIN = np.dtype([("t_min", "f8"), ("rr_ms", "f8"), ("beats", "f8"), ("scatter_ms2", "f8")])

SIGNAL = np.dtype(
    [
        ("t_s", "f8"),
        ("recent_ms", "f8", NEIGHBOURS),  # rings of the latest intervals
        ("recent_s", "f8", NEIGHBOURS),
        ("recent_beats", "f8", NEIGHBOURS),  # how many beats each stands for
        ("seen", "i8"),
        ("beat_s", "f8"),  # when the last beat came
        ("clean_s", "f8"),  # and the last clean value
        ("second_ms", "f8"),  # the sum and count of this second's clean values
        ("second_count", "i8"),
        ("age_s", "i8"),  # of the running means; 0 while there is no signal
        ("now_ms", "f8"),
        ("level_ms", "f8"),
        ("means_ms", "f8", len(SPANS_S)),
        ("jitter_ms", "f8"),  # the usual change from one second to the next
        ("filling", BIN),  # sums, until the bin closes
        ("filling_until_s", "f8"),
        ("bins", BIN, HISTORY),  # a ring
        ("binned", "i8"),
        ("power_w", "f8"),  # smoothed; NaN without a meter
        ("steady_w", "f8"),  # what a step departs from
        ("departed_s", "i8"),  # for how long power has been above (+) or below (−) that
        ("stepped_up_s", "f8"),  # when the last steps began
        ("stepped_down_s", "f8"),
    ]
)


def start_signal(signal: Any) -> None:
    """Make zeroed `SIGNAL` rows ready."""
    for never in ("beat_s", "clean_s", "stepped_up_s", "stepped_down_s", "filling_until_s"):
        signal[never] = -np.inf
    signal["power_w"] = np.nan


@kernel
def restfulness(rr_ms: float) -> float:
    """1 at rest, down to 0.3 in hard work. A fast heart wanders less, so less of a drop counts."""
    return min(max((rr_ms - 250) / 400, 0.3), 1.0)


@kernel
def _is_clean(signal: Any, rr_ms: float) -> bool:
    """Whether the median of the recent intervals is near this one. Counting needs no sort."""
    low, high = rr_ms / (1 + TOLERANCE), rr_ms / (1 - TOLERANCE)
    below = above = 0
    count = min(signal.seen, NEIGHBOURS)
    for i in range(count):
        below += signal.recent_ms[i] < low
        above += signal.recent_ms[i] > high
    return bool(2 * max(below, above) < count)


@kernel
def _bin(signal: Any, t_s: float, rr_ms: float, beats: float) -> None:
    sums = signal.filling
    if t_s >= signal.filling_until_s:
        if sums.beats > 0:
            full = signal.bins[signal.binned % HISTORY]
            full.t_min, full.rr_ms = sums.t_min / sums.beats, sums.rr_ms / sums.beats
            full.beats = sums.beats
            full.scatter_ms2 = max(sums.scatter_ms2 - sums.rr_ms * full.rr_ms, 0.0)
            signal.binned += 1
        sums.t_min = sums.rr_ms = sums.beats = sums.scatter_ms2 = 0.0
        signal.filling_until_s = (np.floor(t_s / BIN_S) + 1) * BIN_S
    sums.t_min += beats * t_s * (1 / 60)
    sums.rr_ms += beats * rr_ms
    sums.beats += beats
    sums.scatter_ms2 += beats * rr_ms * rr_ms


@kernel
def take_interval(signal: Any, t_s: float, rr_ms: float, beats: float) -> None:
    """Judge it at once for the running means, and again five beats later for the fit."""
    if not SHORTEST_MS <= rr_ms <= LONGEST_MS:
        return
    leap, level_ms = LEAP + LEAP_PER_S * (signal.t_s - signal.clean_s), signal.means_ms[1]
    if signal.age_s > 10 and (rr_ms > leap * level_ms or leap * rr_ms < level_ms):
        return  # a run of missed or extra beats would take the median with it
    slot = signal.seen % NEIGHBOURS
    signal.recent_ms[slot], signal.recent_s[slot], signal.recent_beats[slot] = rr_ms, t_s, beats
    signal.seen += 1
    if signal.seen >= 3 and _is_clean(signal, rr_ms):
        signal.second_ms += rr_ms
        signal.second_count += 1
    if signal.seen > NEIGHBOURS // 2:
        slot = (signal.seen - 1 - NEIGHBOURS // 2) % NEIGHBOURS
        if _is_clean(signal, signal.recent_ms[slot]):
            _bin(signal, signal.recent_s[slot], signal.recent_ms[slot], signal.recent_beats[slot])


@kernel
def _follow_level(signal: Any) -> None:
    if signal.second_count:
        now_ms = signal.second_ms / signal.second_count
        change_ms = abs(now_ms - signal.now_ms) if signal.age_s else 0.0
        signal.jitter_ms += (change_ms - signal.jitter_ms) / min(signal.age_s + 1, 20)
        signal.now_ms, signal.clean_s = now_ms, signal.t_s
        signal.second_ms, signal.second_count = 0.0, 0
    elif signal.t_s - signal.clean_s > LOST_S:
        signal.seen = 0 if signal.age_s else signal.seen
        signal.age_s = 0
        return
    signal.age_s += 1
    young = 1 / signal.age_s  # until its span has passed, each is a plain mean
    for k in range(len(SPANS_S)):
        signal.means_ms[k] += (signal.now_ms - signal.means_ms[k]) * max(young, 1 / SPANS_S[k])
    gain = max(young, 1 / (LEVEL_S * restfulness(signal.level_ms)))
    signal.level_ms += (signal.now_ms - signal.level_ms) * gain


@kernel
def _follow_power(signal: Any, power_w: float) -> None:
    if not np.isfinite(power_w + signal.power_w):
        signal.power_w = signal.steady_w = power_w if np.isfinite(power_w) else np.nan
        signal.departed_s = 0
        return
    signal.power_w += (max(power_w, 0.0) - signal.power_w) * (1 / 3)
    if signal.power_w > signal.steady_w * STEP_RATIO + STEP_W:
        signal.departed_s = max(signal.departed_s, 0) + 1
    elif signal.steady_w > signal.power_w * STEP_RATIO + STEP_W:
        signal.departed_s = min(signal.departed_s, 0) - 1
    else:
        signal.departed_s = 0
        signal.steady_w += (signal.power_w - signal.steady_w) * (1 / 40)
    if abs(signal.departed_s) == STEP_S:
        if signal.departed_s > 0:
            signal.stepped_up_s = signal.t_s - STEP_S
        else:
            signal.stepped_down_s = signal.t_s - STEP_S
        signal.steady_w, signal.departed_s = signal.power_w, 0


@kernel
def end_second(signal: Any, second: Any) -> None:
    """Take a `SECOND` row, after its beats."""
    signal.t_s = second.t_s
    if second.t_s - signal.beat_s > BEATS_LOST_S:
        take_interval(signal, second.t_s, 60000 / second.hr_bpm, second.hr_bpm / 60)
    _follow_level(signal)
    _follow_power(signal, second.power_w)
