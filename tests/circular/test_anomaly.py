import numpy as np
from pytest import approx

from stream_engine import circular as c


def test_the_rule_flags_a_steady_phase_that_jumps():
    phase = np.random.default_rng(0).vonmises(0, 50, 300)
    phase[100:120] += np.pi
    assert np.flatnonzero(c.phase_flags(phase)).tolist() == list(range(100, 120))


def test_the_baselines_flag_a_spike_and_a_loud_second():
    signal = np.sin(np.arange(3000) * 2 * np.pi / 100) + np.random.default_rng(0).normal(
        0, 0.01, 3000
    )
    spiked, loud = signal.copy(), signal.copy()
    spiked[700] += 2
    loud[1000:1100] *= 3
    assert np.flatnonzero(c.autoregressive_flags(spiked, deviations=5))[0] == 700
    assert np.flatnonzero(c.fourier_flags(loud, 100))[[0, -1]].tolist() == [950, 1149]


def test_in_the_study_the_rule_is_no_better_than_chance():
    scores = c.anomaly_study(runs=10)
    assert scores["everything"].precision == approx(0.05)
    assert scores["phase, 2 rad"].precision == approx(0.05, abs=0.02)
    assert scores["autoregressive"].f1 > 0.5
