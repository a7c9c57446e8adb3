"""The loops of `stream_engine.circular`: synchrony, Watson's U² and the coupled phase SDE."""

import math

import numpy as np
from numpy.typing import NDArray

from stream_drivers.jit import kernel, vector_kernel
from stream_drivers.readings import Floats
from stream_engine.kernels.phase import TURN_RAD, resultant_length

Ints = NDArray[np.int64]


@vector_kernel
def _unit_vector(angle: float) -> tuple[float, float]:
    """The cosine and sine, to 1e-14. Unlike calls to libm, this arithmetic vectorises."""
    turns = angle / TURN_RAD
    x = (turns - np.floor(turns + 0.5)) * (TURN_RAD / 8)
    s = x * x  # Taylor's series for an eighth of the angle, which is then doubled three times
    sin = x * (1 - s / 6 * (1 - s / 20 * (1 - s / 42 * (1 - s / 72 * (1 - s / 110)))))
    cos = 1 - s / 2 * (1 - s / 12 * (1 - s / 30 * (1 - s / 56 * (1 - s / 90 * (1 - s / 132)))))
    for _ in range(3):
        sin, cos = 2 * sin * cos, cos * cos - sin * sin
    return cos, sin


@vector_kernel
def _resultant(a: Floats, b: Floats) -> tuple[float, float, int]:
    cos_sum, sin_sum, count = 0.0, 0.0, 0
    for i in range(len(a)):
        cos, sin = _unit_vector(a[i] - b[i])
        known = cos == cos
        cos_sum += cos if known else 0.0
        sin_sum += sin if known else 0.0
        count += known
    return cos_sum, sin_sum, count


@kernel
def window_locking(
    a: Floats, b: Floats, ends: Ints, window: int, lengths: Floats, directions: Floats
) -> None:
    """The length and direction of mean(exp(i(a − b))) in the `window` before each of `ends`."""
    first = last = count = 0
    cos_sum = sin_sum = 0.0
    for k, end in enumerate(ends):
        come = _resultant(a[last:end], b[last:end])
        gone = _resultant(a[first : end - window], b[first : end - window])
        cos_sum += come[0] - gone[0]
        sin_sum += come[1] - gone[1]
        count += come[2] - gone[2]
        first, last = end - window, end
        lengths[k] = resultant_length(cos_sum, sin_sum, float(count)) if count else math.nan
        directions[k] = math.atan2(sin_sum, cos_sum) if count else math.nan


@kernel
def _bin(angle: float, bins: int) -> int:
    turns = angle / TURN_RAD
    return min(int((turns - np.floor(turns)) * bins), bins - 1)


@kernel
def _tally(a: float, b: float, change: int, counts: Ints) -> None:
    """Count a pair in or out of a joint histogram whose last row and column are its margins."""
    if math.isfinite(a - b):
        bins = len(counts) - 1
        row, column = _bin(a, bins), _bin(b, bins)
        counts[row, column] += change
        counts[row, bins] += change
        counts[bins, column] += change
        counts[bins, bins] += change


@kernel
def _information(counts: Ints) -> float:
    bins = len(counts) - 1
    total, information = counts[bins, bins], 0.0
    for row in range(bins):
        for column in range(bins):
            count = counts[row, column]
            if count:
                independent = counts[row, bins] / total * counts[bins, column]
                information += count * math.log(count / independent)
    return max(information, 0.0) / total if total else math.nan


@kernel
def window_information(
    a: Floats, b: Floats, ends: Ints, window: int, counts: Ints, out: Floats
) -> None:
    """The mutual information of the `window` pairs before each of `ends`; `counts` starts at 0."""
    first = last = 0
    for k, end in enumerate(ends):
        for i in range(last, end):
            _tally(a[i], b[i], 1, counts)
        for i in range(first, end - window):
            _tally(a[i], b[i], -1, counts)
        first, last = end - window, end
        out[k] = _information(counts)


@kernel
def watson(labels: Ints, orders: Ints, ties: Floats, sizes: Ints) -> float:
    """The many-sample U² of the pooled angles, summed over views of them.

    A row of `orders` sorts one view. `ties` is the length of a run of equals at its last, else 0.
    """
    total, u2 = len(labels), 0.0
    mirrored = len(sizes) == 2  # the second sample's gaps are then minus the first's
    for view in range(len(orders)):
        for sample in range(1 if mirrored else len(sizes)):
            size, gap, gaps, squares = sizes[sample], 0, 0.0, 0.0
            for rank in range(total):
                gap += total * (labels[orders[view, rank]] == sample) - size
                gaps += ties[view, rank] * gap
                squares += ties[view, rank] * gap * gap
            weight = 1 / size + (1 / sizes[1] if mirrored else 0)
            u2 += weight * (squares - gaps * gaps / total) / float(total) ** 3
    return u2


@kernel
def shuffle_watson(
    labels: Ints, orders: Ints, ties: Floats, sizes: Ints, rng: np.random.Generator, out: Floats
) -> None:
    """Fill `out` with `watson`, shuffling the labels before each."""
    for k in range(len(out)):
        for i in range(1, len(labels)):
            j = int(rng.random() * (i + 1))
            labels[i], labels[j] = labels[j], labels[i]
        out[k] = watson(labels, orders, ties, sizes)


@kernel
def integrate_phases(paths: Floats, pulls: Floats) -> None:
    """Euler–Maruyama in place. Each path holds its start, then its steps without the coupling."""
    for path in paths:
        for step in range(1, len(path)):
            before = path[step - 1]
            for i in range(len(before)):
                path[step, i] += before[i]
                for j in range(len(before)):
                    if pulls[i, j]:
                        path[step, i] += pulls[i, j] * math.sin(before[j] - before[i])
