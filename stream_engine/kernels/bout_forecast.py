"""The interval a minute ahead, from a small network that `fitting/bouts.py` trains.

The curve alone forecasts badly, because it cannot know when the effort will stop.
"""

from typing import Any

import numpy as np

from stream_drivers.jit import kernel
from stream_engine.kernels.bout_fit import params_of
from stream_engine.kernels.bout_signal import BEATS_LOST_S, LONGEST_MS, SHORTEST_MS, SPANS_S
from stream_engine.kernels.dual_logistic import value
from stream_engine.kernels.network import Floats32, predict

AHEAD_S = 60.0
FEATURES = 24
UNIT = 0.1  # the network's output is a change in these shares of the level

FORECAST = np.dtype([("features", "f4", FEATURES), ("change", "f4", 2)])


@kernel
def _describe_signal(x: Any, signal: Any, course: Any) -> None:
    """Fill the first half of `x`. Intervals are shares of the present level."""
    per_ms = 1 / signal.level_ms
    for k in range(len(SPANS_S)):
        x[k] = signal.means_ms[k] * per_ms - 1
    x[5] = course.baseline_ms * per_ms - 1
    x[6] = min(signal.jitter_ms * per_ms, 0.1)
    x[7] = min(max(600 * per_ms, 0.5), 1.9)
    x[8] = course.wander
    x[9] = x[10] = x[11] = 0
    if not np.isnan(signal.power_w):
        x[9] = (signal.power_w - signal.steady_w) / (signal.power_w + signal.steady_w + 100)
        x[10] = 20 / (20 + signal.t_s - signal.stepped_up_s)
        x[11] = 20 / (20 + signal.t_s - signal.stepped_down_s)


@kernel
def _describe_bout(x: Any, signal: Any, course: Any, curve: Any) -> None:
    """Fill the second half of `x`, with zeros if no bout is open."""
    for k in range(12, FEATURES):
        x[k] = 0
    if not course.open:
        return
    per_ms, t_s = 1 / signal.level_ms, signal.t_s
    effort, params = not course.recovering, params_of(curve)
    x[12], x[13] = effort, course.recovering
    x[14 + effort] = min(course.rest_ms * per_ms - 1, 1.5)
    x[16] = 1 - course.trough_ms * per_ms
    x[17] = effort * min(t_s - course.onset_s, 150.0)
    x[18] = effort * min(t_s - course.onset_s, 300.0)
    x[19] = 30 / (30 + t_s - course.trough_s)
    x[20] = min(course.trough_s - course.onset_s, 400.0)
    now_ms, later_ms = value(t_s / 60, params), value((t_s + AHEAD_S) / 60, params)
    x[21] = now_ms * per_ms - 1
    x[22 + effort] = (later_ms - now_ms) * per_ms


@kernel
def forecast_ms(forecast: Any, network: Floats32, signal: Any, course: Any, curve: Any) -> float:
    """NaN while the signal is stale."""
    if signal.t_s - signal.clean_s > BEATS_LOST_S:
        return np.nan
    _describe_signal(forecast.features, signal, course)
    _describe_bout(forecast.features, signal, course, curve)
    predict(network, forecast.features[:], forecast.change[:1])
    rr_ms = signal.level_ms * (1 + UNIT * forecast.change[0])
    return float(min(max(rr_ms, SHORTEST_MS), LONGEST_MS))
