"""DFA α1: the short-term exponent of detrended fluctuation analysis.

The intervals are first detrended by smoothness priors, and the boxes are whole, do not overlap,
and hold from 4 to 16 beats.
"""

import math

import numpy as np

from stream_drivers.jit import kernel
from stream_drivers.readings import Floats

SMOOTHING = 500.0  # λ of the smoothness priors
SMALLEST_BOX, LARGEST_BOX = 4, 16
LEAST_BEATS = 3 * LARGEST_BOX

_LOG_BOX = np.log(np.arange(SMALLEST_BOX, LARGEST_BOX + 1))
_SLOPE_WEIGHTS = (_LOG_BOX - _LOG_BOX.mean()) / (_LOG_BOX.var() * len(_LOG_BOX))


@kernel
def alpha1(rr_ms: Floats, work: Floats) -> float:
    """NaN for too few intervals, or ones that do not vary. `work` is 3 rows of len(rr_ms) + 2."""
    count = len(rr_ms)
    if count < LEAST_BEATS:
        return np.nan
    _trend(rr_ms, work)
    # Running sums of the profile y, of i·y and of y² give any box's residual in a few steps.
    # Each box loses its own line, so the mean of the detrended intervals need not be removed.
    sums, moments, squares = work[0], work[1], work[2]
    y = total = moment = square = 0.0
    for i in range(count):
        y += rr_ms[i] - rr_ms[0] - work[2, i]
        sums[i], moments[i], squares[i] = total, moment, square
        total, moment, square = total + y, moment + i * y, square + y * y
    sums[count], moments[count], squares[count] = total, moment, square

    slope = 0.0
    for size in range(SMALLEST_BOX, LARGEST_BOX + 1):
        used = count - count % size
        levels = tilts = 0.0
        for start in range(0, used, size):
            level = sums[start + size] - sums[start]
            tilt = moments[start + size] - moments[start] - (start + (size - 1) / 2) * level
            levels, tilts = levels + level * level, tilts + tilt * tilt
        variance = (squares[used] - levels / size - tilts * 12 / (size**3 - size)) / used
        if not variance > 1e-6:
            return np.nan
        slope += _SLOPE_WEIGHTS[size - SMALLEST_BOX] * math.log(variance) / 2
    return slope


@kernel
def _trend(rr_ms: Floats, work: Floats) -> None:
    """Solve (I + λ² D₂ᵀD₂) x = RR − RR[0] into `work[2]`, by LDLᵀ on the five diagonals."""
    count, weight = len(rr_ms), SMOOTHING**2
    near, far, x = work[0], work[1], work[2]  # L's two diagonals below its own
    near_1 = far_1 = far_2 = off_1 = z_1 = z_2 = 0.0  # of the rows one and two before
    for i in range(count):
        # Which rows of D₂ begin here, one before and two before.
        here, one_back, two_back = i < count - 2, 0 < i < count - 1, i > 1
        diagonal = 1 + weight * (here + 4 * one_back + two_back)
        inverse = 1 / (diagonal - weight * far_2 - off_1 * near_1)
        off = -2 * weight * (here + one_back) - off_1 * far_1
        z = rr_ms[i] - rr_ms[0] - far_2 * z_2 - near_1 * z_1
        near[i], far[i], x[i] = off * inverse, weight * here * inverse, z * inverse
        near_1, far_1, far_2, off_1, z_1, z_2 = near[i], far[i], far_1, off, z, z_1
    x_1 = x_2 = 0.0
    for i in range(count - 1, -1, -1):
        x_1, x_2 = x[i] - far[i] * x_2 - near[i] * x_1, x_1
        x[i] = x_1
