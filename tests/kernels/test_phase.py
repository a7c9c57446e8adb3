import numpy as np
import pytest
from scipy import stats

from stream_engine.kernels.phase import chance_length, resultant_length


def test_resultant_length_is_one_less_scipys_circular_variance():
    angles = np.random.default_rng(0).vonmises(1, 2, 200)
    length = resultant_length(np.cos(angles).sum(), np.sin(angles).sum(), 200.0)
    assert length == pytest.approx(1 - stats.circvar(angles))


@pytest.mark.parametrize("count", [6, 20, 100])
def test_uniform_angles_exceed_the_chance_length_that_often(count):
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, (20000, count))
    lengths = np.abs(np.exp(1j * angles).mean(axis=1))
    assert np.mean(lengths > chance_length(float(count), 0.05)) == pytest.approx(0.05, abs=0.006)
