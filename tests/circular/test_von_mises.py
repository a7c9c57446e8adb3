import numpy as np
import pytest
from pytest import approx
from scipy import stats

from stream_engine import circular as c


@pytest.mark.parametrize("kappa", [0.2, 3, 400])
def test_the_fit_and_its_law_match_scipy(kappa):
    angles = c.VonMises(6.2, kappa).sample(300)
    law = c.fit_von_mises(angles)
    their_kappa, their_mu, _ = stats.vonmises.fit(angles, fscale=1)
    assert (law.kappa, law.mu) == approx((their_kappa, their_mu % (2 * np.pi)))
    assert law.pdf(angles) == approx(stats.vonmises.pdf(angles, law.kappa, law.mu))
    assert law.cdf(law.quantile([0.01, 0.4, 0.9])) == approx([0.01, 0.4, 0.9], abs=1e-4)


def test_a_weight_counts_as_repeats():
    weighted, repeated = c.fit_von_mises([1, 2, 4], [2, 1, 0]), c.fit_von_mises([1, 1, 2])
    assert (weighted.mu, weighted.kappa) == approx((repeated.mu, repeated.kappa))


def test_equal_and_opposite_angles_give_finite_fits():
    assert 1e6 < c.fit_von_mises([1, 1, 1]).kappa < np.inf
    assert c.fit_von_mises([0, np.pi]).kappa == approx(0, abs=1e-9)


def test_the_posterior_matches_a_grid_even_at_the_wrap():
    angles = c.VonMises(0, 2).sample(25)
    mu, kappa = np.meshgrid(np.linspace(-np.pi, np.pi, 200), np.linspace(0.01, 10, 300))
    mass = stats.vonmises.pdf(angles[:, None, None], kappa, mu).prod(axis=0)
    mass *= stats.gamma.pdf(kappa, 2)
    found = c.von_mises_posterior(angles, prior_rate=1, draws=40_000)
    assert found.mean().kappa == approx(np.average(kappa, weights=mass), rel=0.01)
    assert np.cos(found.mu).mean() == approx(np.average(np.cos(mu), weights=mass), abs=0.002)
    low, high = found.mu_interval()
    assert low < found.mean().mu < high < low + 1


def test_a_million_angles_give_the_large_sample_interval():
    angles = c.VonMises(1, 50).sample(1_000_000)
    assert c.von_mises_posterior(angles).kappa.std() == approx(50 * 2**0.5 / 1000, rel=0.05)


def test_the_hierarchy_finds_the_group_and_shrinks_a_short_recording():
    rng = np.random.default_rng(2)
    mus, kappas = rng.vonmises(0, 15, 20), rng.lognormal(np.log(4), 0.4, 20)
    recordings = [rng.vonmises(mu, kappa, 200) for mu, kappa in zip(mus, kappas, strict=True)]
    found = c.von_mises_hierarchy([*recordings, [1.0, 1.6]], draws=500)
    assert found.r_hat < 1.03 and found.ess > 300
    assert abs(c.difference(found.group.mean().mu, c.circular_mean(mus))) < 0.1
    assert found.typical_kappa.mean() == approx(np.exp(np.log(kappas).mean()), rel=0.1)
    assert found.log_kappa_sd.mean() == approx(np.log(kappas).std(), abs=0.08)
    assert 0.1 < found.recordings[-1].mean().mu < 0.9
    assert [r.mean().kappa for r in found.recordings[:-1]] == approx(kappas, rel=0.3)
