"""How alike two heart-rate traces run."""

import numpy as np
from numpy.typing import NDArray

from stream_drivers.jit import kernel

Trace = NDArray[np.uint8]  # 0 where there is no value


@kernel
def least_distance(a: Trace, b: Trace, first_shift: int, last_shift: int, least: int) -> float:
    """The least mean of |a[i + shift] - b[i]|; NaN if no shift gives `least` pairs of values."""
    best = np.nan
    for shift in range(first_shift, last_shift + 1):
        x, y = a[max(shift, 0) :], b[max(-shift, 0) :]
        total = pairs = 0
        for i in range(min(len(x), len(y))):
            both = (x[i] > 0) & (y[i] > 0)
            total += both * abs(np.int64(x[i]) - np.int64(y[i]))
            pairs += both
        if pairs >= least and not total / pairs >= best:
            best = total / pairs
    return best
