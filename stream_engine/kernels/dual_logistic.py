"""The dual-logistic curve of one effort and its recovery (Castillo-Aguilar et al., 2025).

    RR(t) = α + β / (1 + exp(λ (t − τ))) − c β / (1 + exp(φ (t − τ − δ)))      t in minutes

Fits work in *free* coordinates, α, log −β, c, log −λ, log −φ, τ and log δ, in which every sign
is right by construction and the posterior is closer to normal.
"""

import math
from typing import NamedTuple

import numpy as np

from stream_drivers.jit import kernel, vector_kernel
from stream_drivers.readings import Floats

PARAMS = ("alpha_ms", "beta_ms", "c", "lambda_per_min", "phi_per_min", "tau_min", "delta_min")
ALPHA, BETA, C, LAMBDA, PHI, TAU, DELTA = range(7)
SIGNS = (0.0, -1.0, 0.0, -1.0, -1.0, 0.0, 1.0)  # of those fitted as logarithms; 0 for the others

Seven = tuple[float, float, float, float, float, float, float]


class Landmarks(NamedTuple):
    """What the curve itself does in a window. Where its terms overlap, β and τ do not say."""

    rest_ms: float  # at the start of the window
    trough_ms: float
    end_ms: float
    onset_min: float  # 10% of the drop is made
    trough_min: float
    half_recovered_min: float  # 50% of the rise from `trough_ms` to `end_ms` is made
    recovered_min: float  # 90% of it
    turn_min: float  # 5% of it. Time a recovery from here: a long effort's trough is anywhere


@kernel
def to_params(free: Floats) -> Seven:
    """The parameters, in the order of `PARAMS`, at these free coordinates."""
    beta, lam, phi = -math.exp(free[BETA]), -math.exp(free[LAMBDA]), -math.exp(free[PHI])
    return free[ALPHA], beta, free[C], lam, phi, free[TAU], math.exp(free[DELTA])


@kernel
def to_free(params: Seven) -> Seven:
    """The inverse of `to_params`."""
    alpha, beta, c, lam, phi, tau, delta = params
    return alpha, math.log(-beta), c, math.log(-lam), math.log(-phi), tau, math.log(delta)


@vector_kernel
def _logistic(x: float) -> float:
    """1 / (1 + exp(x)), to 1e-13. Unlike a call to libm, this arithmetic vectorises."""
    x = min(max(x, -36.0), 36.0) / 32
    square = x * x  # exp(x) is (even + odd) / (even − odd): its (6, 6) Padé approximant
    even = 1 + square * (5 / 44 + square * (1 / 792 + square * (1 / 665280)))
    odd = x * (1 / 2 + square * (1 / 66 + square * (1 / 15840)))
    above, below = even + odd, even - odd
    for _ in range(5):
        above, below = above * above, below * below
    return below / (above + below)


@vector_kernel
def value_and_gradient(t_min: float, params: Seven) -> tuple[float, Seven]:
    """RR in ms, and its derivative by each free coordinate."""
    alpha, beta, c, lam, phi, tau, delta = params
    early, late = lam * (t_min - tau), phi * (t_min - tau - delta)
    drop, rise = _logistic(early), _logistic(late)
    by_early, by_late = -beta * drop * (1 - drop), c * beta * rise * (1 - rise)
    change = beta * (drop - c * rise)
    by_tau, by_delta = -by_early * lam - by_late * phi, -by_late * phi * delta
    gradient = 1.0, change, -beta * rise, by_early * early, by_late * late, by_tau, by_delta
    return alpha + change, gradient


@vector_kernel
def value(t_min: float, params: Seven) -> float:
    """RR in ms."""
    return value_and_gradient(t_min, params)[0]


@vector_kernel
def _fill(t_min: Floats, params: Seven, rr_ms: Floats) -> None:
    for i in range(len(t_min)):
        rr_ms[i] = value(t_min[i], params)


def as_params(params: Floats | Seven) -> Seven:
    """Any seven numbers, in the one form that the kernels take."""
    alpha, beta, c, lam, phi, tau, delta = map(float, params)
    return alpha, beta, c, lam, phi, tau, delta


def curve(t_min: Floats, params: Floats | Seven) -> Floats:
    """RR in ms at each time."""
    rr_ms = np.empty(len(t_min))
    _fill(np.ascontiguousarray(t_min, float), as_params(params), rr_ms)
    return rr_ms


@kernel
def _crossing(params: Seven, level_ms: float, above_min: float, below_min: float) -> float:
    """Where the curve passes `level_ms`, between a time above it and a time below it."""
    for _ in range(14):
        middle = (above_min + below_min) / 2
        if value(middle, params) > level_ms:
            above_min = middle
        else:
            below_min = middle
    return (above_min + below_min) / 2


@kernel
def _trough(params: Seven, start_min: float, end_min: float) -> float:
    """The time of the lowest point: the best of a coarse grid, then of ever finer ones."""
    best, lowest = start_min, math.inf
    first, step, points = start_min, (end_min - start_min) / 24, 25
    for _ in range(6):
        for i in range(points):
            t_min = min(max(first + i * step, start_min), end_min)
            rr_ms = value(t_min, params)
            if rr_ms < lowest:
                best, lowest = t_min, rr_ms
        first, step, points = best - step * 2 / 3, step / 3, 5
    return best


@kernel
def landmarks(params: Seven, start_min: float, end_min: float) -> Landmarks:
    """The curve's levels and times between `start_min` and `end_min`."""
    low_min = _trough(params, start_min, end_min)
    rest, low, end = value(start_min, params), value(low_min, params), value(end_min, params)
    onset_min = _crossing(params, rest - 0.1 * (rest - low), start_min, low_min)
    half_min = _crossing(params, low + 0.5 * (end - low), end_min, low_min)
    most_min = _crossing(params, low + 0.9 * (end - low), end_min, low_min)
    turn_min = _crossing(params, low + 0.05 * (end - low), half_min, low_min)
    return Landmarks(rest, low, end, onset_min, low_min, half_min, most_min, turn_min)
