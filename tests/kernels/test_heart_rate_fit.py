import numpy as np
import pytest
from numpy.testing import assert_allclose

from fitting.heart_rate_rides import lesson, run
from stream_engine.models.heart_rate import HeartRateMemory, HeartRateModel
from stream_engine.models.heart_rate_memory import Population, unpack
from tests.kernels.heart_rate_oracles import bank
from tests.models.heart_rate_rides import ride


def test_the_sums_and_todays_weights_agree_with_a_dense_solve():
    seconds = ride(seconds=900)
    model = HeartRateModel(HeartRateMemory())
    run(model, seconds)
    z = np.c_[np.ones(900), bank(seconds["power_w"]), seconds["hr_bpm"]]
    assert_allclose(unpack(model.lesson().filter_bank), z.T @ z, rtol=1e-9)
    equations = Population.load().prior + 900 * np.cov(z[:, 1:].T, bias=True)[:-1]
    weights = np.linalg.solve(equations[:, :-1], equations[:, -1])
    assert_allclose(model.state[0]["weights"], weights, atol=1e-6)


@pytest.mark.parametrize(
    ("field", "span", "value", "unlearned_s"),
    [
        ("hr_bpm", slice(100, 200), np.nan, 100),
        ("hr_bpm", slice(100, 101), 230, 11),  # the spike, and ten seconds of doubt
        ("hr_age_s", slice(100, 107), 4, 7),
        ("power_w", slice(100, 105), np.nan, 5),
        ("power_w", slice(100, 200), 0, 0),  # coasting is a reading
    ],
)
def test_faults_are_not_learned(field, span, value, unlearned_s):
    seconds = ride(seconds=600)
    seconds[field][span] = value
    assert lesson(seconds).filter_bank[0] == 600 - unlearned_s


def test_a_frozen_strap_is_not_learned_for_long():
    seconds = ride(seconds=600)
    seconds["hr_bpm"][200:] = seconds["hr_bpm"][199] + 1
    assert lesson(seconds).filter_bank[0] == 290
