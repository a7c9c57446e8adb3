import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.special import huber

from stream_engine.kernels.curve_fit import new_fit, refine
from stream_engine.kernels.dual_logistic import C, to_free
from tests.kernels import bout_oracles as oracle

START = np.array(to_free((750.0, -380.0, 0.85, -2.0, -3.0, 5.5, 3.5)))


@pytest.mark.parametrize("huber_ms", [1e9, 40.0])
@pytest.mark.parametrize("precision", [0.0, 50.0])
@pytest.mark.parametrize("least_c", [-np.inf, 0.84])
def test_it_reaches_scipys_optimum(huber_ms, precision, least_c):
    rng = np.random.default_rng(0)
    t_min, weight = np.sort(rng.uniform(0, 20, 300)), rng.uniform(0.5, 2, 300) / 30**2
    rr_ms = oracle.curve(t_min, oracle.EXAMPLE) + 20 * rng.standard_t(3, 300)
    fit = new_fit()
    fit["free"] = fit["mean"] = START
    fit["huber_ms"], fit["precision"][0, 1:], fit["low"][0, C] = huber_ms, precision, least_c

    def roots(free):
        errors_ms = rr_ms - oracle.curve(t_min, oracle.params(free))
        data = np.sign(errors_ms) * np.sqrt(2 * weight * huber(huber_ms, errors_ms))
        return np.r_[data, np.sqrt(fit["precision"][0]) * (free - START)]

    expected = least_squares(roots, START, bounds=(fit["low"][0], np.inf), x_scale="jac")
    assert refine(fit[0], t_min, rr_ms, weight, 100) == pytest.approx(expected.cost, abs=1e-4)
    np.testing.assert_allclose(fit["free"][0], expected.x, rtol=2e-3)


def test_no_steps_give_the_hessian_at_the_start():
    t_min, fit = np.linspace(0, 20, 200), new_fit()
    fit["free"], fit["precision"] = START, 2.0
    refine(fit[0], t_min, oracle.curve(t_min, oracle.EXAMPLE), np.ones(200), 0)
    slopes = oracle.jacobian(t_min, START)
    np.testing.assert_array_equal(fit["free"][0], START)
    np.testing.assert_allclose(
        fit["hessian"][0], slopes.T @ slopes + 2 * np.eye(7), rtol=1e-5, atol=1e-2
    )
