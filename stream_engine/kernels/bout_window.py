"""The bins of one bout, in a fixed memory however long it lasts, and what they show unfitted."""

from typing import Any

import numpy as np

from stream_drivers.jit import kernel
from stream_engine.kernels.bout_signal import HISTORY

CAPACITY = 192  # 16 minutes, before any two bins are merged
DRIFT_MS_PER_MIN = 30.0  # bins this far apart in time count as different, even at the same level

WINDOW = np.dtype(
    [
        ("t_min", "f8", CAPACITY),
        ("rr_ms", "f8", CAPACITY),
        ("beats", "f8", CAPACITY),
        ("scatter_ms2", "f8", CAPACITY),  # the sum of squares of the beats about `rr_ms`
        ("size", "i8"),
        ("taken", "i8"),  # of the signal's bins
    ]
)


@kernel
def _merge_closest(w: Any) -> None:
    """Free a place by merging the neighbours that differ least: those of a plateau."""
    best, least = 0, np.inf
    for i in range(w.size - 1):
        distance = (w.rr_ms[i + 1] - w.rr_ms[i]) ** 2
        distance += (DRIFT_MS_PER_MIN * (w.t_min[i + 1] - w.t_min[i])) ** 2
        loss = distance * (w.beats[i] + w.beats[i + 1])
        if loss < least:
            best, least = i, loss
    i, j = best, best + 1
    share, change_ms = w.beats[j] / (w.beats[i] + w.beats[j]), w.rr_ms[j] - w.rr_ms[i]
    w.scatter_ms2[i] += w.scatter_ms2[j] + w.beats[i] * share * change_ms**2
    w.t_min[i] += share * (w.t_min[j] - w.t_min[i])
    w.rr_ms[i] += share * change_ms
    w.beats[i] += w.beats[j]
    w.size -= 1
    for i in range(j, w.size):
        w.t_min[i], w.rr_ms[i] = w.t_min[i + 1], w.rr_ms[i + 1]
        w.beats[i], w.scatter_ms2[i] = w.beats[i + 1], w.scatter_ms2[i + 1]


@kernel
def extend(w: Any, signal: Any, start_s: float) -> None:
    """Add the signal's new bins, if they come after `start_s`."""
    for number in range(max(w.taken, signal.binned - HISTORY), signal.binned):
        new = signal.bins[number % HISTORY]
        if 60 * new.t_min >= start_s:
            if w.size == CAPACITY:
                _merge_closest(w)
            w.t_min[w.size], w.rr_ms[w.size] = new.t_min, new.rr_ms
            w.beats[w.size], w.scatter_ms2[w.size] = new.beats, new.scatter_ms2
            w.size += 1
    w.taken = signal.binned


@kernel
def cut(w: Any, end_s: float) -> None:
    """Drop the bins after `end_s`."""
    while w.size and 60 * w.t_min[w.size - 1] > end_s:
        w.size -= 1


@kernel
def mean_ms(w: Any, start_s: float, end_s: float) -> float:
    """The mean interval between two times; NaN if no bin lies there."""
    total = beats = 0.0
    for i in range(w.size):
        if start_s <= 60 * w.t_min[i] < end_s:
            total += w.beats[i] * w.rr_ms[i]
            beats += w.beats[i]
    return total / beats


@kernel
def time_below_s(w: Any, level_ms: float, start_s: float) -> float:
    """For how long the intervals have been shorter than `level_ms`, since `start_s`."""
    total_ms = 0.0
    for i in range(w.size):
        if 60 * w.t_min[i] >= start_s and w.rr_ms[i] < level_ms:
            total_ms += w.beats[i] * w.rr_ms[i]
    return total_ms / 1000
