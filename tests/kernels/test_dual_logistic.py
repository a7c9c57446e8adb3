import numpy as np
import pytest

from stream_engine.kernels import dual_logistic
from tests.kernels import bout_oracles as oracle

SHAPES = [
    oracle.EXAMPLE,
    (900.0, -700.0, 0.95, -1.5, -0.8, 6.0, 0.9),  # the terms overlap
    (780.0, -200.0, 0.7, -10.0, -10.0, 3.0, 1.0),
]


@pytest.mark.parametrize("params", SHAPES)
def test_the_curve_and_its_gradient_follow_the_formula(params):
    t_min, free = np.r_[-1e4, np.linspace(0, 20, 101), 1e4], np.array(dual_logistic.to_free(params))
    gradients = [dual_logistic.value_and_gradient(t, params)[1] for t in t_min]
    np.testing.assert_allclose(
        dual_logistic.curve(t_min, params), oracle.curve(t_min, params), 1e-12
    )
    np.testing.assert_allclose(gradients, oracle.jacobian(t_min, free), atol=1e-5)
    np.testing.assert_allclose(dual_logistic.to_params(free), params)


@pytest.mark.parametrize("params", SHAPES)
def test_landmarks_are_those_of_a_fine_grid(params):
    t_min = np.linspace(0, 20, 20001)
    rr_ms = oracle.curve(t_min, params)
    low = rr_ms.argmin()
    onset = np.argmax(rr_ms < rr_ms[0] - 0.1 * (rr_ms[0] - rr_ms[low]))
    regained = (rr_ms[low:] - rr_ms[low]) / (rr_ms[-1] - rr_ms[low])
    later = [low + np.argmax(regained > share) for share in (0.5, 0.9, 0.05)]
    expected = *rr_ms[[0, low, -1]], *t_min[[onset, low, *later]]
    assert dual_logistic.landmarks(params, 0.0, 20.0) == pytest.approx(expected, abs=0.01)
