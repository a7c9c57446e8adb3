import numpy as np
import pytest
from numpy.testing import assert_allclose

from stream_engine.kernels.power_terms import FOR_1S, SPANS_S, TERMS, hold
from stream_engine.models.heart_rate import HeartRateMemory, HeartRateModel
from tests.kernels.heart_rate_oracles import bank, formula_1, formula_2
from tests.models.heart_rate_rides import ride


def test_the_terms_agree_with_their_definitions():
    seconds = ride(seconds=700)
    seconds["power_w"][300:340] = np.nan
    model = HeartRateModel(HeartRateMemory())
    states = []
    for second in np.split(seconds, len(seconds)):
        model.update(second)
        states.append(model.state.copy())
    for name, oracle in ("terms", bank), ("formula_1", formula_1), ("formula_2", formula_2):
        assert_allclose(np.concatenate(states)[name], oracle(seconds["power_w"]), atol=1e-6)


@pytest.mark.parametrize("span", range(len(SPANS_S)))
@pytest.mark.parametrize("power_w", [0.0, 320.0, np.nan])
def test_a_leap_is_the_same_as_its_seconds(span, power_w):
    before = np.linspace(0.2, 0.9, TERMS)
    leapt, stepped = np.zeros(TERMS), before.copy()
    hold(before, power_w, span, leapt)
    for _ in range(int(SPANS_S[span])):
        hold(stepped, power_w, FOR_1S, stepped)
    assert_allclose(leapt, stepped, atol=1e-12)
