import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from fitting.beats_simulate import fibrillation
from stream_engine.kernels.rhythm import LIKES, RHYTHM, follow_rhythm
from stream_engine.models.beats_networks import fitted


def test_the_nearest_like_is_that_of_a_plain_search():
    rhythm, log_ms = np.zeros(1, RHYTHM)[0], np.log(fibrillation(200))
    triples = sliding_window_view((1000 * log_ms).astype(int), 3)
    for i, value in enumerate(log_ms):
        follow_rhythm(rhythm, fitted()["rhythm"][0], value)
        if i > LIKES + 4:
            distance = np.abs(triples[i - 3 - LIKES : i - 3] - triples[i - 2]).sum(axis=1).min()
            assert rhythm["signs"][0] == pytest.approx(distance / (distance + 80))
