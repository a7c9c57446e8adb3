"""Running the chains: a Laplace start, a short warm-up, and draws until they have converged."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stream_drivers.errors import UserError
from stream_drivers.readings import Floats, Rows
from stream_engine.analysis.fit.model import from_points, stiffened, to_point
from stream_engine.kernels.convergence import diagnose
from stream_engine.kernels.dual_logistic import PARAMS, Seven, as_params
from stream_engine.kernels.nuts import CHAIN, MIDDLE, run
from stream_engine.kernels.posterior import SIZE, log_posterior

MAX_R_HAT = 1.01
WARM_UP = 32  # draws in each chain before the mass matrix is revised, and half as many after
STEADYING = 200  # the draws that the last mass matrix counts as, beside the new ones
# Each target for the acceptance, and the share of divergent draws that sends us on to the next.
STAGES = ((0.85, 0.0), (0.95, 0.002), (0.985, 1.0))
GRADIENTS_PER_ESS = 5000  # the budget: some 300 times what an easy posterior takes
SCALES = np.array([10, 0.05, 10, 0.1, 0.1, 0.05, 0.05, 0.1])  # rough posterior SDs


@dataclass(frozen=True)
class Posterior:
    draws: dict[str, Floats]  # [chain, draw] for each of `PARAMS`, and for `sigma_ms`
    r_hat: dict[str, float]
    ess: dict[str, float]
    divergences: int
    converged: bool
    best: Seven  # the best-fitting curve, given the priors. The seven medians may fit less well

    @cached_property
    def curves(self) -> Floats:
        """A row of the seven parameters for each draw, the chains one after another."""
        return np.column_stack([self.draws[name].ravel() for name in PARAMS])

    def median(self, name: str) -> float:
        return float(np.median(self.draws[name]))

    def interval(self, name: str, share: float = 0.95) -> tuple[float, float]:
        low, high = np.quantile(self.draws[name], [(1 - share) / 2, (1 + share) / 2])
        return float(low), float(high)


def sample(
    model: Rows, guess: Seven, chains: int = 4, least_ess: int = 1000, seed: int = 0
) -> Posterior:
    """Sample until every R-hat is at most 1.01 and every effective size `least_ess`.

    If the budget runs out first, the result says that it has not converged.
    """
    if not (2 <= chains <= 64 and 100 <= least_ess <= 100_000 and seed >= 0):
        raise UserError("use 2 to 64 chains, an effective size of 100 to 100,000 and a seed from 0")
    sampler = _Sampler(model, guess, chains, seed)
    budget = GRADIENTS_PER_ESS * max(least_ess, 1000)
    batch = max(2 * least_ess // chains, 200)
    points = sampler.draw(WARM_UP, STAGES[0][0])
    for acceptance, tolerated in STAGES:
        sampler.tune(points[:, WARM_UP // 4 :], acceptance)
        points = sampler.draw(batch)
        while sampler.divergences <= tolerated * chains * points.shape[1]:
            result = _summarise(points, sampler, least_ess)
            if result.converged or sampler.gradients > budget or points.shape[1] > 100 * batch:
                return result
            points = np.concatenate([points, sampler.draw(points.shape[1] // 2)], axis=1)
            if acceptance == STAGES[0][0] and points.shape[1] > 4 * batch:
                break  # slow going: a mass matrix from these draws will do better
    raise AssertionError("the last stage tolerates every divergence")


def _summarise(points: Floats, sampler: "_Sampler", least_ess: int) -> Posterior:
    values = from_points(points)
    draws = {name: values[..., k].copy() for k, name in enumerate((*PARAMS, "sigma_ms"))}
    r_hats, sizes = {}, {}
    for name, chains in draws.items():
        r_hats[name], sizes[name] = diagnose(chains)
    converged = max(r_hats.values()) <= MAX_R_HAT and min(sizes.values()) >= least_ess
    return Posterior(
        draws, r_hats, sizes, sampler.divergences, converged, sampler.best(values[..., :7])
    )


class _Sampler:
    """Chains that share one mass matrix and one step, and so one warm-up."""

    def __init__(self, model: Rows, guess: Seven, chains: int, seed: int) -> None:
        self._model, self._rng = model[0], np.random.default_rng(seed)
        self._chain = np.zeros(1, CHAIN)[0]
        mode, root = _laplace(model[0], to_point(guess, model[0]["sigma_scale_ms"] / 3))
        self._chain["centre"], self._chain["root"], self._chain["step"] = mode, root, 0.4
        self._modes = from_points(np.array([_laplace(stiffened(model)[0], mode)[0], mode]))[:, :7]
        self._positions = self._rng.uniform(-2, 2, (chains, SIZE))

    @property
    def divergences(self) -> int:
        return int(self._chain["divergences"])

    @property
    def gradients(self) -> int:
        return int(self._chain["gradients"])

    def best(self, draws: Floats) -> Seven:
        """The mode of the stiffened model or, if the draws make that unlikely, the true one."""
        shares = (draws < self._modes[0]).mean(axis=(0, 1))
        return as_params(self._modes[int(np.abs(shares - 0.5).max() > 0.46)])

    def draw(self, count: int, acceptance: float = 0.0) -> Floats:
        """Points by [chain, draw]. With an `acceptance`, the step is tuned meanwhile."""
        points, steps = np.empty((len(self._positions), count, SIZE)), []
        for position, out in zip(self._positions, points, strict=True):
            self._chain["position"][MIDDLE] = position
            run(self._chain, self._model, self._rng, acceptance, out)
            position[:] = self._chain["position"][MIDDLE]
            steps.append(self._chain["step"])
        self._chain["step"] = np.median(steps)
        return points

    def tune(self, points: Floats, acceptance: float) -> None:
        """Take the mass matrix from these draws, steadied by the last one; then fit the step."""
        seen, root = points.reshape(-1, SIZE), self._chain["root"]
        share = len(seen) / (len(seen) + STEADYING)
        root[:] = np.linalg.cholesky(share * np.cov(seen.T) + (1 - share) * root @ root.T)
        self._positions = np.linalg.solve(root, (points[:, -1] - self._chain["centre"]).T).T.copy()
        self.draw(WARM_UP // 2, acceptance)
        self._chain["divergences"] = 0


def _laplace(model: np.void, point: Floats) -> tuple[Floats, Floats]:
    """The mode, by Newton's method, and a square root of the covariance there."""
    gradient, slopes = np.empty(SIZE), np.empty((SIZE, SIZE))
    nudge = 1e-5
    for _ in range(40):
        height = log_posterior(model, point, gradient)
        for shifted, slope in zip(point + nudge * np.diag(SCALES), slopes, strict=True):
            log_posterior(model, shifted, slope)
        hessian = (gradient - slopes) * SCALES / nudge
        curvatures, axes = np.linalg.eigh((hessian + hessian.T) / 2)
        root = SCALES[:, None] * axes / np.sqrt(np.maximum(np.abs(curvatures), 0.01))
        step = root @ (root.T @ gradient)
        if step @ gradient < 1e-4:
            break
        for _ in range(20):
            if log_posterior(model, point + step, slopes[0]) > height:
                point = point + step
                break
            step /= 2
    return point, root
