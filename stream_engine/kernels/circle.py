"""The loops of `stream_engine.circular`: synchrony, Watson's U² and the coupled phase SDE."""

import math

import numpy as np
from numpy.typing import NDArray

from stream_drivers.jit import kernel
from stream_drivers.readings import Floats
from stream_engine.kernels.phase import TURN_RAD, resultant_length

Ints = NDArray[np.int64]


@kernel
def _resultant(angles: Floats) -> tuple[float, float, int]:
    cos_sum, sin_sum, count = 0.0, 0.0, 0
    for angle in angles:
        if math.isfinite(angle):
            cos_sum += math.cos(angle)
            sin_sum += math.sin(angle)
            count += 1
    return cos_sum, sin_sum, count


@kernel
def window_locking(
    angles: Floats, ends: Ints, window: int, lengths: Floats, directions: Floats
) -> None:
    """The length and direction of mean(exp(iθ)) over the `window` angles before each of `ends`."""
    first = last = count = 0
    cos_sum = sin_sum = 0.0
    for k, end in enumerate(ends):
        come, gone = _resultant(angles[last:end]), _resultant(angles[first : end - window])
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
def add_watson(labellings: Ints, order: Ints, ties: Ints, sizes: Ints, out: Floats) -> None:
    """Add to `out` the many-sample U² of each labelling of the pooled angles.

    `order` sorts the angles. `ties` is the length of a run of equal angles at its last, else 0.
    """
    total = len(order)
    for k, labels in enumerate(labellings):
        for sample, size in enumerate(sizes):
            seen, gaps, squares = 0, 0.0, 0.0
            for rank in range(total):
                seen += labels[order[rank]] == sample
                gap = float(seen * total - (rank + 1) * size)
                gaps += ties[rank] * gap
                squares += ties[rank] * gap * gap
            out[k] += (squares - gaps * gaps / total) / (size * float(total) ** 3)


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
