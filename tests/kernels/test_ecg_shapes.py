import numpy as np
import pytest

from stream_engine.kernels import ecg_shapes
from stream_engine.kernels.ecg_filter import FILTER
from stream_engine.kernels.ecg_shapes import END, QRS, SHAPE, SHAPES, UNLIKE


def show(shapes, centre, guess, width=1.6, height=1.0):
    """Align and describe a Gaussian complex on a sloping baseline."""
    f, x = np.zeros(1, FILTER)[0], np.zeros(SHAPE, np.float32)
    at = np.arange(len(f["raw_mv"]))
    f["raw_mv"] = height * np.exp(-0.5 * ((at - centre) / width) ** 2) + 0.002 * at
    found, _ = ecg_shapes.align(shapes, f, guess)
    ecg_shapes.describe(shapes, 0.0, x)
    return found, x


@pytest.mark.parametrize("centre", [99.2, 100.0, 101.6])
def test_alignment_finds_a_beat_between_samples(centre):
    shapes = np.zeros(1, SHAPES)[0]
    show(shapes, 100.0, 100.0)
    assert show(shapes, centre, 100.0)[0] == pytest.approx(centre, abs=0.2)


def test_a_wide_beat_gets_its_own_template_and_numpys_distances():
    shapes = np.zeros(1, SHAPES)[0]
    for _ in range(10):
        show(shapes, 100.0, 100.0)
    _, x = show(shapes, 100.0, 100.0, width=5, height=-2)
    a, b = shapes["beat"][QRS:END], shapes["templates"][shapes["normal"]][QRS:END]
    assert np.count_nonzero(shapes["count"]) == 2
    assert np.exp(x[UNLIKE]) == pytest.approx(np.sum((a - b) ** 2) / (a @ a + b @ b), abs=0.005)
    assert 1 - x[4] ** 2 == pytest.approx(np.corrcoef(a, b)[0, 1], abs=1e-4)
