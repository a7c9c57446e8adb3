import numpy as np
import pytest

from fitting.beats_run import intervals, run
from fitting.beats_simulate import sinus
from stream_drivers.readings import Channel, merge, series
from stream_engine.kernels.pedals import KEEP


def test_locking_is_the_fading_mean_of_the_hearts_phase_at_the_cranks():
    rr_ms, crank_s = sinus(300, 150), np.arange(2, 100, 0.799)
    rows = run(merge([intervals(rr_ms), series(Channel.CRANK, crank_s, 1)])).rows
    phase = 2 * np.pi * np.interp(crank_s, rr_ms.cumsum() / 1000, np.arange(300))
    mean = np.average(np.exp(1j * phase), weights=KEEP ** np.arange(len(phase))[::-1])
    assert rows["pedal_locking"][102] == pytest.approx(abs(mean), abs=1e-3)
