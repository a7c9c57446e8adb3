"""The Bayesian model: its priors, its noise, and the beats in the form that the kernel takes."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from stream_drivers.errors import UserError
from stream_drivers.readings import Floats, Rows
from stream_engine.analysis.fit.noise import covariance_along
from stream_engine.analysis.fit.series import Beats, NoBout
from stream_engine.kernels.dual_logistic import (
    BETA,
    SIGNS,
    TAU,
    C,
    Seven,
    curve,
    landmarks,
    to_free,
)
from stream_engine.kernels.posterior import MAX_BINS, MODEL, SIZE, fill_slopes

Noise = Literal["correlated", "white"]
PriorName = Literal["weak", "paper", "tutorial"]

BIN_S = 8.0
LEAST_BINS = 11  # seven go to the curve, and the rest must show the noise
LEAST_COUNT = 40  # of independent beats behind σ: with fewer, a flat line passes for a fit
LEAST_NOISE_MS = 0.3  # that of rounding to whole ms; it keeps a noiseless table fittable


@dataclass(frozen=True)
class Prior:
    """Independent normal priors, in the order of `PARAMS`, cut off where a sign would be wrong.

    With `logs`, they are on log −β, log −λ, log −φ and log δ instead.
    """

    mean: Seven
    sd: Seven
    logs: bool = False


def named_prior(name: PriorName, beats: Beats, guess: Seven) -> Prior:
    level, spread = float(beats.rr_ms.mean()), float(beats.rr_ms.std())
    if name == "weak":
        return _weak_prior(guess, *beats.span_min)
    if name == "paper":  # stated for z-scored intervals
        mean = level + spread, -2.5 * spread, 0.8, -2, -2, 5, 5
        return Prior(mean, (spread / 2, spread / 2, 0.2, 0.5, 0.5, 0.5, 0.5))
    if name == "tutorial":
        return Prior((800, -300, 0.8, -3, -2, 6, 3), (100, 30, 0.01, 0.5, 0.5, 0.5, 0.5))
    raise UserError(f"no prior is called {name!r}: use weak, paper or tutorial")


def _weak_prior(guess: Seven, start_min: float, end_min: float) -> Prior:
    """Placed and scaled by the dip itself, so that it suits a step test and a climb in a ride."""
    marks = landmarks(guess, start_min, end_min)
    depth_ms = max(marks.rest_ms - marks.trough_ms, 20.0)
    fall_min = max(marks.trough_min - marks.onset_min, 0.5)
    tau_min = min(max(guess[TAU], marks.onset_min), marks.trough_min)
    delta_min = max(marks.half_recovered_min - tau_min, 0.3)
    typical = marks.rest_ms, -1.2 * depth_ms, 0.85, -3.0, -2.3, tau_min, delta_min
    return Prior(to_free(typical), (depth_ms / 2, 0.5, 0.5, 0.7, 0.7, fall_min, 0.7), logs=True)


def build(beats: Beats, guess: Seven, prior: Prior, noise: Noise) -> Rows:
    """One `MODEL` row. `guess` is a curve close to the beats, such as the point fit."""
    if noise not in ("correlated", "white"):
        raise UserError(f"no noise model is called {noise!r}: use correlated or white")
    if not (np.isfinite([prior.mean, prior.sd]).all() and min(prior.sd) > 0):
        raise UserError("a prior needs finite means, and deviations above 0")
    errors = replace(beats, rr_ms=beats.rr_ms - curve(beats.t_min, guess))
    t_min, mean_errors, counts = _bin_residuals(errors, guess)
    if len(t_min) < LEAST_BINS:
        raise NoBout("no bout: the beats come in too few stretches to fit")
    within_ms2 = max(float(errors.rr_ms @ errors.rr_ms - counts @ mean_errors**2), 0.0)

    model, bins = np.zeros(1, MODEL), len(t_min)
    row = model[0]
    row["bins"], row["count"], row["trust"] = bins, len(beats), 1
    row["t_min"][:bins], row["root_beats"][:bins] = t_min, np.sqrt(counts)
    row["rr_ms"][:bins] = curve(t_min, guess) + mean_errors
    row["scatter_ms2"] = within_ms2 + len(beats) * LEAST_NOISE_MS**2
    row["mean"], row["sd"], row["natural"] = prior.mean, prior.sd, not prior.logs
    row["sigma_scale_ms"] = max(beats.rr_ms.std(), LEAST_NOISE_MS)
    if noise == "correlated" and counts @ mean_errors**2 > bins * LEAST_NOISE_MS**2:
        _allow_for_correlation(row, guess)
    return model


def _slopes(t_min: Floats, params: Seven) -> Floats:
    slopes = np.empty((len(t_min), 7))
    fill_slopes(t_min, params, slopes)
    return slopes


def _bin_residuals(errors: Beats, guess: Seven) -> tuple[Floats, Floats, Floats]:
    """Bins that pull on the curve at `guess` just as the beats do, and so share their optimum."""
    start, end = errors.span_min
    t_min, means, counts = errors.binned(max(BIN_S / 60, (end - start) / (MAX_BINS - 1)))
    by_beat, roots = _slopes(errors.t_min, guess).T, np.sqrt(counts)
    by_bin = _slopes(t_min, guess).T * roots
    lost = by_beat @ errors.rr_ms - by_bin @ (means * roots)
    sizes = np.linalg.norm(by_beat, axis=1) + 1e-9
    mend = np.linalg.lstsq(by_bin / sizes[:, None], lost / sizes, rcond=0.01)[0]
    return t_min, means + mend / roots, counts


def _allow_for_correlation(row: np.void, guess: Seven) -> None:
    """Bend the likelihood to the sandwich covariance, as Chandler and Bate (2007) propose."""
    bins = row["bins"]
    t_min, root_beats = row["t_min"][:bins], row["root_beats"][:bins]
    basis = np.linalg.qr(_slopes(t_min, guess) * root_beats[:, None])[0]
    level_ms = curve(t_min, guess)
    errors = (row["rr_ms"][:bins] - level_ms) * root_beats
    variances, axes = np.linalg.eigh(covariance_along(basis, errors, t_min, level_ms, root_beats))
    variance_ms2 = (row["scatter_ms2"] + errors @ errors) / row["count"]
    inflations = variances / variance_ms2
    row["trust"] = 1 / inflations.mean()
    row["directions"][:, :bins], row["extra"] = (basis @ axes).T, 1 / inflations - row["trust"]
    count = max(row["trust"] * row["count"], LEAST_COUNT)
    row["scatter_ms2"] += (count / row["trust"] - row["count"]) * variance_ms2
    row["count"] = count + SIZE  # the sandwich has allowed for the parameters; σ must not again


def stiffened(model: Rows) -> Rows:
    """The same model, as sure in every direction as in its surest. White noise is so already.

    Its mode stays on the beats, where the priors could lift the true mode off them.
    """
    stiff, trust = model.copy(), model["trust"] + model["extra"].max()
    stiff["count"] *= trust / model["trust"]
    stiff["trust"], stiff["extra"] = trust, 0
    return stiff


def to_point(params: Seven, sigma_ms: float) -> Floats:
    """The sampler's coordinates."""
    point = np.append(to_free(params), np.log(sigma_ms))
    point[C] = params[BETA] * (1 - params[C])
    return point


def from_points(points: Floats) -> Floats:
    """The seven parameters and σ of each point, along the last axis."""
    values = points.copy()
    for k, sign in enumerate((*SIGNS, 1)):
        if sign:
            values[..., k] = sign * np.exp(values[..., k])
    values[..., C] = 1 - values[..., C] / values[..., BETA]
    return values
