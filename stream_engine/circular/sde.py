"""Phases that drift, diffuse and pull on one another.

dθᵢ = (ωᵢ + Σⱼ Kᵢⱼ sin(θⱼ − θᵢ)) dt + (Σ^½ dB)ᵢ, modulo 2π
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from stream_drivers.readings import Floats
from stream_engine.circular.angles import BadData, as_columns, difference, require_positive, wrap
from stream_engine.kernels.circle import integrate_phases
from stream_engine.kernels.phase import diffusion, drift


@dataclass(frozen=True)
class PhaseForecast:
    """Indexed [step, rhythm], or [step] for one rhythm. Only `mean_rad` is wrapped."""

    t_s: Floats
    mean_rad: Floats
    certainty: Floats  # the paths' resultant length: 0 once the phase could be anywhere
    low_rad: Floats  # 95% of the paths lie between this and `high_rad`
    high_rad: Floats


class PhaseSDE:
    """`covariance_rad2_s` is σ² for all the rhythms, a σ² for each, or the whole matrix Σ.

    `coupling_rad_s[i, j]` is the pull of rhythm j on rhythm i; one number serves every pair.
    """

    def __init__(
        self, drift_rad_s: ArrayLike, covariance_rad2_s: ArrayLike, coupling_rad_s: ArrayLike = 0
    ) -> None:
        self.drift_rad_s: Floats = np.array(drift_rad_s, float, ndmin=1)
        count = len(self.drift_rad_s)
        noise, pulls = np.asarray(covariance_rad2_s, float), np.asarray(coupling_rad_s, float)
        if {noise.shape, pulls.shape} - {(), (count,), (count, count)} or self.drift_rad_s.ndim > 1:
            raise BadData(f"the covariance and the coupling do not match {count} drifts")
        self.covariance_rad2_s: Floats = noise if noise.ndim == 2 else noise * np.eye(count)
        self.coupling_rad_s: Floats = pulls * (1 - np.eye(count))
        if not np.isfinite(self.drift_rad_s.sum() + noise.sum() + pulls.sum()):
            raise BadData("the drift, covariance and coupling must be finite")
        variances, axes = np.linalg.eigh(self.covariance_rad2_s)
        self._root = axes * np.sqrt(np.maximum(variances, 0))
        if not np.allclose(self._root @ self._root.T, self.covariance_rad2_s):
            raise BadData("the covariance must be symmetric, with no negative variance")

    @property
    def sigma(self) -> Floats:
        """Each rhythm's σ, in rad/√s."""
        return np.sqrt(np.diag(self.covariance_rad2_s))

    def simulate(self, steps: int, dt_s: float, start: ArrayLike = 0, seed: int = 0) -> Floats:
        """The start and then `steps` Euler–Maruyama steps, wrapped: a column a rhythm."""
        return wrap(self._paths(1, steps, dt_s, start, seed)[0])

    def forecast(
        self, start: ArrayLike, horizon_s: float, dt_s: float, paths: int = 1000, seed: int = 0
    ) -> PhaseForecast:
        """Run many paths forward from the present phases."""
        require_positive(horizon_s=horizon_s, dt_s=dt_s, paths=paths)
        steps = max(math.ceil(horizon_s / dt_s - 1e-9), 1)
        ahead = self._paths(paths, steps, horizon_s / steps, start, seed)
        mean = np.exp(1j * ahead).mean(axis=0)
        low, high = np.quantile(ahead, [0.025, 0.975], axis=0)
        t_s = np.linspace(0, horizon_s, steps + 1)
        return PhaseForecast(t_s, wrap(np.angle(mean)), np.abs(mean), low, high)

    def _paths(self, paths: int, steps: int, dt_s: float, start: ArrayLike, seed: int) -> Floats:
        require_positive(steps=steps, dt_s=dt_s)
        count = len(self.drift_rad_s)
        if np.size(start) not in (1, count) or not np.isfinite(start).all():
            raise BadData(f"the start must be one known angle, or one for each of {count} rhythms")
        noise = np.random.default_rng(seed).standard_normal((paths, steps + 1, count))
        phases: Floats = noise @ (math.sqrt(dt_s) * self._root.T) + dt_s * self.drift_rad_s
        phases[:, 0] = start
        integrate_phases(phases, dt_s * self.coupling_rad_s)
        return phases[..., 0] if count == 1 else phases


def estimate_sde(phases: ArrayLike, dt_s: float, coupled: bool = False) -> PhaseSDE:
    """From phases sampled so often that none moves half a turn in a step.

    With `coupled`, each rhythm's steps are regressed on the sines of its distances to the others.
    """
    require_positive(dt_s=dt_s)
    angles = as_columns(phases)
    steps = difference(angles[1:], angles[:-1])
    known = ~np.isnan(steps).any(axis=1)
    steps, before, count = steps[known], angles[:-1][known], angles.shape[1]
    freedom = len(steps) - (count if coupled else 1)
    if freedom < 1:
        raise BadData(f"{len(steps)} steps between known phases are too few to estimate from")
    pulls = np.zeros((count, count))
    for i in range(count if coupled else 0):
        sines = np.sin(before - before[:, [i]])
        pulls[i] = np.linalg.lstsq(sines - sines.mean(axis=0), steps[:, i], rcond=1e-8)[0]
        steps[:, i] -= sines @ pulls[i]
    drifts = np.array([drift(total, len(steps) * dt_s) for total in steps.sum(axis=0)])
    misses = steps - drifts * dt_s
    covariance = [[diffusion(cell, freedom * dt_s) for cell in row] for row in misses.T @ misses]
    return PhaseSDE(drifts, covariance, pulls / dt_s)
