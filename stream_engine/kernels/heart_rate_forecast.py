"""The 30 s and 60 s forecasts, and their bands.

The network sees power only through today's regression, as beats a minute. So one network serves
weak and strong athletes, and any meter's scale.
"""

import math

import numpy as np

from stream_drivers.jit import kernel
from stream_engine.kernels.network import Floats32, predict
from stream_engine.kernels.power_terms import (
    FOR_30S,
    FOR_60S,
    POWER_10S,
    POWER_30S,
    POWER_300S,
    TERMS,
    UNIT_W,
    WARM_300S,
    dot,
    hold,
)

LOWEST_BPM, HIGHEST_BPM = 25.0, 240.0
AHEAD_S = (30, 60)
MISSED_SHARE = 0.2  # the bands are 80%
UNIT_BPM = 10.0  # of the network's outputs: for each horizon the median, low and high change

TREND_S = np.array([3, 10, 30, 100, 300, 1000], float)
OVER_10S, OVER_30S, OVER_100S, OVER_300S = 1, 2, 3, 4
_TRENDS = len(TREND_S)
_TREND = 1 - np.exp(-1 / TREND_S)

HEART_INPUTS = _TRENDS + 3  # these come first, and need no power meter
INPUTS = HEART_INPUTS + _TRENDS + 6
_PEDALLING_W = 10.0
_GAIN_RATE, _STRETCH_RATE = 0.0002, 0.004
_MIDDLE, _LOW, _HIGH, _CHANGE = range(4)
_RING_S = 64

FORECAST_FIELDS = [
    ("hr_trends", "f8", (_TRENDS,)),
    ("modelled_trends", "f8", (_TRENDS,)),
    ("pedalling", "f8", (3,)),  # now, over 10 s and over 300 s
    ("highest_bpm", "f8"),
    ("swing_bpm", "f8"),
    ("after", "f8", (TERMS,)),  # scratch
    ("gain", "f8", (2,)),  # on the network's change, for each horizon
    ("stretch", "f8", (2,)),  # on its band
    ("said", "f4", (_RING_S, 2, 4)),  # past forecasts, by the second that they are for
    ("inputs", "f4", (INPUTS,)),
    ("outputs", "f4", (6,)),
]


@kernel
def plausible(hr_bpm: float) -> float:
    return min(max(hr_bpm, LOWEST_BPM), HIGHEST_BPM)


@kernel
def modelled_after(s: np.void, power_w: float, span: int) -> float:
    """What today's regression gives once this power has been held for the span."""
    hold(s["terms"], power_w, span, s["after"])
    return float(s["level_bpm"] + dot(s["weights"], s["after"]))


@kernel
def offset_bpm(s: np.void) -> float:
    """How far the heart has lately run above today's regression."""
    return float(s["hr_trends"][OVER_100S] - s["modelled_trends"][OVER_100S])


@kernel
def follow_trends(s: np.void, hr_bpm: float, power_w: float) -> None:
    """Take a second. Where the strap is silent, the regression stands in for it."""
    heart, modelled, pedalling = s["hr_trends"], s["modelled_trends"], s["pedalling"]
    if math.isnan(hr_bpm):
        hr_bpm = s["modelled_bpm"] + offset_bpm(s)
    elif s["highest_bpm"] == 0:  # the first reading
        s["highest_bpm"] = hr_bpm
        for i in range(_TRENDS):
            heart[i], modelled[i] = hr_bpm, s["modelled_bpm"]
    else:
        s["highest_bpm"] = max(s["highest_bpm"], heart[OVER_10S])
        s["swing_bpm"] += _TREND[OVER_300S] * (abs(hr_bpm - heart[OVER_30S]) - s["swing_bpm"])
    for i in range(_TRENDS):
        heart[i] += _TREND[i] * (hr_bpm - heart[i])
        modelled[i] += _TREND[i] * (s["modelled_bpm"] - modelled[i])
    pedalling[0] = 1.0 if power_w > _PEDALLING_W else 0.0
    pedalling[1] += _TREND[OVER_10S] * (pedalling[0] - pedalling[1])
    pedalling[2] += _TREND[OVER_300S] * (pedalling[0] - pedalling[2])


