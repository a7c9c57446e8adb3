"""The log posterior of the dual-logistic model, and its gradient.

With e the bins' residuals, each times the root of its count of beats, the log likelihood is

    −count · log σ − (trust · (scatter + |e|²) + Σₖ extraₖ (directionₖ · e)²) / 2σ²

White noise has a `trust` of 1 and no `extra`. For correlated noise, the two give each direction in
which the curve can move the variance that the noise has in that direction.

A *point* is the curve's free coordinates, and log σ. In place of c it holds the lasting change
β (1 − c), which the data pin down however β and c trade off.
"""

import math

import numpy as np

from stream_drivers.jit import kernel, vector_kernel
from stream_drivers.readings import Floats
from stream_engine.kernels.dual_logistic import (
    BETA,
    SIGNS,
    C,
    Seven,
    to_params,
    value_and_gradient,
)

SIGMA, SIZE = 7, 8
LANES = 8  # of the widest vector: a loop that ends on a whole one has no slow tail
MAX_BINS = 520  # not a power of two, so that the rows below do not collide in the CPU's cache

MODEL = np.dtype(
    [
        ("bins", "i8"),
        ("t_min", "f8", MAX_BINS),
        ("rr_ms", "f8", MAX_BINS),
        ("root_beats", "f8", MAX_BINS),
        ("scatter_ms2", "f8"),  # the sum of the beats' squares about their bins
        ("count", "f8"),
        ("trust", "f8"),
        ("directions", "f8", (7, MAX_BINS)),
        ("extra", "f8", 7),
        ("mean", "f8", 7),  # of the curve's normal priors
        ("sd", "f8", 7),
        ("natural", "i8"),  # 1 if they are on its parameters, 0 if on its free coordinates
        ("sigma_scale_ms", "f8"),  # of σ's half Student-t prior, with 3 degrees of freedom
        # Scratch:
        ("free", "f8", 7),
        ("errors", "f8", MAX_BINS),
        ("slopes", "f8", (7, MAX_BINS)),
    ]
)


# Sums are kept in tuples, which stay in registers, so that the loops over the bins vectorise.
_ZEROS = (0.0,) * 7


@vector_kernel
def _plus(a: Seven, weight: float, b: Seven) -> Seven:
    return (
        a[0] + weight * b[0],
        a[1] + weight * b[1],
        a[2] + weight * b[2],
        a[3] + weight * b[3],
        a[4] + weight * b[4],
        a[5] + weight * b[5],
        a[6] + weight * b[6],
    )


@vector_kernel
def _column(rows: Floats, i: int) -> Seven:
    return rows[0, i], rows[1, i], rows[2, i], rows[3, i], rows[4, i], rows[5, i], rows[6, i]


@vector_kernel
def _residuals(model: np.void, params: Seven, bins: int) -> None:
    for i in range(bins):
        fitted, slopes = value_and_gradient(model["t_min"][i], params)
        model["errors"][i] = (model["rr_ms"][i] - fitted) * model["root_beats"][i]
        for k in range(7):
            model["slopes"][k, i] = slopes[k]


@vector_kernel
def _likelihood(model: np.void, params: Seven, log_sigma: float, gradient: Floats) -> float:
    bins = (model["bins"] + LANES - 1) // LANES * LANES  # the spare ones hold no beats
    _residuals(model, params, bins)
    along = pulls = _ZEROS
    for i in range(bins):
        along = _plus(along, model["errors"][i], _column(model["directions"], i))
    squares = model["trust"] * model["scatter_ms2"]
    for i in range(bins):
        pull = model["trust"] * model["errors"][i]
        for k in range(7):
            pull += model["extra"][k] * along[k] * model["directions"][k, i]
        squares += pull * model["errors"][i]
        pulls = _plus(pulls, pull * model["root_beats"][i], _column(model["slopes"], i))
    precision = math.exp(-2 * log_sigma)
    for k in range(7):
        gradient[k] = precision * pulls[k]
    gradient[SIGMA] = precision * squares - model["count"]
    return float(-model["count"] * log_sigma - precision * squares / 2)


@kernel
def _prior(model: np.void, log_sigma: float, params: Seven, gradient: Floats) -> float:
    ratio = math.exp(2 * log_sigma) / model["sigma_scale_ms"] ** 2 / 3
    total = log_sigma - 2 * math.log(1 + ratio)
    gradient[SIGMA] += 1 - 4 * ratio / (1 + ratio)
    for k in range(7):
        at, slope = model["free"][k], 1.0
        if model["natural"] and SIGNS[k]:
            total += at  # the Jacobian of the logarithm
            gradient[k] += 1
            at = slope = params[k]
        z = (at - model["mean"][k]) / model["sd"][k]
        total -= z * z / 2
        gradient[k] -= z / model["sd"][k] * slope
    return total


@kernel
def log_posterior(model: np.void, point: Floats, gradient: Floats) -> float:
    """The log density at `point`, up to a constant. Writes its gradient."""
    free, drop_ms = model["free"], math.exp(point[BETA])
    for k in range(7):
        free[k] = point[k]
    free[C] = 1 + point[C] / drop_ms
    params = to_params(free)
    total = _likelihood(model, params, point[SIGMA], gradient)
    total += _prior(model, point[SIGMA], params, gradient)
    gradient[BETA] += gradient[C] * (1 - free[C]) - 1  # from c to the lasting change
    gradient[C] /= drop_ms
    return total - float(point[BETA])


@kernel
def fill_slopes(t_min: Floats, params: Seven, slopes: Floats) -> None:
    """The curve's derivative by each free coordinate, a row for each time."""
    for i in range(len(t_min)):
        gradient = value_and_gradient(t_min[i], params)[1]
        for k in range(7):
            slopes[i, k] = gradient[k]
