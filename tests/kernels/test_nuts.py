import numpy as np
from pytest import approx
from scipy import stats

from stream_engine.analysis.fit.model import from_points, to_point
from stream_engine.kernels.nuts import CHAIN, run
from stream_engine.kernels.posterior import MODEL

MEAN = (800, -300, 0.8, -3, -2, 6, 3)
SD = np.array([50, 40, 0.1, 0.6, 0.5, 1, 0.5])


def without_beats(step):
    """With no data, the posterior is the prior, which is known exactly."""
    model, chain = np.zeros(1, MODEL)[0], np.zeros(1, CHAIN)[0]
    model["mean"], model["sd"], model["natural"], model["sigma_scale_ms"] = MEAN, SD, 1, 20
    chain["centre"], chain["step"] = to_point(MEAN, 15), step
    chain["root"] = np.diag([50, 0.1, 30, 0.2, 0.3, 1, 0.2, 1])
    return chain, model, np.random.default_rng(0)


def test_the_draws_follow_a_known_law():
    state, points = without_beats(step=5), np.empty((40_000, 8))
    run(*state, 0.9, points[:300])
    run(*state, 0.0, points)
    *params, sigma = from_points(points).T
    laws = [stats.norm(mean, sd) for mean, sd in zip(MEAN, SD, strict=True)]
    for draws, law in zip(params, laws, strict=True):
        assert stats.kstest(draws, law.cdf).statistic < 0.012
        assert draws.std() == approx(law.std(), rel=0.025)
    assert stats.kstest(sigma, lambda x: 2 * stats.t.cdf(x, 3, 0, 20) - 1).statistic < 0.015


def test_a_step_far_too_long_is_counted_as_divergent_and_goes_nowhere():
    state, points = without_beats(step=500), np.empty((20, 8))
    run(*state, 0.0, points)
    assert state[0]["divergences"] == 20
    assert points == approx(np.tile(state[0]["centre"], (20, 1)))
