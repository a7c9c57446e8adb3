"""The No-U-Turn sampler (Hoffman and Gelman 2014) for the dual-logistic posterior.

It moves in whitened coordinates, point = centre + root · position, which is a dense mass matrix.
A draw is picked from the trajectory in proportion to density (Betancourt 2017). The trajectory is
kept whole, growing both ways from the middle of its arrays, so no recursion is needed.
"""

import math

import numpy as np

from stream_drivers.jit import kernel, vector_kernel
from stream_drivers.readings import Floats
from stream_engine.kernels.posterior import SIZE, log_posterior

MAX_DEPTH = 9
MIDDLE = 1 << MAX_DEPTH
DIVERGENT = 1000.0  # an error in energy that shows the integrator to have failed

CHAIN = np.dtype(
    [
        ("centre", "f8", SIZE),
        ("root", "f8", (SIZE, SIZE)),
        ("step", "f8"),
        ("divergences", "i8"),
        ("gradients", "i8"),
        # Scratch:
        ("position", "f8", (2 * MIDDLE, SIZE)),
        ("momentum", "f8", (2 * MIDDLE, SIZE)),
        ("force", "f8", (2 * MIDDLE, SIZE)),
        ("log_density", "f8", 2 * MIDDLE),
        ("point", "f8", SIZE),
        ("gradient", "f8", SIZE),
        ("start_energy", "f8"),
        ("accepted", "f8"),  # the sum of this trajectory's acceptance probabilities
    ]
)


@vector_kernel
def _locate(chain: np.void, at: int, point: Floats) -> None:
    for j in range(SIZE):
        total = chain["centre"][j]
        for k in range(SIZE):
            total += chain["root"][j, k] * chain["position"][at, k]
        point[j] = total


@vector_kernel
def _evaluate(chain: np.void, model: np.void, at: int) -> None:
    _locate(chain, at, chain["point"])
    chain["log_density"][at] = log_posterior(model, chain["point"], chain["gradient"])
    chain["gradients"] += 1
    for k in range(SIZE):
        total = 0.0
        for j in range(SIZE):
            total += chain["root"][j, k] * chain["gradient"][j]
        chain["force"][at, k] = total


@vector_kernel
def _energy(chain: np.void, at: int) -> float:
    total: float = -chain["log_density"][at]
    for k in range(SIZE):
        total += chain["momentum"][at, k] ** 2 / 2
    return total


@vector_kernel
def _leapfrog(chain: np.void, model: np.void, old: int, new: int) -> None:
    position, momentum, force = chain["position"], chain["momentum"], chain["force"]
    step = chain["step"] * (new - old)
    for k in range(SIZE):
        momentum[new, k] = momentum[old, k] + step / 2 * force[old, k]
        position[new, k] = position[old, k] + step * momentum[new, k]
    _evaluate(chain, model, new)
    for k in range(SIZE):
        momentum[new, k] += step / 2 * force[new, k]


@vector_kernel
def _closing(chain: np.void, first: int, last: int) -> bool:
    """Whether either end of this stretch is moving towards the other."""
    at_first = at_last = 0.0
    for k in range(SIZE):
        span = chain["position"][last, k] - chain["position"][first, k]
        at_first += span * chain["momentum"][first, k]
        at_last += span * chain["momentum"][last, k]
    return at_first < 0 or at_last < 0


@kernel
def _turned(chain: np.void, first: int, length: int) -> bool:
    """Also looks across the join of the two halves, or a whole orbit would pass for no turn."""
    join, last = first + length // 2, first + length - 1
    if _closing(chain, first, last):
        return True
    return length > 2 and (_closing(chain, first, join) or _closing(chain, join - 1, last))


@kernel
def _extend(
    chain: np.void, model: np.void, end: int, steps: int, rng: np.random.Generator
) -> tuple[int, float]:
    """Take `steps` from `end`, backwards if negative. Returns a pick among them and their weight.

    The weight is 0 if they diverge or turn, and so cannot be used.
    """
    way = 1 if steps > 0 else -1
    pick, total = end, 0.0
    for done in range(1, abs(steps) + 1):
        at = end + way * done
        _leapfrog(chain, model, at - way, at)
        error = _energy(chain, at) - chain["start_energy"]
        if not abs(error) < DIVERGENT:
            chain["divergences"] += 1
            return pick, 0.0
        weight = math.exp(min(-error, 600.0))
        chain["accepted"] += min(weight, 1.0)
        total += weight
        if rng.random() * total < weight:
            pick = at
        length = 2
        while done & (length - 1) == 0:  # a stretch of this length ends here
            if _turned(chain, min(at, at - way * (length - 1)), length):
                return pick, 0.0
            length *= 2
    return pick, total


@kernel
def _transition(chain: np.void, model: np.void, rng: np.random.Generator) -> float:
    """Replace the state at `MIDDLE` by the next draw. Returns the mean acceptance probability."""
    for k in range(SIZE):
        chain["momentum"][MIDDLE, k] = rng.standard_normal()
    first = pick = len(chain["log_density"]) // 2
    chain["start_energy"], chain["accepted"] = _energy(chain, first), 0.0
    length, total, before = 1, 1.0, chain["gradients"]
    for _ in range(MAX_DEPTH):
        end, steps = (first + length - 1, length) if rng.random() < 0.5 else (first, -length)
        candidate, weight = _extend(chain, model, end, steps, rng)
        if weight == 0:
            break
        if rng.random() * total < weight:  # favours the new half, which lies further off
            pick = candidate
        first, length, total = min(first, first + steps), 2 * length, total + weight
        if _turned(chain, first, length):
            break
    chain["log_density"][MIDDLE] = chain["log_density"][pick]
    for k in range(SIZE):
        chain["position"][MIDDLE, k] = chain["position"][pick, k]
        chain["force"][MIDDLE, k] = chain["force"][pick, k]
    return float(chain["accepted"] / (chain["gradients"] - before))


@kernel
def run(
    chain: np.void, model: np.void, rng: np.random.Generator, acceptance: float, draws: Floats
) -> None:
    """Fill `draws` with points, starting from `chain["position"][MIDDLE]`.

    With an `acceptance` above 0 this is warm-up: dual averaging tunes the step to reach it.
    """
    middle = len(chain["log_density"]) // 2  # numba would compile the callees anew for a constant
    _evaluate(chain, model, middle)
    anchor, shortfall = math.log(chain["step"]), 0.0
    settled = anchor
    for done in range(1, len(draws) + 1):
        accepted = _transition(chain, model, rng)
        _locate(chain, middle, draws[done - 1])
        if acceptance > 0:
            shortfall += (acceptance - accepted - shortfall) / (done + 10)
            log_step = anchor - math.sqrt(done) * shortfall / 0.15
            settled += (log_step - settled) * done**-0.75
            chain["step"] = math.exp(log_step)
    chain["step"] = math.exp(settled)
