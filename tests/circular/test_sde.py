import numpy as np
import pytest
from pytest import approx

from stream_engine import circular as c

COUPLING = np.array([[0, 1.0, 0], [0.3, 0, 0], [0, -0.5, 0]])


def test_a_path_without_noise_is_eulers():
    drift, theta = np.array([5.0, 6, 8]), np.array([0.0, 1, 2])
    path = c.PhaseSDE(drift, 0, COUPLING).simulate(200, 0.01, theta)
    for _ in range(200):
        theta = theta + 0.01 * (drift + (COUPLING * np.sin(theta - theta[:, None])).sum(axis=1))
    assert path[-1] == approx(c.wrap(theta))


def test_one_rhythm_is_estimated_from_its_steps():
    path = c.PhaseSDE(6, 0.25).simulate(1000, 0.01)
    steps, found = np.diff(np.unwrap(path)), c.estimate_sde(path, 0.01)
    assert found.drift_rad_s[0] == approx(steps.mean() / 0.01)
    assert found.sigma[0] == approx(steps.std(ddof=1) / 0.1)
    assert found.sigma[0] == approx(0.5, rel=0.1)


def test_coupled_rhythms_are_recovered_across_a_gap():
    covariance = np.array([[0.2, 0.1, 0], [0.1, 0.3, 0], [0, 0, 0.1]])
    path = c.PhaseSDE([5, 7, 10], covariance, COUPLING).simulate(100_000, 0.01)
    path[500:900, 1] = np.nan
    found = c.estimate_sde(path, 0.01, coupled=True)
    assert found.drift_rad_s == approx([5, 7, 10], abs=0.06)
    assert found.coupling_rad_s == approx(COUPLING, abs=0.08)
    assert found.covariance_rad2_s == approx(covariance, abs=0.01)


def test_a_forecast_spreads_as_the_wrapped_normal():
    ahead = c.PhaseSDE(6, 0.8).forecast(5, 0.5, 0.01, paths=5000)
    assert ahead.mean_rad[-1] == approx(8 - 2 * np.pi, abs=0.03)
    assert ahead.certainty[-1] == approx(np.exp(-0.2), abs=0.01)
    assert ahead.high_rad[-1] - ahead.low_rad[-1] == approx(3.92 * 0.4**0.5, rel=0.05)


@pytest.mark.parametrize("covariance", [-1, [[1, 2], [2, 1]], [1, 2, 3], np.nan])
def test_an_impossible_covariance_is_refused(covariance):
    with pytest.raises(c.BadData):
        c.PhaseSDE([1, 2], covariance)
