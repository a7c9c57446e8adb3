"""The paper's second stage: a normal random-effects model of each quantity over many fits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stream_drivers.errors import UserError
from stream_drivers.readings import Floats
from stream_engine.analysis.fit.derived import Estimate
from stream_engine.analysis.fit.result import Fit

DRAWS = 4000
CLOCKS = {"tau_min": 1, "onset_s": 60, "trough_s": 60}  # session times, and their units a minute


@dataclass(frozen=True)
class Group:
    """Keyed by the parameters, `sigma_ms` and the derived quantities."""

    count: int
    mean: dict[str, Estimate]
    spread: dict[str, Estimate]  # the deviation between fits, less each fit's own uncertainty


def pool(fits: Sequence[Fit], seed: int = 0) -> Group:
    """Fits count as independent. A bout of a ride is timed from the start of its own window."""
    if len(fits) < 2:
        raise UserError("a group needs at least two fits")
    rng, moments = np.random.default_rng(seed), [_moments(fit) for fit in fits]
    mean, spread = {}, {}
    for name in moments[0]:
        means, errors = np.array([each[name] for each in moments]).T
        mean[name], spread[name] = map(Estimate.of, random_effects(means, errors, rng))
    return Group(len(fits), mean, spread)


def _moments(fit: Fit) -> dict[str, tuple[float, float]]:
    origin_min = 0 if fit.bout is None else fit.beats.span_min[0]
    return {
        name: (float(draws.mean()) - origin_min * CLOCKS.get(name, 0), float(draws.std()))
        for name, draws in (fit.posterior.draws | fit.derived_draws).items()
    }


def random_effects(
    means: Floats, errors: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Draws of μ and s, where each mean ~ Normal(μ, s² + its error²).

    μ has a flat prior, so it integrates out and s is drawn from a grid. s has a half Student-t
    prior with 3 degrees of freedom, twice as wide as the means and errors themselves.
    """
    scale = 2 * max(np.sqrt(means.var(ddof=1) + np.median(errors) ** 2), 1e-9)
    spreads = scale * np.geomspace(1e-4, 30, 1500)
    weights = 1 / (spreads[:, None] ** 2 + errors**2)
    precisions = weights.sum(axis=1)
    centres = weights @ means / precisions
    squares = (weights * (means - centres[:, None]) ** 2).sum(axis=1)
    log_mass = (np.log(weights).sum(axis=1) - np.log(precisions) - squares) / 2
    log_mass += np.log(spreads) - 2 * np.log1p((spreads / scale) ** 2 / 3)
    mass = np.exp(log_mass - log_mass.max())
    picks = rng.choice(len(spreads), DRAWS, p=mass / mass.sum())
    return rng.normal(centres[picks], precisions[picks] ** -0.5), spreads[picks]
