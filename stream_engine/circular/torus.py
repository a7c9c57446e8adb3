"""Several rhythms jointly, by maximum likelihood. Rows are samples and columns are rhythms."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from stream_drivers.readings import Floats
from stream_engine.circular.angles import BadData, as_columns, complete_rows, difference, wrap
from stream_engine.circular.von_mises import fit_von_mises, log_i0, mean_cosine
from stream_engine.kernels.phase import TURN_RAD

NODES = {2: 512, 3: 96, 4: 32}  # on each axis of the integral over the torus, by rhythms
MAX_WRAPPED_RHYTHMS = 5  # a sample has 3 ** rhythms ways to have wrapped
MAX_CONCENTRATION = 1e6
LEAST_VARIANCE = 1e-9


@dataclass(frozen=True)
class TorusVonMises:
    """The sine model: a density in proportion to exp(Σ κᵢ cos dᵢ + Σᵢ<ⱼ Λᵢⱼ sin dᵢ sin dⱼ).

    Here d = θ − μ. A positive Λᵢⱼ means that the two rhythms stray the same way.
    """

    mu: Floats
    kappa: Floats
    dependence: Floats  # Λ: symmetric, with a zero diagonal
    log_normaliser: float

    def log_pdf(self, angles: ArrayLike) -> Floats:
        offsets = as_columns(angles) - self.mu
        energy = _energy(np.cos(offsets), np.sin(offsets), self.kappa, self.dependence)
        return energy - self.log_normaliser


@dataclass(frozen=True)
class WrappedNormal:
    """A multivariate normal law, modulo 2π: what the phase SDE without coupling spreads into."""

    mu: Floats
    covariance: Floats

    def log_pdf(self, angles: ArrayLike) -> Floats:
        from scipy.special import logsumexp

        return np.asarray(logsumexp(_windings(self, as_columns(angles))[2], axis=1))


def fit_torus_von_mises(angles: ArrayLike) -> TorusVonMises:
    """Fit two to four rhythms. The normalising constant is integrated, not approximated."""
    from scipy.optimize import minimize

    rows = complete_rows(angles, least=5)
    count = rows.shape[1]
    if count not in NODES:
        raise BadData(f"the joint von Mises fit takes 2 to 4 rhythms, not {count}")
    likelihood = _SineLikelihood(rows)
    pairs = count * (count - 1) // 2
    start = np.concatenate([np.zeros(count), likelihood.start_kappa, np.zeros(pairs)])
    bounds = [(None, None)] * count + [(0, 1e4)] * count + [(-1e4, 1e4)] * pairs
    best = minimize(likelihood, start, jac=True, bounds=bounds, options={"ftol": 1e-13})
    mu, kappa, dependence = likelihood.unpack(best.x)
    return TorusVonMises(wrap(mu), kappa, dependence, likelihood.moments(kappa, dependence)[0])


def _energy(cosines: Floats, sines: Floats, kappa: Floats, dependence: Floats) -> Floats:
    return np.asarray(cosines @ kappa + ((sines @ dependence) * sines).sum(axis=1) / 2)


class _SineLikelihood:
    """Minus the mean log-likelihood and its gradient, in units of each rhythm's own spread."""

    def __init__(self, rows: Floats) -> None:
        margins = [fit_von_mises(column) for column in rows.T]
        kappa = np.minimum([margin.kappa for margin in margins], MAX_CONCENTRATION)
        self.rows, self.centre = rows, np.array([margin.mu for margin in margins])
        self.scale = np.sqrt(1 + kappa)
        self.start_kappa = kappa / self.scale**2
        self.pairs = np.triu_indices(len(kappa), 1)
        pair_units = np.outer(self.scale, self.scale)[self.pairs]
        self.units = np.concatenate([1 / self.scale, self.scale**2, pair_units])

        # The last axis has a closed form. On the others, the nodes crowd where the mass is.
        nodes = NODES[len(kappa)]
        halves = (np.arange(nodes) + 0.5) * np.pi / nodes - np.pi / 2
        grid = np.array(list(itertools.product(halves, repeat=len(kappa) - 1)))
        crowding = np.minimum(1, 1.5 / self.scale[:-1])
        offsets = 2 * np.arctan(crowding * np.tan(grid))
        widths = crowding / (np.cos(grid) ** 2 + (crowding * np.sin(grid)) ** 2) * TURN_RAD / nodes
        self.cosines, self.sines = np.cos(offsets), np.sin(offsets)
        self.log_areas = np.log(widths).sum(axis=1) + np.log(TURN_RAD)

    def unpack(self, point: Floats) -> tuple[Floats, Floats, Floats]:
        count = len(self.centre)
        shift, kappa, upper = np.split(point * self.units, [count, 2 * count])
        dependence = np.zeros((count, count))
        dependence[self.pairs] = upper
        return self.centre + shift, kappa, dependence + dependence.T

    def moments(self, kappa: Floats, dependence: Floats) -> tuple[float, Floats, Floats]:
        """The log of the normalising constant, and the law's E[cos dᵢ] and E[sin dᵢ sin dⱼ]."""
        from scipy.special import logsumexp

        pull = self.sines @ dependence[-1, :-1]
        length = np.maximum(np.hypot(kappa[-1], pull), 1e-12)
        log_mass = _energy(self.cosines, self.sines, kappa[:-1], dependence[:-1, :-1])
        log_mass += log_i0(length) + self.log_areas
        log_total = float(logsumexp(log_mass))
        mass, shrink = np.exp(log_mass - log_total), mean_cosine(length) / length
        cosines = np.column_stack([self.cosines, shrink * kappa[-1]])
        sines = np.column_stack([self.sines, shrink * pull])
        return log_total, mass @ cosines, (sines.T * mass) @ sines

    def __call__(self, point: Floats) -> tuple[float, Floats]:
        mu, kappa, dependence = self.unpack(point)
        log_total, law_cosines, law_products = self.moments(kappa, dependence)
        cosines, sines = np.cos(self.rows - mu), np.sin(self.rows - mu)
        gradient = [
            (cosines * (sines @ dependence) - kappa * sines).mean(axis=0),
            law_cosines - cosines.mean(axis=0),
            (law_products - sines.T @ sines / len(sines))[self.pairs],
        ]
        loss = log_total - _energy(cosines, sines, kappa, dependence).mean()
        return float(loss), np.concatenate(gradient) * self.units


