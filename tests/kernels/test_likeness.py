import numpy as np
import pytest

from stream_engine.kernels.likeness import least_distance


@pytest.mark.parametrize("least", [1, 30, 100])
def test_it_agrees_with_the_definition(least):
    rng = np.random.default_rng(0)
    a, b = (rng.choice([0, *range(140, 150)], size).astype(np.uint8) for size in (60, 45))
    means = []
    for shift in range(-70, 71):
        pairs = [(int(a[i + shift]), int(y)) for i, y in enumerate(b) if 0 <= i + shift < len(a)]
        if len(gaps := [abs(x - y) for x, y in pairs if x and y]) >= least:
            means.append(np.mean(gaps))
    expected = pytest.approx(min(means, default=np.nan), nan_ok=True)
    assert least_distance(a, b, -70, 70, least) == expected
