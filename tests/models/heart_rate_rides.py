"""Generated rides, from a heart that is unlike the model: it saturates, lags and wanders."""

import numpy as np
from scipy.signal import lfilter

from stream_engine.kernels.rows import SECOND


def ride(seed=0, seconds=2400, rest_bpm=70.0, strength_w=330.0):
    rng = np.random.default_rng(seed)
    efforts_w = np.repeat(rng.uniform(0.1, 0.9, 400) * strength_w, rng.integers(40, 200, 400))
    rows = np.zeros(seconds, SECOND)
    rows["t_s"] = np.arange(seconds)
    rows["power_w"] = np.round(efforts_w[:seconds] * rng.uniform(0.9, 1.1, seconds))
    hr_bpm = rest_bpm
    for t, goal_bpm in enumerate(rest_bpm + 135 * np.tanh(rows["power_w"] / strength_w)):
        hr_bpm += (goal_bpm - hr_bpm) / (35 if goal_bpm > hr_bpm else 50)
        rows["hr_bpm"][t] = hr_bpm
    wander_bpm = lfilter([0.4], [1, -0.95], rng.normal(size=seconds))
    rows["hr_bpm"] = np.round(rows["hr_bpm"] + wander_bpm)
    return rows


def table(rows):
    return rows.view(float).reshape(len(rows), -1)