def fit_wrapped_normal(angles: ArrayLike) -> WrappedNormal:
    """By expectation–maximisation over each angle's winding: a turn back, none, or a turn on."""
    from scipy.special import softmax

    rows = complete_rows(angles, least=5)
    if rows.shape[1] > MAX_WRAPPED_RHYTHMS:
        raise BadData(f"the wrapped normal fit takes up to 5 rhythms, not {rows.shape[1]}")
    mu = np.angle(np.exp(1j * rows).sum(axis=0))
    floor = LEAST_VARIANCE * np.eye(len(mu))
    offsets = difference(rows, mu)
    law = WrappedNormal(mu, offsets.T @ offsets / len(rows) + floor)
    for _ in range(500):
        offsets, turns, log_terms = _windings(law, rows)
        shares = softmax(log_terms, axis=1)
        wound = shares @ turns
        shift = (offsets + wound).mean(axis=0)
        squares = offsets.T @ (offsets + wound) + wound.T @ offsets
        squares += (turns.T * shares.sum(axis=0)) @ turns
        covariance = squares / len(rows) - np.outer(shift, shift) + floor
        change = max(np.abs(shift).max(), np.abs(covariance - law.covariance).max())
        law = WrappedNormal(wrap(law.mu + shift), covariance)
        if change < 1e-7:
            break
    return law


def _windings(law: WrappedNormal, rows: Floats) -> tuple[Floats, Floats, Floats]:
    """Offsets from μ, the turns that they may hide, and the log density of each with each."""
    offsets = difference(rows, law.mu)
    turns = TURN_RAD * np.array(list(itertools.product((-1, 0, 1), repeat=len(law.mu))))
    whiten = np.linalg.inv(np.linalg.cholesky(law.covariance)).T
    near, far = offsets @ whiten, turns @ whiten
    squares = (near**2).sum(axis=1)[:, None] + 2 * near @ far.T + (far**2).sum(axis=1)
    return offsets, turns, -(squares + np.linalg.slogdet(TURN_RAD * law.covariance)[1]) / 2
