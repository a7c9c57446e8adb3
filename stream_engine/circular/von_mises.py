"""The von Mises law, exp(κ cos(θ − μ)) / (2π I₀(κ)): its best fit and its posterior."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from stream_drivers.readings import Floats
from stream_engine.circular.angles import (
    circular_mean,
    difference,
    require_positive,
    resultant,
    wrap,
)
from stream_engine.kernels.phase import TURN_RAD, resultant_length

MAX_KAPPA = 1e9  # what equal angles are given, in place of infinity
PRIOR_SHAPE = 2  # of the Gamma prior on κ


@dataclass(frozen=True)
class VonMises:
    mu: float
    kappa: float

    def pdf(self, angles: ArrayLike) -> Floats:
        cosines = np.cos(difference(angles, self.mu))
        return np.exp(self.kappa * cosines - log_i0(self.kappa)) / TURN_RAD

    def cdf(self, angles: ArrayLike) -> Floats:
        """The probability from μ − π round to each angle."""
        from scipy.stats import vonmises

        return np.asarray(vonmises.cdf(difference(angles, self.mu), self.kappa))

    def quantile(self, shares: ArrayLike) -> Floats:
        """The inverse of `cdf`, from μ − π to μ + π, as a Q-Q plot needs."""
        offsets = np.linspace(-1, 1, 4097) * min(np.pi, 10 / np.sqrt(self.kappa + 1))
        edges = self.mu + offsets
        return _invert(np.asarray(shares, float), edges, self.pdf((edges[1:] + edges[:-1]) / 2))

    def sample(self, count: int, seed: int | np.random.Generator = 0) -> Floats:
        return wrap(np.random.default_rng(seed).vonmises(self.mu, self.kappa, count))


@dataclass(frozen=True)
class VonMisesPosterior:
    """Draws of μ and κ."""

    mu: Floats
    kappa: Floats

    def mean(self) -> VonMises:
        """μ is averaged on the circle."""
        return VonMises(circular_mean(self.mu.ravel()), float(self.kappa.mean()))

    def mu_interval(self, share: float = 0.95) -> tuple[float, float]:
        """An arc around the mean of μ. Its ends are not wrapped, so that low < high."""
        centre = self.mean().mu
        return _central(centre + difference(self.mu, centre), share)

    def kappa_interval(self, share: float = 0.95) -> tuple[float, float]:
        return _central(self.kappa, share)


def fit_von_mises(angles: ArrayLike, weights: ArrayLike | None = None) -> VonMises:
    """By maximum likelihood. Unlike scipy's fit, it takes weights, such as `outlier_weights`."""
    from scipy.optimize import brentq

    total, count = resultant(angles, weights)
    length = resultant_length(total.real, total.imag, count)
    kappa = MAX_KAPPA
    if length < mean_cosine(MAX_KAPPA):
        highest = min(2 / (1 - length), MAX_KAPPA)
        kappa = brentq(lambda guess: mean_cosine(guess) - length, 0, highest)
    return VonMises(float(wrap(np.angle(total))), kappa)


def von_mises_posterior(
    angles: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    prior_rate: float = 0.5,
    draws: int = 5000,
    seed: int = 0,
) -> VonMisesPosterior:
    """With μ uniform and κ ~ Gamma(2, `prior_rate`), for independent angles.

    Differs from the paper's Metropolis chain: μ integrates out, so κ is drawn from its own
    density and then μ given κ. The draws are independent, with no warm-up and no step to tune.
    """
    require_positive(prior_rate=prior_rate, draws=draws)
    total, count = resultant(angles, weights)
    rng = np.random.default_rng(seed)
    low, high = -20.0, np.log(MAX_KAPPA)
    for _ in range(3):  # each pass closes in on where log κ has its mass
        edges = np.linspace(low, high, 2049)
        grid = np.exp((edges[1:] + edges[:-1]) / 2)
        log_mass = log_kappa_density(grid, abs(total), count, prior_rate)
        held = np.flatnonzero(log_mass > log_mass.max() - 25)
        low, high = edges[max(held[0] - 1, 0)], edges[min(held[-1] + 2, len(grid))]
    kappa = np.exp(_invert(rng.random(draws), edges, np.exp(log_mass - log_mass.max())))
    return VonMisesPosterior(wrap(rng.vonmises(np.angle(total), kappa * abs(total))), kappa)


def log_kappa_density(kappa: Floats, length: Floats | float, count: float, rate: float) -> Floats:
    """The posterior of log κ, up to a constant, from `count` angles whose sum has this length."""
    prior = PRIOR_SHAPE * np.log(kappa) - rate * kappa
    return np.asarray(prior + log_i0(kappa * length) - count * log_i0(kappa))


def log_i0(kappa: Floats | float) -> Floats:
    from scipy.special import i0e

    return np.asarray(np.log(i0e(kappa)) + kappa)


def mean_cosine(kappa: Floats | float) -> Floats:
    """I₁(κ) / I₀(κ): the resultant length of the law."""
    from scipy.special import i0e, i1e

    return np.asarray(i1e(kappa) / i0e(kappa))


def _invert(shares: Floats, edges: Floats, masses: Floats) -> Floats:
    """The quantiles of a histogram."""
    return np.interp(shares, np.append(0, np.cumsum(masses)) / masses.sum(), edges)


def _central(values: Floats, share: float) -> tuple[float, float]:
    low, high = np.quantile(values, [(1 - share) / 2, (1 + share) / 2])
    return float(low), float(high)
