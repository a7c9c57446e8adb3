import numpy as np
import pytest
from scipy import signal

from fitting.beats_run import samples
from fitting.beats_simulate import ecg, sinus
from stream_engine.kernels import ecg_filter
from stream_engine.models.ecg import new_state


def filled(mv, rate_hz):
    state = new_state(rate_hz)
    f = state[0]["filter"]
    ecg_filter.restart(f, 0.0, 0.0)
    ecg_filter.resample(f, samples(mv, rate_hz))
    return f


@pytest.mark.parametrize("rate_hz", [100, 130, 360])
def test_a_sample_is_the_mean_over_its_span(rate_hz):
    mv = np.random.default_rng(0).normal(size=rate_hz + 1)
    f = filled(mv, rate_hz)
    fine = np.repeat(mv[:-1], 130).reshape(130, rate_hz)
    np.testing.assert_allclose(f["raw_mv"][:130], fine.mean(axis=1), atol=1e-6)
    np.testing.assert_allclose(
        f["t_s"][:130], (np.arange(130) + 0.5) / 130 - 0.5 / rate_hz, atol=1e-9
    )


def test_a_hump_is_the_peak_of_scipys_band_power():
    mv = ecg(sinus(1))[:250]
    f, humps = filled(mv, 130), {}
    while ecg_filter.filter_to_hump(f):
        humps[f["hump_at"]], f["hump"] = ecg_filter.height_of(f["hump"]), 0
    high, low = (
        signal.butter(2, *band, fs=130, output="sos") for band in [(5, "high"), (22, "low")]
    )
    power = signal.lfilter(np.ones(16) / 16, 1, signal.sosfilt(np.r_[high, low], mv) ** 2)
    assert humps[power.argmax()] == pytest.approx(np.log(power.max()) / 2, abs=1e-5)
