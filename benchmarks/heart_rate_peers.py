"""river's regressors and gradient boosting, on the filter bank that our model uses."""

import numpy as np
from river import linear_model, optim, preprocessing, tree
from scipy.signal import lfilter
from sklearn.ensemble import HistGradientBoostingRegressor

from fitting import heart_rate_rides as rides
from stream_drivers.jit import kernel
from stream_engine.kernels.heart_rate_forecast import AHEAD_S, TREND_S
from stream_engine.kernels.power_terms import FOR_1S, TERMS, hold

MOST_SAMPLES = 8000  # of one athlete; neighbouring seconds add little


@kernel
def bank(power_w):
    terms = np.zeros((len(power_w) + 1, TERMS))
    for t in range(len(power_w)):
        hold(terms[t], power_w[t], FOR_1S, terms[t + 1])
    return terms[1:]


def inputs(ride, ahead_s):
    """The bank; for a forecast, heart rate and its distance from its own filters too."""
    terms = bank(np.ascontiguousarray(ride["power_w"]))
    if not ahead_s:
        return terms
    known = np.flatnonzero(np.isfinite(ride["hr_bpm"]))
    latest = np.maximum(np.searchsorted(known, np.arange(len(ride)), "right") - 1, 0)
    hr_bpm = ride["hr_bpm"][known[latest]]
    rise = hr_bpm - hr_bpm[0]
    trends = [rise - lfilter([a], [1, a - 1], rise) for a in 1 - np.exp(-1 / TREND_S)]
    return np.column_stack([terms, np.nan_to_num(ride["power_w"]) / 200, hr_bpm, *trends])


def samples(some_rides, ahead_s, most):
    """Inputs and targets: heart rate itself, or its change over `ahead_s`."""
    x = np.vstack([inputs(ride, ahead_s) for ride in some_rides])
    hr_bpm = [rides.measured_bpm(ride) for ride in some_rides]
    y = np.concatenate([rides.later(hr, ahead_s) - hr if ahead_s else hr for hr in hr_bpm])
    known = np.flatnonzero(np.isfinite(y))
    kept = known[:: 1 + len(known) // most]
    return x[kept], y[kept]


def online(model):
    """A river model's fit. Shuffling keeps it from chasing the last minutes of the last ride."""

    def fit(x, y):
        fitted, level = preprocessing.StandardScaler() | model.clone(), y.mean()
        for i in np.random.default_rng(0).permutation(len(x)):
            fitted.learn_one(dict(enumerate(x[i].tolist())), y[i] - level)
        return lambda x: (
            level + np.array([fitted.predict_one(dict(enumerate(r))) for r in x.tolist()])
        )

    return fit


def boosted(x, y):
    trees = HistGradientBoostingRegressor(
        loss="absolute_error", max_leaf_nodes=16, min_samples_leaf=100, early_stopping=False
    )
    return trees.fit(x, y).predict


PEERS = {
    "river `LinearRegression`": online(linear_model.LinearRegression(optim.SGD(0.002), l2=0.01)),
    "river `HoeffdingTreeRegressor`": online(tree.HoeffdingTreeRegressor(leaf_prediction="mean")),
    "scikit-learn gradient boosting": boosted,
}


def peer_predictions(earlier, scored, others):
    """Each peer's name and, for each scored ride, columns of expected, 30 s and 60 s.

    Every peer learns the athlete's earlier rides; for a forecast, the other athletes' rides too.
    """
    sets = [samples(earlier, 0, MOST_SAMPLES)]
    for ahead_s in AHEAD_S:
        parts = [samples(own, ahead_s, MOST_SAMPLES // 2) for own in [earlier, *others]]
        sets.append([np.concatenate(part) for part in zip(*parts, strict=True)])
    for name, fit in PEERS.items():
        expected, *forecasts = (fit(x, y) for x, y in sets)
        yield name, [_columns(ride, expected, forecasts) for ride in scored]


def _columns(ride, expected, forecasts):
    x = inputs(ride, AHEAD_S[0])
    return np.column_stack([expected(x[:, :TERMS]), *(ride["hr_bpm"] + f(x) for f in forecasts)])
