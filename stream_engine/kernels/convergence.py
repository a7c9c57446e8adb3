"""R-hat and effective sample size, as Vehtari et al. define them (Bayesian Analysis 16, 2021).

Draws are indexed [chain, draw]. Chains are split in halves, and values replaced by the normal
scores of their ranks, so that drift and heavy tails both show.
"""

import functools
import math
from statistics import NormalDist

import numpy as np

from stream_drivers.jit import vector_kernel
from stream_drivers.readings import Floats


def r_hat(draws: Floats) -> float:
    """How far the chains disagree, in place or in spread: 1 if they do not."""
    halves = _split(draws)
    folded = np.abs(halves - np.median(halves))
    return max(_scale_reduction(_normal_scores(values)) for values in (halves, folded))


def effective_size(draws: Floats) -> float:
    """How many independent draws would place the centre as well."""
    return _effective_size(_normal_scores(_split(draws)))


def _split(draws: Floats) -> Floats:
    half = draws.shape[1] // 2
    return np.concatenate([draws[:, :half], draws[:, -half:]])


@functools.lru_cache(maxsize=2)
def _scores(count: int) -> Floats:
    shares = (np.arange(count) + 5 / 8) / (count + 1 / 4)
    return np.array(list(map(NormalDist().inv_cdf, shares.tolist())))


def _normal_scores(values: Floats) -> Floats:
    _, which, ties = np.unique(values, return_inverse=True, return_counts=True)
    middle_ranks = np.cumsum(ties) - ties // 2 - 1
    scores: Floats = _scores(values.size)[middle_ranks[which]]
    return scores.reshape(values.shape)


def _variances(chains: Floats) -> tuple[float, float]:
    """The variance within a chain, and an estimate of the whole that counts their disagreement."""
    within = max(float(chains.var(axis=1, ddof=1).mean()), 1e-12)
    return within, within * (1 - 1 / chains.shape[1]) + float(chains.mean(axis=1).var(ddof=1))


def _scale_reduction(chains: Floats) -> float:
    within, whole = _variances(chains)
    return math.sqrt(whole / within)


def _effective_size(chains: Floats) -> float:
    time = _correlation_time(chains - chains.mean(axis=1, keepdims=True), *_variances(chains))
    return chains.size / max(time, 1 / math.log10(chains.size))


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
