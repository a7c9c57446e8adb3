import numpy as np
import pytest
from pytest import approx
from scipy.signal import lfilter

from stream_engine.kernels.convergence import diagnose


def r_hat(draws):
    return diagnose(draws).r_hat


def effective_size(draws):
    return diagnose(draws).ess


def chains(correlation=0.0):
    return lfilter([1], [1, -correlation], np.random.default_rng(0).normal(size=(4, 10_000)))


@pytest.mark.parametrize("correlation", [-0.3, 0, 0.8])
def test_the_effective_size_is_that_of_an_autoregression(correlation):
    expected = 40_000 * (1 - correlation) / (1 + correlation)
    assert effective_size(chains(correlation)) == approx(expected, rel=0.15)
    assert effective_size(np.exp(chains(correlation))) == approx(expected, rel=0.15)


def test_r_hat_sees_a_chain_that_is_shifted_wider_or_drifting():
    first = np.array([[1], [0], [0], [0]])
    assert r_hat(chains()) == approx(1, abs=0.001)
    assert r_hat(chains() + first) > 1.05
    assert r_hat(chains() * (1 + 2 * first)) > 1.05
    assert r_hat(chains() + np.linspace(0, 2, 10_000)) > 1.05


def test_stuck_chains_are_worth_next_to_nothing():
    stuck = np.repeat(np.arange(4.0)[:, None], 500, axis=1)
    assert 2 < r_hat(stuck) < np.inf and effective_size(stuck) < 10
