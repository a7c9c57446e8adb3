"""Recordings made from given parameters."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from stream_drivers.errors import UserError
from stream_drivers.readings import Floats
from stream_engine.analysis.fit.series import Beats
from stream_engine.kernels.dual_logistic import PARAMS, SIGNS, Seven, as_params, curve

MOST_MIN = 24 * 60
LEAST_RR_MS = 100


def paper_grid() -> Floats:
    """0, 0.1, … 20 minutes."""
    return np.arange(201) / 10


def simulate(
    params: Mapping[str, float] | Sequence[float],
    sigma_ms: float = 30.0,
    *,
    duration_min: float = 20.0,
    t_min: Floats | None = None,
    correlation: float = 0.0,
    seed: int | np.random.Generator = 0,
) -> Beats:
    """The curve plus normal noise, at `t_min` or else once for each beat that the curve implies.

    `correlation` is that of each value's noise with the one before.
    """
    values = _checked(params)
    if not (0 <= sigma_ms < math.inf and -1 < correlation < 1 and 0 < duration_min <= MOST_MIN):
        raise UserError("σ must be 0 or more, the correlation within ±1, the duration up to a day")
    fine_min = np.linspace(0, duration_min, round(120 * duration_min) + 2)
    level_ms = curve(fine_min, values)
    if level_ms.min() < LEAST_RR_MS:
        raise UserError(f"that curve falls to {level_ms.min():.0f} ms, which no heart does")
    if t_min is None:
        beats_done = np.append(0, np.cumsum(60_000 * np.diff(fine_min) / level_ms[1:]))
        t_min = np.interp(np.arange(1, beats_done[-1]), beats_done, fine_min)
    noise = np.random.default_rng(seed).normal(0, sigma_ms, len(t_min))
    for i in range(1, len(noise) if correlation else 0):
        noise[i] = correlation * noise[i - 1] + math.sqrt(1 - correlation**2) * noise[i]
    return Beats.of(curve(t_min, values) + noise, t_min)


def _checked(params: Mapping[str, float] | Sequence[float]) -> Seven:
    if isinstance(params, Mapping):
        params = [params.get(name, math.nan) for name in PARAMS]
    values = np.array(params, float)
    if values.shape != (7,) or not np.isfinite(values).all():
        raise UserError(f"a curve needs a number for each of {', '.join(PARAMS)}")
    if (values * SIGNS < 0).any():
        raise UserError(
            "beta_ms, lambda_per_min and phi_per_min are negative, and delta_min is not"
        )
    return as_params(values)
