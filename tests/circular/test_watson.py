import numpy as np
import pytest
from pytest import approx

from stream_engine import circular as c


@pytest.fixture
def rng():
    return np.random.default_rng(3)


@pytest.mark.parametrize("decimals", [1, 9])
def test_two_samples_match_the_definition_with_and_without_ties(rng, decimals):
    a, b = (rng.uniform(0, 6, count).round(decimals) for count in (40, 55))
    gaps = np.array([(a <= x).mean() - (b <= x).mean() for x in np.append(a, b)])
    u2 = 40 * 55 / 95 * gaps.var()
    m = np.arange(1, 99)
    p = 2 * ((-1.0) ** (m - 1) * np.exp(-2 * m**2 * np.pi**2 * u2)).sum()
    found = c.watson_two_sample(a, b)
    assert (found.u2, found.p) == approx((u2, p))
    assert c.watson_two_sample(a + 2, b + 2).u2 == approx(u2)


def test_shuffles_give_the_large_sample_five_percent_point(rng):
    found = c.watson_permutation(*rng.vonmises(0, 1, (2, 250)), permutations=4000)
    assert np.quantile(found.null, 0.95) == approx(0.187, abs=0.012)


def test_one_odd_sample_among_many_is_found(rng):
    alike = rng.vonmises(0, 2, (3, 100))
    found = c.watson_permutation(*alike)
    assert found.p > 0.05 and found.null.mean() == approx(2 / 12, rel=0.05)
    assert c.watson_permutation(*alike, rng.vonmises(0.8, 2, 100)).p == 0.001


def test_the_torus_sees_locking_that_each_rhythm_alone_hides(rng):
    free, other = rng.uniform(0, 2 * np.pi, (2, 150, 2))
    locked = np.column_stack([other[:, 0], other[:, 0] + rng.vonmises(0, 3, 150)])
    assert c.watson_permutation(free, locked).p < 0.01 < c.watson_permutation(free, other).p
    assert c.watson_uniform(locked, 199).p < 0.01 < c.watson_uniform(free, 199).p


def test_one_sample_matches_the_definition_and_keeps_its_level(rng):
    samples = rng.uniform(0, 2 * np.pi, (1500, 20))
    u = np.sort(samples[0]) / (2 * np.pi)
    u2 = ((u - (2 * np.arange(1, 21) - 1) / 40) ** 2).sum() - 20 * (u.mean() - 0.5) ** 2 + 1 / 240
    assert c.watson_uniform(samples[0]).u2 == approx(u2)
    assert np.mean([c.watson_uniform(s).p < 0.05 for s in samples]) == approx(0.05, abs=0.015)


def test_not_uniform_does_not_mean_von_mises(rng):
    one_peak, two_peaks = rng.vonmises(1, 2, 200), rng.vonmises([0, 2] * 100, 10)
    assert c.watson_uniform(two_peaks).p < 0.01
    assert c.watson_von_mises(two_peaks, 199).p < 0.01 < c.watson_von_mises(one_peak, 199).p


def test_samples_of_different_rhythms_are_refused():
    with pytest.raises(c.BadData):
        c.watson_permutation(np.ones((5, 2)), np.ones(5))
