import numpy as np
from pytest import approx
from scipy import stats

from stream_engine.analysis.fit import fit_beats, pool, simulate
from stream_engine.analysis.fit.group import random_effects


def test_exact_estimates_give_students_interval():
    rng = np.random.default_rng(0)
    means = rng.normal(50, 10, 30)
    centres, spreads = random_effects(means, np.full(30, 0.01), rng)
    expected = stats.t.interval(0.95, 29, means.mean(), stats.sem(means))
    assert np.quantile(centres, [0.025, 0.975]) == approx(expected, abs=0.3)
    assert np.median(spreads) == approx(means.std(ddof=1), rel=0.05)


def test_each_fits_own_error_is_not_taken_for_spread_and_a_vague_one_counts_little():
    rng = np.random.default_rng(0)
    means = np.append(rng.normal(50, 5, 400), 500)
    centres, spreads = random_effects(means, np.append(np.full(400, 4), 1000), rng)
    assert centres.mean() == approx(means[:-1].mean(), abs=0.05)
    assert np.median(spreads) == approx(3, abs=0.4)


def test_a_group_of_recordings():
    rests = np.linspace(750, 950, 8)
    curves = [(rest, -300, 0.8, -3, -2, 6, 3) for rest in rests]
    group = pool([fit_beats(simulate(curve, seed=k)) for k, curve in enumerate(curves)])
    assert group.mean["alpha_ms"].value == approx(850, abs=3)
    assert group.spread["alpha_ms"].low < rests.std() < group.spread["alpha_ms"].high
    assert group.spread["tau_min"].high < 0.1
