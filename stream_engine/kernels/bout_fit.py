"""The curve of the open bout: its priors, its refits and its intervals."""

import math
from typing import Any

import numpy as np

from stream_drivers.jit import kernel, vector_kernel
from stream_engine.kernels.bout_signal import restfulness
from stream_engine.kernels.curve_fit import FIT, refine
from stream_engine.kernels.dual_logistic import (
    ALPHA,
    BETA,
    DELTA,
    LAMBDA,
    PHI,
    SIGNS,
    TAU,
    C,
    Landmarks,
    landmarks,
    to_params,
    value,
)
from stream_engine.kernels.linear import cholesky, invert

# An athlete's habits are free coordinates, made relative: the places of α and τ are unused, and
# β is a share of α. The population's are near the means of the source's cohort.
HABITS = (0.0, math.log(0.38), 0.84, math.log(3.0), math.log(2.4), 0.0, math.log(2.6))
SPREADS = (0.06, 0.35, 0.16, 0.55, 0.65, 0.7, 0.55)  # the priors' SDs; α's is a share of it
LOWEST = (250.0, math.log(5), 0.1, math.log(0.1), math.log(0.1), 0.0, math.log(0.1))
HIGHEST = (2400.0, math.log(750), 2.0, math.log(10), math.log(10), math.inf, math.log(1440))
HUBER_MS = 60.0
NOISE_S = 30.0  # errors are summed over blocks this long, because neighbours err alike
FINAL_TRUST = 0.1  # of the priors, once a whole bout can speak for itself
Z95 = 1.96

CURVE = np.dtype(
    [
        ("fit", FIT),
        ("habits", "f8", 7),
        ("noise_ms2", "f8"),  # the variance that independent beats would need, to err as much
        ("rmse_ms", "f8"),
        ("explained", "f8"),  # R² of the bins
        ("trust", "f8"),
        ("best", "f8", 7),
        ("covariance", "f8", (7, 7)),
    ]
)


@kernel
def _set_priors(curve: Any, course: Any, turn_s: float, trust: float) -> None:
    """`turn_s` is when the effort ended, or NaN while it goes on."""
    fit = curve.fit
    for k in range(7):
        fit.mean[k], fit.low[k], fit.high[k] = curve.habits[k], LOWEST[k], HIGHEST[k]
        fit.precision[k] = trust * curve.noise_ms2 / SPREADS[k] ** 2
    fit.mean[ALPHA] = course.rest_ms
    fit.precision[ALPHA] /= course.rest_ms**2
    fit.mean[BETA] += math.log(course.rest_ms * restfulness(course.rest_ms))
    fit.high[BETA] = math.log(max(750.0, 0.8 * course.rest_ms))
    fit.mean[TAU] = course.onset_s / 60 + 2.2 / math.exp(fit.mean[LAMBDA])
    fit.low[TAU] = course.start_s / 60
    fit.mean[DELTA] = math.log(max((turn_s - course.onset_s) / 60, 0.3))
    fit.huber_ms, fit.tolerance, curve.trust = HUBER_MS, 0.01 * trust * curve.noise_ms2, trust


@vector_kernel
def _measure(curve: Any, course: Any, w: Any) -> None:
    """The size of the errors, from the bins."""
    params = to_params(curve.fit.free)
    guess_beats = 100.0  # of typical noise, so that a short window does not flatter itself
    blocks_ms2 = guess_beats * (0.08 * course.rest_ms * restfulness(course.trough_ms)) ** 2
    beats = errors_ms2 = scatter_ms2 = total_ms = total_ms2 = block_ms = 0.0
    block_min = w.t_min[0]
    for i in range(w.size):
        error_ms = w.rr_ms[i] - value(w.t_min[i], params)
        if w.t_min[i] > block_min + NOISE_S / 60:
            blocks_ms2, block_ms, block_min = blocks_ms2 + block_ms**2, 0.0, w.t_min[i]
        block_ms += w.beats[i] * error_ms
        beats += w.beats[i]
        errors_ms2 += w.beats[i] * error_ms**2
        scatter_ms2 += w.scatter_ms2[i]
        total_ms += w.beats[i] * w.rr_ms[i]
        total_ms2 += w.beats[i] * w.rr_ms[i] ** 2
    curve.noise_ms2 = (blocks_ms2 + block_ms**2) / (beats + guess_beats)
    curve.rmse_ms = math.sqrt((errors_ms2 + scatter_ms2) / beats)
    curve.explained = 1 - errors_ms2 / (total_ms2 - total_ms**2 / beats)


@kernel
def _refine(curve: Any, w: Any, steps: int) -> float:
    return refine(curve.fit, w.t_min[: w.size], w.rr_ms[: w.size], w.beats[: w.size], steps)


