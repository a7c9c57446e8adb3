"""The power regression beside river's linear models: `python -m benchmarks.speed_heart_rate`.

Unless a row says otherwise, river is handed its features ready made, outside the timing. Ours
always starts from watts, and its time includes setting up the model.
"""

import sys
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas
from river import linear_model, optim
from scipy.signal import lfilter

from benchmarks.common import Row, cpu_s, show
from benchmarks.heart_rate_peers import inputs
from stream_engine.estimators.heart_rate import HeartRateRegressor
from stream_engine.kernels.heart_rate import REFIT_EVERY_S
from stream_engine.kernels.heart_rate_forecast import AHEAD_S
from stream_engine.kernels.power_terms import FALL_S, RISE_S, UNIT_W
from stream_engine.kernels.rows import BLOCK_S, SECOND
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


def regress_and_forecast_many(batches):
    """The same job through river's mini-batch calls, with a model for each list of batches."""
    for each in batches:
        model = linear()
        for xs, ys in each:
            model.predict_many(xs)
            model.learn_many(xs, ys)


def as_batches(banks, xs, hr_bpm, size):
    def cut(dicts, ys):
        table, ys = pandas.DataFrame(dicts[: len(ys)]), pandas.Series(ys)
        return [(table[at : at + size], ys[at : at + size]) for at in range(0, len(ys), size)]

    changes = (np.subtract(hr_bpm[ahead_s:], hr_bpm[:-ahead_s]) for ahead_s in AHEAD_S)
    return [cut(banks, hr_bpm), *(cut(xs, change) for change in changes)]


def filtered(power_w):
    """The bank's filters in plain Python, as a user of river would need them."""
    rise, fall = (1 - np.exp(-1 / RISE_S)).tolist(), (1 - np.exp(-1 / FALL_S)).tolist()
    terms = [0.0] * len(rise)
    for watts in power_w:
        x = watts / UNIT_W
        goals = [x] * 6 + [x**0.5] * 6 + [x, x, 1.0, 1.0, 0.0]
        terms = [
            term + (goal - term) * (up if goal > term else down)
            for term, goal, up, down in zip(terms, goals, rise, fall, strict=True)
        ]
        yield dict(enumerate([*terms, terms[2] ** 2, terms[2] * terms[5]]))


def update(blocks):
    model = HeartRateModel(HeartRateMemory())
    for block in blocks:
        model.update(block)


def rows_for(ride, size):
    banks, xs = as_dicts(inputs(ride, 0)), as_dicts(inputs(ride, AHEAD_S[0]))
    hr_bpm, seconds = ride["hr_bpm"].tolist(), np.split(ride, len(ride))
    blocks = np.split(ride, range(BLOCK_S, len(ride), BLOCK_S))
    peer, peer_s = "river linear", cpu_s(lambda: regress_and_forecast(banks, xs, hr_bpm))
    path = "power regression and forecasts"
    ours_s = cpu_s(lambda: update(blocks))
    yield Row(f"{path}, in blocks", size, peer, ours_s, peer_s, 20)
    # A batch is one gradient step. Ours refits twice a minute; once a block is another job.
    for batch_s, target in ((REFIT_EVERY_S, 20), (BLOCK_S, None)):
        many_s = cpu_s(partial(regress_and_forecast_many, as_batches(banks, xs, hr_bpm, batch_s)))
        many = f"{peer}, `learn_many` of {batch_s} s"
        yield Row(f"{path}, in blocks", size, many, ours_s, many_s, target)
    yield Row(f"{path}, a sample a call", size, peer, cpu_s(lambda: update(seconds)), peer_s, 5)

    watts = [{"power_w": power_w} for power_w in ride["power_w"].tolist()]
    ours_s = cpu_s(lambda: regress(HeartRateRegressor(), watts, hr_bpm))
    peer_s = cpu_s(lambda: regress(linear(), banks, hr_bpm))
    path = "power regression alone, as a river regressor"
    yield Row(path, size, peer, ours_s, peer_s, 5)
    peer_s = cpu_s(lambda: regress(linear(), filtered(ride["power_w"].tolist()), hr_bpm))
    yield Row(path, size, f"{peer}, filtering too", ours_s, peer_s, 5)


def rows(short: bool) -> Iterator[Row]:
    for minutes in (20,) if short else (20, 240):
        yield from rows_for(generated_ride(60 * minutes), f"{minutes} min")


if __name__ == "__main__":
    show(rows("--short" in sys.argv))
