import numpy as np
import pytest
from pytest import approx

from stream_engine import circular as c

rng = np.random.default_rng(1)
A = rng.uniform(-10, 10, 600)
B = A - rng.vonmises(0.4, 3, 600)


def naive(a, b, bins=30):
    known = ~np.isnan(a - b)
    a, b = a[known] % (2 * np.pi), b[known] % (2 * np.pi)
    mean = np.exp(1j * (a - b)).mean()
    p = np.histogram2d(a, b, bins, [[0, 2 * np.pi]] * 2)[0] / len(a)
    apart = np.outer(p.sum(axis=1), p.sum(axis=0))
    return abs(mean), np.angle(mean), (p[p > 0] * np.log(p[p > 0] / apart[p > 0])).sum()


def test_the_measures_match_their_definitions():
    assert (c.plv(A, B), c.dpsi(A, B), c.mutual_information(A, B)) == approx(naive(A, B))
    assert c.dpsi(A, B) == approx(0.4, abs=0.1)


@pytest.mark.parametrize("step", [1, 37, 150])
def test_each_window_matches_the_whole_measure_on_it(step):
    a = A.copy()
    a[50:70] = np.nan
    found = c.sliding_synchrony(a, B, 100, step, bins=8)
    expected = np.array([naive(a[end - 100 : end], B[end - 100 : end], 8) for end in found.ends])
    assert np.column_stack([found.plv, found.dpsi, found.mutual_information]) == approx(expected)


def test_a_window_with_no_pair_is_unknown():
    found = c.sliding_synchrony([1, 2, np.nan, np.nan, 1, 2], [1] * 6, 2, 2)
    for values in found.plv, found.dpsi, found.mutual_information:
        assert np.isnan(values).tolist() == [False, True, False]


def test_pairwise_keeps_the_sign_of_who_leads():
    lead = c.dpsi(A, B)
    assert c.pairwise(c.dpsi, np.column_stack([A, B])) == approx(np.array([[0, lead], [-lead, 0]]))


@pytest.mark.parametrize("measure", [c.plv, c.dpsi, c.mutual_information])
@pytest.mark.parametrize(("a", "b"), [([1, 2], [1]), ([], []), ([np.nan], [1])])
def test_phases_that_do_not_pair_up_are_refused(measure, a, b):
    with pytest.raises(ValueError):
        measure(a, b)
