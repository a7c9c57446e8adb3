import numpy as np
import pytest
from pytest import approx
from scipy import stats

from stream_engine.analysis.fit import point_fit, simulate
from stream_engine.analysis.fit.model import build, from_points, named_prior, to_point
from stream_engine.kernels.dual_logistic import SIGNS, curve, to_free
from stream_engine.kernels.posterior import log_posterior

BEATS = simulate((860, -345, 0.84, -3, -2.6, 6.7, 3.2), correlation=0.6)
NUDGES = np.random.default_rng(0).normal(0, [1, 0.01, 2, 0.03, 0.03, 0.01, 0.01, 0.02], (6, 8))


def setting(prior_name, noise):
    guess = point_fit(BEATS).values
    prior = named_prior(prior_name, BEATS, guess)
    return prior, build(BEATS, guess, prior, noise)[0], to_point(guess, 30) + NUDGES


@pytest.mark.parametrize("prior_name", ["weak", "paper", "tutorial"])
def test_the_white_posterior_is_that_of_every_beat(prior_name):
    prior, model, points = setting(prior_name, "white")

    def naive(point):
        *params, sigma = from_points(point)
        free = np.array(to_free(tuple(params)))
        jacobian = np.log(sigma) - free[1] + (0 if prior.logs else free @ np.abs(SIGNS))
        return (
            stats.norm.logpdf(BEATS.rr_ms, curve(BEATS.t_min, params), sigma).sum()
            + stats.norm.logpdf(free if prior.logs else params, prior.mean, prior.sd).sum()
            + stats.t.logpdf(sigma, 3, 0, BEATS.rr_ms.std())
            + jacobian
        )

    ours = np.array([log_posterior(model, point, np.empty(8)) for point in points])
    theirs = np.array([naive(point) for point in points])
    assert np.ptp(theirs) > 1
    assert ours - ours.mean() == approx(theirs - theirs.mean(), rel=0.02, abs=0.1)


@pytest.mark.parametrize(("prior_name", "noise"), [("weak", "correlated"), ("paper", "white")])
def test_the_gradient_is_the_densitys_slope(prior_name, noise):
    _, model, (point, *_) = setting(prior_name, noise)
    gradient = np.empty(8)
    heights = [
        [log_posterior(model, point + step, gradient) for step in way * np.eye(8)]
        for way in (1e-5, -1e-5)
    ]
    log_posterior(model, point, gradient)
    assert gradient == approx(np.subtract(*heights) / 2e-5, rel=1e-4, abs=1e-4)
