"""The power regression beside river's linear models: `python -m benchmarks.speed_heart_rate`.

river is handed the filter bank ready made, outside the timing; ours computes it as it goes.
"""

import sys
from collections.abc import Iterator

import numpy as np
from river import linear_model, optim
from scipy.signal import lfilter

from benchmarks.common import Row, cpu_s, show
from benchmarks.heart_rate_peers import inputs
from fitting.heart_rate_rides import run
from stream_engine.estimators.heart_rate import HeartRateRegressor
from stream_engine.kernels.heart_rate_forecast import AHEAD_S
from stream_engine.kernels.rows import SECOND
from stream_engine.models.heart_rate import HeartRateMemory, HeartRateModel


def generated_ride(seconds):
    rng = np.random.default_rng(seconds)
    ride = np.zeros(seconds, SECOND)
    efforts_w = np.repeat(rng.uniform(60, 320, seconds // 60 + 1), 60)[:seconds]
    ride["power_w"] = np.round(efforts_w * rng.uniform(0.8, 1.2, seconds))
    rise_bpm = lfilter([0.01], [1, -0.975], ride["power_w"])
    ride["hr_bpm"] = np.round(70 + rise_bpm + rng.normal(0, 1, seconds))
    return ride


def as_dicts(table):
    """Scaled beforehand too, so that river needs no scaler."""
    return [dict(enumerate(row)) for row in (table / (np.abs(table).max(axis=0) + 1e-9)).tolist()]


def linear():
    return linear_model.LinearRegression(optim.SGD(0.01))


def regress(model, xs, hr_bpm):
    for x, y in zip(xs, hr_bpm, strict=True):
        model.predict_one(x)
        model.learn_one(x, y)


def regress_and_forecast(banks, xs, hr_bpm):
    """The job of our `update`, but for the bands: the expected heart rate and two forecasts."""
    regress(linear(), banks, hr_bpm)
    for ahead_s in AHEAD_S:
        model = linear()
        for t, x in enumerate(xs):
            model.predict_one(x)
            if t >= ahead_s:
                model.learn_one(xs[t - ahead_s], hr_bpm[t] - hr_bpm[t - ahead_s])


def in_blocks(ride):
    run(HeartRateModel(HeartRateMemory()), ride)


def one_by_one(seconds):
    model = HeartRateModel(HeartRateMemory())
    for second in seconds:
        model.update(second)


def rows_for(ride, size):
    banks, xs = as_dicts(inputs(ride, 0)), as_dicts(inputs(ride, AHEAD_S[0]))
    hr_bpm, seconds = ride["hr_bpm"].tolist(), np.split(ride, len(ride))
    peer, peer_s = "river LinearRegression", cpu_s(lambda: regress_and_forecast(banks, xs, hr_bpm))
    path = "power regression and forecasts"
    yield Row(f"{path}, in blocks", size, peer, cpu_s(lambda: in_blocks(ride)), peer_s, 20)
    yield Row(f"{path}, a sample a call", size, peer, cpu_s(lambda: one_by_one(seconds)), peer_s, 5)

    watts = [{"power_w": power_w} for power_w in ride["power_w"].tolist()]
    ours_s = cpu_s(lambda: regress(HeartRateRegressor(), watts, hr_bpm))
    peer_s = cpu_s(lambda: regress(linear(), banks, hr_bpm))
    yield Row("power regression alone, as a river regressor", size, peer, ours_s, peer_s, 5)


def rows(short: bool) -> Iterator[Row]:
    for minutes in (20,) if short else (20, 240):
        yield from rows_for(generated_ride(60 * minutes), f"{minutes} min")


if __name__ == "__main__":
    show(rows("--short" in sys.argv))
