import itertools

import numpy as np
import pytest
from pytest import approx

from stream_engine import circular as c


def torus_grid(rhythms, nodes):
    axis = np.arange(nodes) * 2 * np.pi / nodes
    return np.array(list(itertools.product(axis, repeat=rhythms))), axis[1] ** rhythms


@pytest.mark.parametrize("rhythms", [2, 3])
def test_the_sine_model_is_recovered_and_integrates_to_one(rhythms):
    mu, kappa = np.array([0.1, 3, 6])[:rhythms], np.array([2, 4, 1.0])[:rhythms]
    dependence = np.array([[0, 1.5, -1], [1.5, 0, 0], [-1, 0, 0]])[:rhythms, :rhythms]
    grid, area = torus_grid(rhythms, 40)
    sines = np.sin(grid - mu)
    mass = np.exp(
        np.cos(grid - mu) @ kappa + np.einsum("ni,ij,nj->n", sines, dependence, sines) / 2
    )
    law = c.fit_torus_von_mises(np.random.default_rng(0).choice(grid, 8000, p=mass / mass.sum()))
    assert law.mu == approx(mu, abs=0.06) and law.kappa == approx(kappa, rel=0.07)
    assert law.dependence == approx(dependence, abs=0.15)
    assert np.exp(law.log_pdf(grid)).sum() * area == approx(1)


def test_four_tight_rhythms_give_the_normal_limit():
    rows = np.random.default_rng(0).multivariate_normal(np.zeros(4), (np.eye(4) + 1) / 2000, 500)
    law = c.fit_torus_von_mises(rows)
    precision = np.linalg.inv(np.cov(rows.T, ddof=0))
    assert np.diag(law.kappa) - law.dependence == approx(precision, rel=0.02)


def test_the_wrapped_normal_sees_through_the_wrap():
    covariance = np.array([[2.0, 0.9], [0.9, 1.0]])
    rows = np.random.default_rng(0).multivariate_normal([6, 0.5], covariance, 5000)
    law = c.fit_wrapped_normal(c.wrap(rows))
    assert law.mu == approx(rows.mean(axis=0), abs=0.03)
    assert law.covariance == approx(np.cov(rows.T), abs=0.05)
    grid, area = torus_grid(2, 40)
    assert np.exp(law.log_pdf(grid)).sum() * area == approx(1)


@pytest.mark.parametrize("fit", [c.fit_torus_von_mises, c.fit_wrapped_normal])
def test_too_many_rhythms_are_refused(fit):
    with pytest.raises(c.BadData, match="rhythms"):
        fit(np.ones((10, 30)))
