"""The curve of the open bout: its priors and its refits."""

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
    TAU,
    C,
    Seven,
    to_params,
    value,
)

# An athlete's habits are free coordinates, made relative: β is a share of the resting level, and
# the places of α and τ are unused. The population's are near the means of the source's cohort.
HABITS = (0.0, math.log(0.38), 0.84, math.log(3.0), math.log(2.4), 0.0, math.log(2.6))
SPREADS = (0.06, 0.35, 0.16, 0.55, 0.65, 0.7, 0.55)  # the priors' SDs; α's is a share of it
LOWEST = (250.0, math.log(5), 0.1, math.log(0.1), math.log(0.1), 0.0, math.log(0.1))
HIGHEST = (2400.0, math.log(750), 2.0, math.log(10), math.log(10), math.inf, math.log(1440))

HUBER_MS = 60.0
USUAL_ERROR = 0.03  # of a bin at rest, as a share of the level
ALIKE_BEATS = 25.0  # neighbours err alike: this many tell about as much as one independent beat
OVERLAPS = (1.0, 2.2, 0.4)  # of the fresh starts

CURVE = np.dtype(
    [
        ("fit", FIT),
        ("habits", "f8", 7),
        ("params", "f8", 7),
        ("error_ms2", "f8"),  # the variance of a bin about the curve
        ("rmse_ms", "f8"),  # of the beats
        ("explained", "f8"),  # R² of the bins
        ("best", "f8", 7),  # scratch
    ]
)


@kernel
def params_of(curve: Any) -> Seven:
    p = curve.params
    return p[0], p[1], p[2], p[3], p[4], p[5], p[6]


@kernel
def _scale_ms(course: Any) -> float:
    """What drops and errors are measured against."""
    return float(course.rest_ms * restfulness(course.rest_ms))


@kernel
def set_priors(curve: Any, course: Any, trust: float) -> None:
    """The athlete's habits, placed at this bout. A `trust` under 1 weakens them."""
    fit, noise_ms2 = curve.fit, trust * ALIKE_BEATS * curve.error_ms2
    for k in range(7):
        fit.mean[k], fit.low[k], fit.high[k] = curve.habits[k], LOWEST[k], HIGHEST[k]
        fit.precision[k] = noise_ms2 / SPREADS[k] ** 2
    fit.mean[ALPHA] = course.rest_ms
    fit.precision[ALPHA] /= course.rest_ms**2
    fit.mean[BETA] += math.log(_scale_ms(course))
    fit.high[BETA] = max(HIGHEST[BETA], math.log(0.8 * course.rest_ms))
    fit.mean[TAU] = course.onset_s / 60 + 2.2 / math.exp(fit.mean[LAMBDA])
    fit.low[TAU] = course.start_s / 60
    fit.huber_ms, fit.tolerance = HUBER_MS, 0.02 * noise_ms2


@kernel
def expect_more_effort(curve: Any, t_s: float) -> None:
    """All that is known of the recovery is that it is still to come."""
    fit = curve.fit
    elapsed_min = max(t_s / 60 - fit.free[TAU], 0.0)
    fit.low[DELTA] = math.log(elapsed_min + 0.25)
    fit.mean[DELTA] = max(fit.mean[DELTA], math.log(elapsed_min + 1))


@kernel
def expect_recovery(curve: Any, turn_s: float) -> None:
    """The recovery began about `turn_s`. That is as sure after a long effort as a short one."""
    fit = curve.fit
    delta_min = max(turn_s / 60 + 1.5 / math.exp(fit.mean[PHI]) - fit.mean[TAU], 0.3)
    fit.mean[DELTA] = math.log(delta_min)
    fit.precision[DELTA] *= max(delta_min / 2, 1.0) ** 2


@kernel
def start_curve(curve: Any, course: Any) -> None:
    curve.error_ms2 = (USUAL_ERROR * _scale_ms(course)) ** 2
    set_priors(curve, course, 1.0)
    for k in range(7):
        curve.fit.free[k] = curve.fit.mean[k]


@kernel
def _seed(fit: Any, depth_ms: float, overlap: float) -> None:
    """Start from the priors and the depth seen. With `overlap` above 1, from broader terms."""
    for k in range(7):
        fit.free[k] = fit.mean[k]
    fit.free[BETA] = math.log(max(depth_ms, 5.0) * max(overlap, 1.0))
    fit.free[PHI] -= math.log(overlap)
    fit.free[DELTA] -= math.log(max(overlap, 1.0))


@vector_kernel
def _measure(curve: Any, course: Any, w: Any) -> None:
    params = params_of(curve)
    beats = errors_ms2 = scatter_ms2 = total_ms = total_ms2 = 0.0
    for i in range(w.size):
        beats += w.beats[i]
        errors_ms2 += w.beats[i] * (w.rr_ms[i] - value(w.t_min[i], params)) ** 2
        scatter_ms2 += w.scatter_ms2[i]
        total_ms += w.beats[i] * w.rr_ms[i]
        total_ms2 += w.beats[i] * w.rr_ms[i] ** 2
    usual_beats = 100.0  # so that a short window does not flatter itself
    usual_ms2 = usual_beats * (USUAL_ERROR * _scale_ms(course)) ** 2
    curve.error_ms2 = (errors_ms2 + usual_ms2) / (beats + usual_beats)
    curve.rmse_ms = math.sqrt((errors_ms2 + scatter_ms2) / beats)
    curve.explained = 1 - errors_ms2 / (total_ms2 - total_ms**2 / beats)


@kernel
def search(curve: Any, course: Any, w: Any, fresh_starts: int, steps: int) -> None:
    """Refine the fit so far and some fresh ones, and keep the best."""
    fit, least = curve.fit, math.inf
    for start in range(fresh_starts + 1):
        if start:
            _seed(fit, course.rest_ms - course.trough_ms, OVERLAPS[start - 1])
        cost = refine(fit, w.t_min[: w.size], w.rr_ms[: w.size], w.beats[: w.size], steps)
        if cost < least:
            least = cost
            for k in range(7):
                curve.best[k] = fit.free[k]
    params = to_params(curve.best[:])
    for k in range(7):
        fit.free[k], curve.params[k] = curve.best[k], params[k]
    _measure(curve, course, w)


@kernel
def learn_habits(curve: Any, course: Any, totals: Any) -> None:
    """Move the priors toward the finished fit, and add its habits to `totals`."""
    for k in (BETA, C, LAMBDA, PHI, DELTA):
        habit = curve.fit.free[k] - (math.log(_scale_ms(course)) if k == BETA else 0.0)
        habit = min(max(habit, HABITS[k] - 3 * SPREADS[k]), HABITS[k] + 3 * SPREADS[k])
        totals[k] += habit
        curve.habits[k] += 0.3 * (habit - curve.habits[k])
