import numpy as np
import pytest

from stream_engine.coaching.metrics import dfa_alpha1
from tests.coaching import naive


def test_the_check_series():
    i = np.arange(300)
    rr_ms = 450 + 10 * np.sin(i / 5) + 5 * np.sin(1.7 * i)
    assert dfa_alpha1(rr_ms) == pytest.approx(1.2424, abs=5e-5)


@pytest.mark.parametrize("count", [48, 49, 131, 300, 511])
@pytest.mark.parametrize("wander_ms", [0, 2, 20])
def test_it_agrees_with_a_dense_solve(count, wander_ms):
    noise = np.random.default_rng(count).normal(size=(2, count))
    rr_ms = 900 + 3 * noise[0] + wander_ms * noise[1].cumsum()
    assert dfa_alpha1(rr_ms) == pytest.approx(naive.dfa_alpha1(rr_ms), abs=1e-6)


@pytest.mark.parametrize(
    "rr_ms", [[], [500, 510] * 20, [500] * 200, np.linspace(400, 600, 200), [500, np.nan] * 99]
)
def test_there_is_none_of_few_flat_or_broken_intervals(rr_ms):
    assert dfa_alpha1(rr_ms) is None
