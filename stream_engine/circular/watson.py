"""Watson's U², which does not depend on where the circle is cut. Angles must be independent.

On the torus, U² is summed over each rhythm and over the sum and the difference of each pair, so it
also sees a change in how two rhythms move together.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from stream_drivers.readings import Floats
from stream_engine.circular.angles import (
    BadData,
    as_series,
    complete_rows,
    require_positive,
    wrap,
)
from stream_engine.circular.von_mises import fit_von_mises
from stream_engine.kernels.circle import Ints, shuffle_watson, watson
from stream_engine.kernels.phase import TURN_RAD


@dataclass(frozen=True)
class WatsonTest:
    u2: float
    p: float
    null: Floats | None = None  # U² of each shuffle or simulation, where `p` comes from those


def watson_one_sample(angles: ArrayLike, cdf: Callable[[Floats], Floats]) -> WatsonTest:
    """Against a law chosen beforehand, whose `cdf` takes angles in [0, 2π)."""
    known = complete_rows(as_series(angles))[:, 0]
    u2, count = _one_sample(cdf(wrap(known))), len(known)
    stephens = (u2 - 0.1 / count + 0.1 / count**2) * (1 + 0.8 / count)  # for small samples
    return WatsonTest(u2, _large_sample_p(stephens))


def watson_uniform(angles: ArrayLike, simulations: int = 999, seed: int = 0) -> WatsonTest:
    """Against the uniform law: by formula on the circle, and by simulation on the torus."""
    require_positive(simulations=simulations)
    rows = complete_rows(angles)
    if rows.shape[1] == 1:
        return watson_one_sample(rows[:, 0], lambda angle: angle / TURN_RAD)

    def statistic(sample: Floats) -> float:
        return sum(_one_sample(view / TURN_RAD) for view in _views(sample))

    rng = np.random.default_rng(seed)
    null = [statistic(rng.uniform(0, TURN_RAD, rows.shape)) for _ in range(simulations)]
    return _ranked(statistic(rows), np.array(null))


def watson_von_mises(angles: ArrayLike, simulations: int = 999, seed: int = 0) -> WatsonTest:
    """Against the von Mises law fitted to these angles, with p from a parametric bootstrap."""
    require_positive(simulations=simulations)
    known = complete_rows(as_series(angles))[:, 0]

    def statistic(sample: Floats) -> float:
        return _one_sample(fit_von_mises(sample).cdf(sample))

    law, rng = fit_von_mises(known), np.random.default_rng(seed)
    null = [statistic(law.sample(len(known), rng)) for _ in range(simulations)]
    return _ranked(statistic(known), np.array(null))


def watson_two_sample(a: ArrayLike, b: ArrayLike) -> WatsonTest:
    """Whether two samples share a law, with p for large samples that have few ties."""
    u2 = watson(*_pool(as_series(a), as_series(b)))
    return WatsonTest(u2, _large_sample_p(u2))


def watson_permutation(*samples: ArrayLike, permutations: int = 999, seed: int = 0) -> WatsonTest:
    """Whether two or more samples share a law, on the circle or the torus, by shuffling labels."""
    require_positive(permutations=permutations)
    pool, null = _pool(*samples), np.empty(permutations)
    u2 = watson(*pool)
    shuffle_watson(*pool, np.random.default_rng(seed), null)
    return _ranked(u2, null)


def _pool(*samples: ArrayLike) -> tuple[Ints, Ints, Floats, Ints]:
    """The samples' labels, orders, ties and sizes: sorted once, to be labelled many times."""
    groups = [complete_rows(sample) for sample in samples]
    if len(groups) < 2 or len({group.shape[1] for group in groups}) > 1:
        raise BadData("this needs two or more samples, each of the same rhythms")
    sizes = np.array([len(group) for group in groups], np.int64)
    # Rounded, so that wrapping does not break a tie.
    views = np.round(list(_views(np.concatenate(groups))), 12) % round(TURN_RAD, 12)
    ties = np.zeros(views.shape)
    for view, row in zip(views, ties, strict=True):
        runs = np.unique(view, return_counts=True)[1]
        row[np.cumsum(runs) - 1] = runs
    return np.repeat(np.arange(len(groups)), sizes), np.argsort(views), ties, sizes


def _views(rows: Floats) -> Iterator[Floats]:
    yield from wrap(rows.T)
    for a, b in itertools.combinations(rows.T, 2):
        yield from (wrap(a - b), wrap(a + b))


def _one_sample(shares: Floats) -> float:
    count = len(shares)
    gaps = np.sort(shares) - (np.arange(count) + 0.5) / count
    return float(count * gaps.var() + 1 / (12 * count))


def _large_sample_p(u2: float) -> float:
    """2 Σ (−1)^(m−1) exp(−2m²π²U²), which is Kolmogorov's tail at πU."""
    from scipy.special import kolmogorov

    return float(kolmogorov(np.pi * np.sqrt(max(u2, 0))))


def _ranked(u2: float, null: Floats) -> WatsonTest:
    """The sample counts as one of its own shuffles, so p is never 0."""
    return WatsonTest(u2, (1 + int((null >= u2 - 1e-12).sum())) / (1 + len(null)), null)
