"""The paper's Sobol analysis: which parameter's uncertainty moves the curve most."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from stream_drivers.errors import UserError
from stream_drivers.readings import Floats
from stream_engine.analysis.fit.derived import evaluate
from stream_engine.analysis.fit.simulation import paper_grid
from stream_engine.kernels.dual_logistic import PARAMS

# The 95% intervals of the means over the paper's 272 adults.
COHORT_CI95 = {
    "alpha_ms": (850.57, 872.85),
    "beta_ms": (-359.81, -330.97),
    "c": (0.82, 0.86),
    "lambda_per_min": (-3.16, -2.94),
    "phi_per_min": (-2.71, -2.48),
    "tau_min": (6.61, 6.81),
    "delta_min": (3.05, 3.44),
}


@dataclass(frozen=True)
class Sensitivity:
    t_min: Floats
    over_time: dict[str, Floats]

    @property
    def indices(self) -> dict[str, float]:
        """The means over time, which the paper tabulates."""
        return {name: float(shares.mean()) for name, shares in self.over_time.items()}


def sobol(
    ranges: Mapping[str, tuple[float, float]] = COHORT_CI95,
    t_min: Floats | None = None,
    sets: int = 4000,
    seed: int = 0,
    model: Callable[[Floats, Floats], Floats] = evaluate,
) -> Sensitivity:
    """The variance of RR with one parameter varied over its range, over that with all varied.

    Differs from the paper's repeated random sets: one Latin hypercube does as well, and sooner.
    """
    if ranges.keys() != set(PARAMS) or sets < 2:
        raise UserError(f"give at least 2 sets, and a range for each of {', '.join(PARAMS)}")
    t_min = paper_grid() if t_min is None else t_min
    low, high = np.array([ranges[name] for name in PARAMS], float).T
    strata = np.tile((np.arange(sets)[:, None] + 0.5) / sets, 7)
    varied = low + (high - low) * np.random.default_rng(seed).permuted(strata, axis=0)
    total = np.maximum(model(t_min, varied).var(axis=0), 1e-12)
    over_time = {
        name: model(t_min, np.where(alone, varied, (low + high) / 2)).var(axis=0) / total
        for name, alone in zip(PARAMS, np.eye(7, dtype=bool), strict=True)
    }
    return Sensitivity(t_min, over_time)
