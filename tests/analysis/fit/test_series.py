import numpy as np
import pytest
from pytest import approx
from scipy import signal

from stream_engine.analysis.fit import Beats, NoBout, prepare, simulate

CURVE = (860, -500, 0.84, -3, -2.6, 6.7, 3.2)


def test_cleaning_drops_odd_beats_but_keeps_the_clock_and_the_fast_ones():
    rr_ms = simulate(CURVE, 5).rr_ms
    rr_ms[[100, 101, 900]] *= 0.6, 1.4, 2
    beats = Beats.of(rr_ms)
    clean = prepare(beats)
    assert clean.t_min == approx(np.delete(np.cumsum(rr_ms), [100, 101, 900]) / 60_000)
    assert clean.rr_ms.min() < 400


def test_cleaning_keeps_the_trough_of_a_coarse_grid():
    assert len(prepare(simulate(CURVE, 0, t_min=np.arange(41) / 2))) == 41


def test_the_papers_recipe():
    beats = simulate(CURVE, duration_min=25)
    kept = beats[(beats.rr_ms >= 400) & (beats.t_min <= beats.t_min[0] + 20)]
    expected = signal.sosfiltfilt(signal.butter(3, 0.1, output="sos"), kept.rr_ms)
    assert prepare(beats, "paper").rr_ms == approx(expected[5:-5])


def test_the_packages_recipe_replaces_what_strays_from_the_trend():
    trend = 800 + 200 * np.linspace(-1, 1, 500) ** 2
    rr_ms = trend + np.resize([10, -10, 0], 500)
    rr_ms[200] = 400
    mended = prepare(Beats.of(rr_ms), "package").rr_ms
    assert np.flatnonzero(mended != rr_ms).tolist() == [200]
    assert mended[200] == approx(trend[200], abs=50)


@pytest.mark.parametrize("recipe", ["clean", "paper", "package", "none"])
@pytest.mark.parametrize("rr_ms", [[], [800] * 5, [np.nan] * 50])
def test_too_few_beats_hold_no_bout(recipe, rr_ms):
    with pytest.raises(NoBout, match="too few"):
        prepare(Beats.of(rr_ms), recipe)
