"""Simulated efforts for fitting and testing the bout tracker.

None follows the dual-logistic curve. Heart rate here is a fast and a slow first-order response, so
an onset has a corner and a recovery has a long tail, as real ones do.
"""

import numpy as np
from scipy.signal import lfilter


def lag(values, rise_s, fall_s):
    """A first-order response that rises and falls at different speeds."""
    out, level = np.empty(len(values)), values[0]
    for i, target in enumerate(values.tolist()):
        out[i] = level = level + (target - level) / (rise_s if target > level else fall_s)
    return out


def wander(rng, seconds, span_s):
    """Noise of unit variance that forgets itself over `span_s`."""
    keep = np.exp(-1 / span_s)
    white = rng.normal(0, np.sqrt(1 - keep**2), seconds)
    return lfilter([1], [1, -keep], white, zi=[keep * rng.normal()])[0]


def respond(rng, demand_bpm):
    """Heart rate each second, given the rate that the work demands."""
    fast = lag(demand_bpm, rng.uniform(8, 35), rng.uniform(15, 50))
    slow = lag(demand_bpm, rng.uniform(35, 110), rng.uniform(40, 160))
    return slow + rng.uniform(0.3, 0.75) * (fast - slow)


def beats(rng, hr_bpm, noise=0.03, faults=0.0):
    """RR intervals in ms. `noise` is their SD at rest, and `faults` the bad ones, as shares."""
    seconds, mean_ms = len(hr_bpm), 60000 / hr_bpm
    parts = [wander(rng, seconds, span_s) for span_s in (1, 8, 35, 200)]
    size = noise * mean_ms * (mean_ms / mean_ms[0]) ** rng.uniform(0.3, 1.5)
    rr_ms = mean_ms + size * (np.sqrt(rng.dirichlet([3, 4, 3, 2])) @ parts)
    count = np.cumsum(1000 / rr_ms)
    beats_s = np.interp(np.arange(count[0], count[-1]), count, np.arange(seconds))
    fault = rng.choice(4, len(beats_s), p=[1 - faults, *[faults / 3] * 3])
    beats_s[fault == 1] -= 0.3 * np.median(rr_ms) / 1000 * rng.random(np.sum(fault == 1))
    extra_s = beats_s[fault == 2] + rng.uniform(0.05, 0.3, np.sum(fault == 2))
    return np.round(1000 * np.diff(np.sort(np.r_[beats_s[fault != 3], extra_s])))


def step_test(rng, effort=True):
    """The intervals of a rest, one effort and a recovery, with some fidgeting before and after."""
    onset_s = int(rng.uniform(240, 420))
    length_s = int(120 * rng.lognormal(0.05, 0.15) if rng.random() < 0.7 else rng.uniform(60, 480))
    t_s = np.arange(onset_s + length_s + int(rng.uniform(300, 600)))
    rest_bpm = np.clip(rng.normal(71, 9), 48, 100)
    rise_bpm = effort * rest_bpm * rng.lognormal(-0.5, 0.35)
    left_bpm = rise_bpm * max(rng.normal(0.09, 0.08), -0.05)
    demand_bpm = rest_bpm + np.select(
        [t_s < onset_s, t_s < onset_s + length_s], [0, rise_bpm], left_bpm
    )
    if rng.random() < 0.3:  # standing up to begin
        demand_bpm[onset_s - int(rng.uniform(15, 70)) : onset_s] += rng.uniform(3, 12)
    for start_s in rng.integers(len(t_s), size=rng.poisson(1)):
        demand_bpm[start_s : start_s + int(rng.uniform(8, 50))] += rng.uniform(3, 14)
    faults = min(rng.lognormal(-4.8, 1.6), 0.3)
    return beats(rng, respond(rng, demand_bpm), rng.lognormal(-3.4, 0.35), faults)


def intervals(rng, repeats, work_s, rest_s, work_w=300.0, rest_w=120.0):
    """Power and heart rate each second of a workout, and the second at which each effort starts."""
    one = np.r_[np.full(work_s, work_w), np.full(rest_s, rest_w)]
    planned_w = np.r_[np.full(420, 140.0), np.tile(one, repeats), np.full(420, rest_w)]
    seconds = len(planned_w)
    drift_bpm = lag(planned_w - 140, 900, 900) * 0.07
    hr_bpm = respond(rng, 80 + 0.28 * planned_w) + drift_bpm + 0.9 * wander(rng, seconds, 12)
    power_w = planned_w * (1 + 0.07 * wander(rng, seconds, 2))
    return np.round(power_w), np.round(hr_bpm), 420 + len(one) * np.arange(repeats)
