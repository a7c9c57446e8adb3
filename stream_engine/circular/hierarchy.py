"""Von Mises fits of several recordings, which borrow strength from one another.

θ ~ von Mises(μⱼ, κⱼ)        in recording j
μⱼ ~ von Mises(μ₀, κ₀)       μ₀ uniform, κ₀ ~ Gamma(2, 0.1)
log κⱼ ~ Normal(m, s²)       m ~ Normal(0, 3²), s² ~ Inverse-Gamma(1, 0.1)
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from stream_drivers.readings import Floats
from stream_engine.circular.angles import BadData, resultant, wrap
from stream_engine.circular.von_mises import VonMisesPosterior, log_i0, log_kappa_density
from stream_engine.kernels.convergence import diagnose

CHAINS, WARM_UP = 8, 300
GROUP_RATE, CENTRE_SD, SPREAD_SHAPE, SPREAD_SCALE = 0.1, 3.0, 1.0, 0.1


@dataclass(frozen=True)
class VonMisesHierarchy:
    """Draws are indexed [chain, draw]."""

    recordings: list[VonMisesPosterior]
    group: VonMisesPosterior  # μ₀ and κ₀: where the recordings point, and how alike
    typical_kappa: Floats  # exp(m)
    log_kappa_sd: Floats  # s
    r_hat: float  # the worst of all the parameters
    ess: float


def von_mises_hierarchy(
    recordings: Sequence[ArrayLike], draws: int = 1000, seed: int = 0
) -> VonMisesHierarchy:
    """Sample the posterior, `draws` in each chain, by Gibbs steps and Metropolis steps on log κ."""
    if len(recordings) < 2 or draws < 10:
        raise BadData("a hierarchy needs at least 2 recordings and 10 draws")
    chains = _Chains(recordings, np.random.default_rng(seed))
    sweeps = [chains.sweep() for _ in range(WARM_UP + draws)][WARM_UP:]
    mu, kappa, mu0, kappa0, centre, spread = (
        np.stack(values, axis=-1) for values in zip(*sweeps, strict=True)
    )
    directions = [f(angles) for angles in (mu, mu0) for f in (np.cos, np.sin)]
    watched = np.concatenate([*directions, kappa, kappa0, centre, spread])
    r_hats, sizes = zip(*map(diagnose, watched), strict=True)
    return VonMisesHierarchy(
        [VonMisesPosterior(*pair) for pair in zip(wrap(mu), kappa, strict=True)],
        VonMisesPosterior(wrap(mu0[0]), kappa0[0]),
        np.exp(centre[0]),
        spread[0],
        max(r_hats),
        min(sizes),
    )


class _Chains:
    """All the chains at once. Arrays are indexed [recording, chain], or [0, chain]."""

    def __init__(self, recordings: Sequence[ArrayLike], rng: np.random.Generator) -> None:
        totals, counts = zip(*map(resultant, recordings), strict=True)
        self.totals, self.counts = np.array(totals)[:, None], np.array(counts)[:, None]
        self.rng = rng
        self.kappa: Floats = rng.lognormal(size=(len(totals), CHAINS))
        self.kappa0: Floats = rng.lognormal(size=(1, CHAINS))
        self.mu0: Floats = rng.uniform(-np.pi, np.pi, (1, CHAINS))
        self.centre: Floats = np.zeros((1, CHAINS))
        self.spread: Floats = np.ones((1, CHAINS))

    def sweep(self) -> tuple[Floats, ...]:
        mu = self._draw_recordings()
        self._draw_group(mu)
        self._draw_spread()
        return mu, self.kappa, self.mu0, self.kappa0, self.centre, self.spread

    def _draw_recordings(self) -> Floats:
        pull = self.kappa0 * np.exp(1j * self.mu0)

        def density(kappa: Floats) -> Floats:  # with μⱼ integrated out
            fit = log_i0(np.abs(kappa * self.totals + pull)) - self.counts * log_i0(kappa)
            return np.asarray(fit - ((np.log(kappa) - self.centre) / self.spread) ** 2 / 2)

        information = self.counts * np.minimum(np.abs(self.totals / self.counts) ** 2 * 2, 0.5)
        self.kappa = self._walk(self.kappa, density, information + self.spread**-2)
        pull = pull + self.kappa * self.totals
        return np.asarray(self.rng.vonmises(np.angle(pull), np.abs(pull)))

    def _draw_group(self, mu: Floats) -> None:
        total = np.exp(1j * mu).sum(axis=0, keepdims=True)
        self.kappa0 = self._walk(
            self.kappa0,
            lambda kappa: log_kappa_density(kappa, np.abs(total), len(mu), GROUP_RATE),
            2 + len(mu) / 3,
        )
        self.mu0 = self.rng.vonmises(np.angle(total), self.kappa0 * np.abs(total))

    def _draw_spread(self) -> None:
        logs = np.log(self.kappa)
        precision = len(logs) / self.spread**2 + CENTRE_SD**-2
        mean = logs.sum(axis=0) / self.spread**2 / precision
        self.centre = self.rng.normal(mean, precision**-0.5)
        scale = SPREAD_SCALE + ((logs - self.centre) ** 2).sum(axis=0, keepdims=True) / 2
        self.spread = self.rng.gamma(SPREAD_SHAPE + len(logs) / 2, 1 / scale) ** -0.5

    def _walk(
        self, kappa: Floats, density: Callable[[Floats], Floats], precision: Floats | float
    ) -> Floats:
        """One Metropolis step on log κ, sized for a posterior of about this precision."""
        proposal = kappa * np.exp(2.4 * self.rng.normal(size=kappa.shape) / np.sqrt(precision))
        taken = density(kappa) - density(proposal) < self.rng.exponential(size=kappa.shape)
        return np.where(taken, proposal, kappa)