@kernel
def _fill_inputs(s: np.void, hr_bpm: float) -> None:
    x, terms, now_bpm = s["inputs"], s["terms"], s["modelled_bpm"]
    x[0], x[1], x[2] = hr_bpm, s["highest_bpm"] - hr_bpm, s["swing_bpm"]
    for i in range(_TRENDS):
        x[3 + i] = hr_bpm - s["hr_trends"][i]
        x[HEART_INPUTS + i] = now_bpm - s["modelled_trends"][i]
    for i in range(3):
        x[INPUTS - 6 + i] = s["pedalling"][i]
    # Three guesses at the rider's next move: the power of the last 10, 30 or 300 s goes on.
    x[INPUTS - 3] = modelled_after(s, UNIT_W * terms[POWER_10S], FOR_30S) - now_bpm
    x[INPUTS - 2] = modelled_after(s, UNIT_W * terms[POWER_30S], FOR_60S) - now_bpm
    usual_w = UNIT_W * terms[POWER_300S] / terms[WARM_300S]
    x[INPUTS - 1] = modelled_after(s, usual_w, FOR_60S) - now_bpm


@kernel
def forecast(s: np.void, network: Floats32, hr_bpm: float, row: np.void) -> None:
    """Write this second's forecasts into `row`: NaN without a heart rate."""
    if not math.isnan(hr_bpm):
        _fill_inputs(s, hr_bpm)
        predict(network, s["inputs"], s["outputs"])
    middle, low, high = _band(s, 0, hr_bpm)
    row["hr_forecast_30s_bpm"] = middle
    row["hr_forecast_30s_low_bpm"], row["hr_forecast_30s_high_bpm"] = low, high
    middle, low, high = _band(s, 1, hr_bpm)
    row["hr_forecast_60s_bpm"] = middle
    row["hr_forecast_60s_low_bpm"], row["hr_forecast_60s_high_bpm"] = low, high


@kernel
def _band(s: np.void, horizon: int, hr_bpm: float) -> tuple[float, float, float]:
    """The forecast, and the low and high ends of its band."""
    middle = low = high = change_bpm = math.nan
    if not math.isnan(hr_bpm):
        _review(s, horizon, hr_bpm)
        y, first = s["outputs"], 3 * horizon
        change_bpm, unit_bpm = UNIT_BPM * y[first], UNIT_BPM * s["stretch"][horizon]
        middle = plausible(hr_bpm + s["gain"][horizon] * change_bpm)
        low = plausible(middle - max(unit_bpm * (y[first] - y[first + 1]), 1.0))
        high = plausible(middle + max(unit_bpm * (y[first + 2] - y[first]), 1.0))
    said, due = s["said"], (s["second"] + AHEAD_S[horizon]) % _RING_S
    said[due, horizon, _MIDDLE], said[due, horizon, _CHANGE] = middle, change_bpm
    said[due, horizon, _LOW], said[due, horizon, _HIGH] = low, high
    return middle, low, high


@kernel
def _review(s: np.void, horizon: int, hr_bpm: float) -> None:
    """Judge the forecast that falls due now.

    The gain steps down the slope of its absolute error, and the band is stretched until a fifth
    of today's miss.
    """
    said, now, gain, stretch = s["said"], s["second"] % _RING_S, s["gain"], s["stretch"]
    if said[now, horizon, _MIDDLE] > 0:  # one was made
        slope = np.sign(said[now, horizon, _MIDDLE] - hr_bpm) * said[now, horizon, _CHANGE]
        gain[horizon] = min(max(gain[horizon] - _GAIN_RATE * slope, 0.0), 1.5)
        missed = not said[now, horizon, _LOW] <= hr_bpm <= said[now, horizon, _HIGH]
        factor = 1 + _STRETCH_RATE * (missed - MISSED_SHARE)
        stretch[horizon] = min(max(stretch[horizon] * factor, 0.3), 3.0)
