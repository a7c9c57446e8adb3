"""Rides for fitting and scoring the heart-rate model: `DATA/<athlete>/*.csv.gz`, in date order.

Their columns begin `t_s,power_w,hr_bpm`. The public sources are in docs/heart-rate.md.
"""

from pathlib import Path

import numpy as np

from stream_engine.kernels.rows import BLOCK_S, SECOND
from stream_engine.models.heart_rate import HeartRateMemory, HeartRateModel

HELD_S = 10


def athletes(folder):
    """Each athlete's rides, as `SECOND` rows."""
    folders = sorted({path.parent for path in Path(folder).glob("*/*.csv.gz")})
    return {each.name: [read(path) for path in sorted(each.glob("*.csv.gz"))] for each in folders}


def read(path):
    t_s, *columns = np.genfromtxt(path, delimiter=",", skip_header=1, usecols=(0, 1, 2)).T
    ride = np.zeros(int(t_s[-1]) + 1, SECOND)
    ride["t_s"] = np.arange(len(ride))
    for name, age, values in zip(
        ("power_w", "hr_bpm"), ("power_age_s", "hr_age_s"), columns, strict=True
    ):
        known = np.isfinite(values)
        times_s, values = np.r_[-np.inf, t_s[known]], np.r_[np.nan, values[known]]
        latest = np.searchsorted(times_s, ride["t_s"], "right") - 1
        ride[age] = ride["t_s"] - times_s[latest]
        ride[name] = np.where(ride[age] <= HELD_S, values[latest], np.nan)
    return ride


def measured_bpm(ride):
    """Heart rate at the seconds that have a reading of their own."""
    return np.where(ride["hr_age_s"] < 1, ride["hr_bpm"], np.nan)


def later(values, ahead_s):
    return np.r_[values[ahead_s:], np.full(ahead_s, np.nan)]


def run(model, ride):
    """The model's rows for a whole ride."""
    rows = []
    for start in range(0, len(ride), BLOCK_S):
        block = ride[start : start + BLOCK_S]
        model.update(block)
        rows.append(model.rows[: len(block)].copy())
    return np.concatenate(rows)


def lesson(ride, population=None):
    model = HeartRateModel(HeartRateMemory(), population=population)
    run(model, ride)
    return model.lesson()


def remember(rides, population=None):
    memory = HeartRateMemory()
    for taught in filter(None, (lesson(ride, population) for ride in rides)):
        memory = memory.learn(taught, population)
    return memory
