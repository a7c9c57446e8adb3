"""The heart-rate model's terms, as their definitions read. Power is in units of 200 W."""

import itertools

import numpy as np
from scipy.signal import lfilter


def smoothed(x, time_s):
    kept = np.exp(-1 / time_s)
    return lfilter([1 - kept], [1, -kept], x)


def lopsided(x, rise_s, fall_s):
    def step(y, goal):
        return goal + (y - goal) * np.exp(-1 / (rise_s if goal > y else fall_s))

    return list(itertools.accumulate(x, step, initial=0.0))[1:]


def bank(power_w):
    x, t_s = np.nan_to_num(power_w) / 200, np.arange(1, len(power_w) + 1)
    return np.column_stack(
        [
            *(smoothed(y, time_s) for y in (x, x**0.5) for time_s in (4, 10, 30, 90, 300, 1200)),
            *(lopsided(x, 15, 60), lopsided(x, 40, 200)),
            *(1 - np.exp(-t_s / 40), 1 - np.exp(-t_s / 300)),
            smoothed(np.isnan(power_w) * 1.0, 60),
            *(smoothed(x, 30) ** 2, smoothed(x, 30) * smoothed(x, 1200)),
        ]
    )


def windows(power_w, spans_s):
    x = np.r_[np.zeros(239), np.nan_to_num(power_w) / 200]
    past = np.lib.stride_tricks.sliding_window_view(x, 240)[:, ::-1]
    return np.column_stack([f(past[:, a:b], axis=1) for a, b in spans_s for f in (np.mean, np.std)])


def formula_1(power_w):
    return windows(power_w, [(0, width_s) for width_s in (15, 30, 60, 120, 240)])


def formula_2(power_w):
    terms = windows(power_w, itertools.pairwise((0, 5, 10, 20, 30, 60, 120)))
    return np.c_[terms, np.abs(np.diff(terms[:, ::2]))]