@kernel
def _seed(curve: Any, course: Any, overlap: float) -> None:
    """Start from the priors and the depth seen. With `overlap` above 1, from broader terms."""
    free = curve.fit.free
    for k in range(7):
        free[k] = curve.fit.mean[k]
    free[BETA] = math.log(max(course.rest_ms - course.trough_ms, 5.0) * max(overlap, 1.0))
    free[PHI] -= math.log(overlap)
    free[DELTA] -= math.log(max(overlap, 1.0))


@kernel
def _search(curve: Any, course: Any, w: Any, starts: int, steps: int) -> None:
    """Keep the best of the fit so far and of `starts` fresh ones."""
    least, winner = math.inf, 0
    for start in range(starts + 1):
        if start:
            _seed(curve, course, (1.0, 2.2, 0.4)[start - 1])
        cost = _refine(curve, w, steps)
        if cost < least:
            least, winner = cost, start
            for k in range(7):
                curve.best[k] = curve.fit.free[k]
    if winner != starts:
        for k in range(7):
            curve.fit.free[k] = curve.best[k]
        _refine(curve, w, np.int64(0))


@kernel
def start_curve(curve: Any, course: Any) -> None:
    curve.noise_ms2 = (0.08 * course.rest_ms * restfulness(course.rest_ms)) ** 2
    _set_priors(curve, course, course.onset_s + 60 * math.exp(curve.habits[DELTA]), 1.0)
    for k in range(7):
        curve.fit.free[k] = curve.fit.mean[k]


@kernel
def fit_effort(curve: Any, course: Any, w: Any, t_s: float) -> None:
    """Refit while the effort goes on: all that is known of the recovery is that it is to come."""
    usual_s = course.onset_s + 60 * math.exp(curve.habits[DELTA])
    _set_priors(curve, course, max(usual_s, t_s + 60), 1.0)
    curve.fit.low[DELTA] = math.log(max((t_s + 15) / 60 - curve.fit.free[TAU], 0.1))
    _search(curve, course, w, np.int64(0), np.int64(2))
    _measure(curve, course, w)


@kernel
def fit_recovery(curve: Any, course: Any, w: Any, turn_s: float, afresh: bool) -> None:
    """Refit an effort that seems to have ended at `turn_s`."""
    _set_priors(curve, course, turn_s, 1.0)
    _search(curve, course, w, np.int64(afresh), np.int64(2 + 2 * afresh))
    _measure(curve, course, w)


@kernel
def fit_whole(curve: Any, course: Any, w: Any, turn_s: float) -> None:
    """The last fit: from several starts, with weak priors."""
    _set_priors(curve, course, turn_s, course.tune[4])
    _search(curve, course, w, np.int64(3), np.int64(25))
    _measure(curve, course, w)


@kernel
def marks(curve: Any, course: Any, t_s: float) -> Landmarks:
    """The landmarks of the whole curve, with as much of it as is still to come."""
    params = to_params(curve.fit.free)
    settled_min = params[TAU] + params[DELTA] - 4 / params[PHI]
    return landmarks(params, course.start_s / 60, max(settled_min, t_s / 60))


@kernel
def write_intervals(curve: Any, course: Any, low: Any, high: Any) -> None:
    """95% intervals of the parameters: Laplace's, with the priors at full strength."""
    fit = curve.fit
    noise_ms2 = course.tune[5] * curve.noise_ms2
    for j in range(7):
        for k in range(j + 1):
            fit.factor[j, k] = fit.hessian[j, k] / noise_ms2
        prior = fit.precision[j] / (curve.trust * curve.noise_ms2)
        fit.factor[j, j] += prior * course.tune[6] - fit.precision[j] / noise_ms2
    cholesky(fit.factor)
    invert(fit.factor, curve.covariance)
    for k in range(7):
        reach = Z95 * math.sqrt(curve.covariance[k, k])
        least = max(fit.free[k] - reach, LOWEST[k])
        most = min(fit.free[k] + reach, fit.high[k])
        if SIGNS[k]:
            least, most = SIGNS[k] * math.exp(least), SIGNS[k] * math.exp(most)
        low[k], high[k] = min(least, most), max(least, most)


@kernel
def learn_habits(curve: Any, course: Any, totals: Any, gain: float) -> None:
    """Move the priors toward the finished fit, and add its habits to `totals`."""
    for k in (BETA, C, LAMBDA, PHI, DELTA):
        habit = curve.fit.free[k]
        if k == BETA:
            habit -= math.log(course.rest_ms * restfulness(course.rest_ms))
        habit = min(max(habit, HABITS[k] - 3 * SPREADS[k]), HABITS[k] + 3 * SPREADS[k])
        totals[k] += habit
        curve.habits[k] += gain * (habit - curve.habits[k])
