"""Levenberg-Marquardt for the dual-logistic curve: weighted, robust, bounded, with priors.

It minimises, over the free coordinates x,

    Σ weight · huber(RR − curve) + Σ precision · (x − mean)² / 2

where huber(e) is e² / 2 up to `huber_ms` and a straight line beyond. With weights of 1 / σ², that
is the negative log posterior, and `hessian` is the inverse of the Laplace covariance.
"""

import numpy as np

from stream_drivers.jit import kernel, vector_kernel
from stream_drivers.readings import Floats, Rows
from stream_engine.kernels.dual_logistic import to_params, value_and_gradient
from stream_engine.kernels.linear import cholesky, solve

CHUNK = 128  # points whose slopes are held at once

FIT = np.dtype(
    [
        ("free", "f8", 7),  # the start, and then the result
        ("mean", "f8", 7),  # the normal priors
        ("precision", "f8", 7),  # 1 / SD²; 0 for no prior
        ("low", "f8", 7),
        ("high", "f8", 7),
        ("huber_ms", "f8"),
        ("tolerance", "f8"),  # stop once a step promises to lower the cost by less than this
        ("hessian", "f8", (7, 7)),  # Gauss-Newton's, at `free`, priors included
        ("descent", "f8", 7),  # minus the gradient, at `free`
        # Scratch:
        ("trial", "f8", 7),
        ("step", "f8", 7),
        ("factor", "f8", (7, 7)),
        ("sums", "f8", (8, 8)),
        ("slopes", "f8", (8, CHUNK)),
    ]
)


def new_fit() -> Rows:
    """One `FIT` row for plain least squares: no priors and no bounds. Pass `[0]` to `refine`."""
    fit = np.zeros(1, FIT)
    fit["low"], fit["high"], fit["huber_ms"], fit["tolerance"] = -np.inf, np.inf, np.inf, 1e-6
    return fit


@vector_kernel
def _linearise(fit: np.void, t_min: Floats, rr_ms: Floats, weight: Floats) -> float:
    """The cost of one chunk at `trial`. Adds the products of its slopes and errors to `sums`."""
    params, limit, slopes = to_params(fit["trial"]), fit["huber_ms"], fit["slopes"]
    cost = 0.0
    for i in range(len(t_min)):
        fitted, gradient = value_and_gradient(t_min[i], params)
        error = rr_ms[i] - fitted
        size = abs(error) + 1e-100
        clipped = min(size, limit)
        cost += weight[i] * clipped * (size - clipped / 2)
        root = np.sqrt(weight[i] * clipped / size)
        for k in range(7):
            slopes[k, i] = root * gradient[k]
        slopes[7, i] = root * error
    for j in range(8):
        for k in range(j + 1):
            total = 0.0
            for i in range(len(t_min)):
                total += slopes[j, i] * slopes[k, i]
            fit["sums"][j, k] += total
    return cost


@kernel
def _try(fit: np.void, t_min: Floats, rr_ms: Floats, weight: Floats) -> float:
    """The cost at `trial`."""
    cost = 0.0
    for j in range(8):
        for k in range(8):
            fit["sums"][j, k] = 0
    for first in range(0, len(t_min), CHUNK):
        last = first + CHUNK
        cost += _linearise(fit, t_min[first:last], rr_ms[first:last], weight[first:last])
    for k in range(7):
        cost += fit["precision"][k] * (fit["trial"][k] - fit["mean"][k]) ** 2 / 2
    return cost


@kernel
def _accept(fit: np.void) -> None:
    for j in range(7):
        fit["free"][j] = fit["trial"][j]
        for k in range(j + 1):
            fit["hessian"][j, k] = fit["hessian"][k, j] = fit["sums"][j, k]
        fit["hessian"][j, j] += fit["precision"][j]
        pull = fit["precision"][j] * (fit["mean"][j] - fit["free"][j])
        fit["descent"][j] = fit["sums"][7, j] + pull


@kernel
def _propose(fit: np.void, damping: float) -> float:
    """Put a damped step in `trial`. Returns about how much it should lower the cost."""
    free, descent, factor, step = fit["free"], fit["descent"], fit["factor"], fit["step"]
    for j in range(7):
        for k in range(j):
            factor[j, k] = fit["hessian"][j, k]
        held = free[j] >= fit["high"][j] if descent[j] > 0 else free[j] <= fit["low"][j]
        factor[j, j] = 1e100 if held else fit["hessian"][j, j] * (1 + damping) + damping
        step[j] = descent[j]
    if not cholesky(factor):
        return 0.0
    solve(factor, step)
    promise = 0.0
    for j in range(7):
        fit["trial"][j] = min(max(free[j] + step[j], fit["low"][j]), fit["high"][j])
        promise += step[j] * descent[j] / 2
    return promise


@kernel
def refine(fit: np.void, t_min: Floats, rr_ms: Floats, weight: Floats, steps: int) -> float:
    """Move `fit["free"]` downhill, by at most `steps` trials. Returns the cost there."""
    for k in range(7):
        fit["trial"][k] = min(max(fit["free"][k], fit["low"][k]), fit["high"][k])
    cost = _try(fit, t_min, rr_ms, weight)
    _accept(fit)
    damping = 1e-3
    for _ in range(steps):
        if not _propose(fit, damping) > fit["tolerance"]:
            break
        tried = _try(fit, t_min, rr_ms, weight)
        if tried < cost:
            cost, damping = tried, max(damping / 5, 1e-9)
            _accept(fit)
        else:
            damping *= 10
    return cost
