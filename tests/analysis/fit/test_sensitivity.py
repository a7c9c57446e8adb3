import numpy as np
from pytest import approx
from scipy import stats

from benchmarks import papers
from stream_engine.analysis.fit import COHORT_CI95, sobol
from stream_engine.analysis.fit.derived import evaluate


def test_the_indices_are_scipys_first_order_ones():
    t_min = np.array([2.0, 6.5, 8, 10, 18])
    laws = [stats.uniform(low, high - low) for low, high in COHORT_CI95.values()]
    np.random.seed(0)  # the keyword for a seed differs between scipy's versions
    theirs = stats.sobol_indices(func=lambda x: evaluate(t_min, x.T).T, n=4096, dists=laws)
    ours = np.array(list(sobol(t_min=t_min).over_time.values())).T
    assert ours == approx(theirs.first_order, abs=0.03)


def test_the_published_figures_come_out():
    figures = [*papers.worked_example(30), *papers.sobol_indices()]
    assert [name for name, theirs, ours, allowed in figures if abs(ours - theirs) > allowed] == []
