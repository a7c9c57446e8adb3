import numpy as np
import pytest
from pytest import approx
from scipy import stats

from stream_engine import circular as c

CLOCK = np.arange(1000) * 2 * np.pi / 100


def test_the_phase_of_a_cosine_is_its_argument_whatever_its_scale():
    phase = c.hilbert_phase(500 + 30 * np.cos(CLOCK + 0.3))
    assert np.abs(c.difference(phase, CLOCK + 0.3)).max() < 1e-9
    assert phase.min() >= 0 and phase.max() < 2 * np.pi


def test_short_gaps_are_filled_and_long_ones_stay_unknown():
    signal = np.cos(CLOCK)
    signal[:2] = signal[100:105] = signal[600:650] = np.nan
    filled, phase = c.fill_gaps(signal), c.hilbert_phase(signal)
    assert filled[100:105] == approx(np.cos(CLOCK[100:105]), abs=1e-3)
    assert np.flatnonzero(np.isnan(phase)).tolist() == [0, 1, *range(600, 650)]
    assert np.abs(c.difference(phase, CLOCK)[80:400]).max() < 0.1
    assert np.isnan(signal[100]), "the caller's array is left alone"


def test_a_gap_in_a_phase_is_bridged_along_the_shorter_arc():
    assert c.bridge_gaps([-0.1, np.nan, 0.3]) == approx([2 * np.pi - 0.1, 0.1, 0.3])


def test_outliers_are_clipped_or_weighed_down():
    angles = np.array([-0.1, 0.1] * 50 + [2.5, -2.5])
    assert c.clip_outliers(angles)[-3:] == approx([0.1, np.pi / 2, 3 * np.pi / 2])
    assert c.outlier_weights(angles, 2) == approx(np.exp(2 * (np.cos(angles) - 1)))


def test_smoothing_is_a_circular_mean():
    angles = np.random.default_rng(0).vonmises(0, 2, 20)
    assert c.smooth_phase(angles)[7] == approx(stats.circmean(angles[5:10]))
    assert c.circular_mean(angles) == approx(stats.circmean(angles))


def test_wrapping_never_gives_a_whole_turn():
    assert c.wrap(-1e-20) == 0


@pytest.mark.parametrize("signal", [[], [3, 3, 3], [np.nan] * 4, np.ones((3, 3))])
def test_a_signal_without_a_phase_is_refused(signal):
    with pytest.raises(c.BadData):
        c.hilbert_phase(signal)
