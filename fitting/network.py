"""Trains the networks that `stream_engine.kernels.network.predict` runs."""

import numpy as np
from scipy.special import expit


def absolute(predicted, y):
    """The gradient of the absolute error."""
    return np.sign(predicted - y)


def logistic(predicted, y):
    """The gradient of the log loss, where the outputs are log odds."""
    return expit(predicted) - y


def train(x, y, gradient, *, hidden=16, weight=None, decay=1e-3, steps=4000, rate=0.01, seed=0):
    """Fit by Adam on random batches. `y` has a column an output, scaled to about 1; NaN is skipped.

    `decay` is an L2 penalty, and `weight` is how often each row is drawn.
    """
    rng = np.random.default_rng(seed)
    mean, scale = x.mean(axis=0), x.std(axis=0) + 1e-9
    z = np.c_[(x - mean) / scale, np.ones(len(x))].astype(np.float32)
    inputs, outputs = z.shape[1], y.shape[1]
    linear = np.zeros((inputs, outputs), np.float32)
    first = rng.normal(0, inputs**-0.5, (inputs, hidden)).astype(np.float32)
    second = np.zeros((hidden, outputs), np.float32)
    layers = linear, first, second
    moments = [(np.zeros_like(layer), np.zeros_like(layer)) for layer in layers]
    chance = None if weight is None else weight / weight.sum()
    for step, batch in enumerate(rng.choice(len(z), (steps, 256), p=chance)):
        a = z[batch]
        units = np.maximum(a @ first, 0)
        error = np.nan_to_num(gradient(a @ linear + units @ second, y[batch])) / len(batch)
        error = error.astype(np.float32)
        slopes = a.T @ error, a.T @ (error @ second.T * (units > 0)), units.T @ error
        for layer, slope, (m, v) in zip(layers, slopes, moments, strict=True):
            slope += decay * layer
            m += 0.1 * (slope - m)
            v += 0.01 * (slope**2 - v)
            layer -= rate * (1 - step / steps) * m / (np.sqrt(v) + 1e-8)

    units = np.c_[linear, first].T.astype(float)
    weights = units[:, :-1] / scale
    bias = units[:, -1] - weights @ mean
    return np.c_[weights, bias, np.r_[np.eye(outputs), second]].astype(np.float32)


def average(networks, outputs):
    """One network that gives the mean of several."""
    linear = np.mean([network[:outputs] for network in networks], axis=0)
    hidden = np.vstack([network[outputs:] for network in networks])
    hidden[:, -outputs:] /= len(networks)
    return np.vstack([linear, hidden])


def predict(network, x):
    """The outputs for each row of `x`."""
    inputs = x.shape[1]
    outputs = network.shape[1] - inputs - 1
    units = x @ network[:, :inputs].T + network[:, inputs]
    units[:, outputs:] = np.maximum(units[:, outputs:], 0)
    return units @ network[:, inputs + 1 :]
