"""The terms on which heart rate is regressed: a bank of filters, and the two window formulas."""

import math

import numpy as np

from stream_drivers.jit import kernel, vector_kernel
from stream_drivers.readings import Floats

UNIT_W = 200.0
MOST_W = 1000.0  # no heart answers to more, so a spike is cut here

# The bank's filters, in order: of power; of its square root; two of power that rise fast and fall
# slowly; two warm-ups that rise from 0 to 1; and one of "no reading". Two products follow them.
_EVEN_S = (4, 10, 30, 90, 300, 1200)
RISE_S = np.array([*_EVEN_S, *_EVEN_S, 15, 40, 40, 300, 60], float)
FALL_S = np.array([*_EVEN_S, *_EVEN_S, 60, 200, 40, 300, 60], float)
POWER_10S, POWER_30S, POWER_300S, POWER_1200S, WARM_300S = 1, 2, 4, 5, 15
_ROOTS, _LOPSIDED, _WARM_UPS, _SILENCE, _FILTERS = 6, 12, 14, 16, 17
TERMS = _FILTERS + 2

# The bank can leap over any of these spans in one step.
SPANS_S = np.array([1, 30, 60, 300, 1200], float)
FOR_1S, FOR_30S, FOR_60S, FOR_300S, FOR_1200S = range(5)
_RISE = 1 - np.exp(-SPANS_S[:, None] / RISE_S)
_FALL = 1 - np.exp(-SPANS_S[:, None] / FALL_S)

FORMULA_1_TERMS, FORMULA_2_TERMS = 10, 17
_NESTED_S = (15, 30, 60, 120, 240)
_EDGES_S = (0, 5, 10, 20, 30, 60, 120)
_RING_S = 256

WINDOW_FIELDS = [
    ("totals", "f8", (_RING_S, 2)),  # running sums of power and of its square, by second
    ("formula_1", "f8", (FORMULA_1_TERMS,)),
    ("formula_2", "f8", (FORMULA_2_TERMS,)),
]


@kernel
def scaled(power_w: float) -> float:
    """Power in units of `UNIT_W`. No reading is no work."""
    return min(power_w, MOST_W) / UNIT_W if power_w > 0 else 0.0


@kernel
def hold(terms: Floats, power_w: float, span: int, after: Floats) -> None:
    """Write the bank as it will be `after` this power is held for `SPANS_S[span]`."""
    x = scaled(power_w)
    root, silent = math.sqrt(x), 1.0 if math.isnan(power_w) else 0.0
    for i in range(_FILTERS):
        goal = root if _ROOTS <= i < _LOPSIDED else x
        if i >= _WARM_UPS:
            goal = silent if i == _SILENCE else 1.0
        gap = goal - terms[i]
        after[i] = terms[i] + gap * (_RISE[span, i] if gap > 0 else _FALL[span, i])
    after[_FILTERS] = after[POWER_30S] * after[POWER_30S]
    after[_FILTERS + 1] = after[POWER_30S] * after[POWER_1200S]


@vector_kernel
def dot(weights: Floats, terms: Floats) -> float:
    total = 0.0
    for i in range(len(terms)):
        total += weights[i] * terms[i]
    return total


@vector_kernel
def slide_windows(s: np.void, power_w: float) -> None:
    """Take this second's power into the terms of both formulas."""
    x, totals, now = scaled(power_w), s["totals"], s["second"]
    totals[now % _RING_S, 0] = totals[(now - 1) % _RING_S, 0] + x
    totals[now % _RING_S, 1] = totals[(now - 1) % _RING_S, 1] + x * x
    first, second = s["formula_1"], s["formula_2"]
    for i in range(5):
        first[2 * i], first[2 * i + 1] = _window(totals, now, _NESTED_S[i])
    for i in range(6):
        width_s = _EDGES_S[i + 1] - _EDGES_S[i]
        second[2 * i], second[2 * i + 1] = _window(totals, now - _EDGES_S[i], width_s)
    for i in range(5):
        second[12 + i] = abs(second[2 * i] - second[2 * i + 2])


@vector_kernel
def _window(totals: Floats, end: int, width_s: int) -> tuple[float, float]:
    """The mean and standard deviation over the seconds up to `end`."""
    last, before = end % _RING_S, (end - width_s) % _RING_S
    mean = (totals[last, 0] - totals[before, 0]) / width_s
    square = (totals[last, 1] - totals[before, 1]) / width_s
    return mean, math.sqrt(max(square - mean * mean, 0.0))
