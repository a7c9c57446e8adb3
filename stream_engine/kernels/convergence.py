"""R-hat and effective sample size, as Vehtari et al. define them (Bayesian Analysis 16, 2021).

Draws are indexed [chain, draw]. Chains are split in halves, and values replaced by the normal
scores of their ranks, so that drift and heavy tails both show.
"""

import functools
import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_drivers.jit import kernel, vector_kernel
from stream_drivers.readings import Floats


class Diagnosis(NamedTuple):
    r_hat: float  # how far the chains disagree, in place or in spread: 1 if they do not
    ess: float  # how many independent draws would place the centre as well


def diagnose(draws: Floats) -> Diagnosis:
    halves = _split(draws)
    scores, median = _normal_scores(halves)
    within, whole = _variances(scores)
    folded_within, folded_whole = _variances(_normal_scores(np.abs(halves - median))[0])
    time = _correlation_time(scores, within, whole)
    return Diagnosis(
        math.sqrt(max(whole / within, folded_whole / folded_within)),
        scores.size / max(time, 1 / math.log10(scores.size)),
    )


def _split(draws: Floats) -> Floats:
    half = draws.shape[1] // 2
    return np.concatenate([draws[:, :half], draws[:, -half:]])


@functools.lru_cache(maxsize=2)
def _scores(count: int) -> Floats:
    shares = (np.arange(count) + 5 / 8) / (count + 1 / 4)
    return np.array(list(map(NormalDist().inv_cdf, shares.tolist())))


def _normal_scores(values: Floats) -> tuple[Floats, float]:
    """The score of each value, and the values' median."""
    flat, scores = values.ravel(), np.empty(values.shape)
    order = flat.argsort()
    _score_ranks(flat, order, _scores(len(flat)), scores.ravel())
    return scores, float(flat[order[len(flat) // 2]])


@kernel
def _score_ranks(values: Floats, order: NDArray[np.intp], scores: Floats, out: Floats) -> None:
    """Equal values, as when a chain stays put, share their middle rank."""
    first = 0
    for end in range(1, len(order) + 1):
        if end == len(order) or values[order[end]] != values[order[first]]:
            for rank in range(first, end):
                out[order[rank]] = scores[(first + end) // 2]
            first = end


@vector_kernel
def _variances(chains: Floats) -> tuple[float, float]:
    """The variance within a chain, and that of the whole. Centres each chain in place."""
    count, length = chains.shape
    squares = means = squared_means = 0.0
    for chain in chains:
        mean = chain.sum() / length
        means, squared_means = means + mean, squared_means + mean * mean
        for i in range(length):
            chain[i] -= mean
            squares += chain[i] ** 2
    within = max(squares / count / (length - 1), 1e-12)
    return within, within * (1 - 1 / length) + (squared_means - means**2 / count) / (count - 1)


@vector_kernel
def _correlation_time(centred: Floats, within: float, whole: float) -> float:
    """Geyer's sum of autocorrelations: in pairs of lags, while they stay positive and fall."""
    chains, length = centred.shape
    time, last = -1.0, math.inf
    for even in range(0, length - 1, 2):
        products = 0.0
        for chain in range(chains):
            for lag in range(even, even + 2):
                for i in range(length - lag):
                    products += centred[chain, i] * centred[chain, i + lag]
        last = min(last, 2 - (2 * within - products / centred.size) / whole)
        if last <= 0:
            break
        time += 2 * last
    return time
