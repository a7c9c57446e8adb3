"""How closely two rhythms keep step. A pair in which either angle is missing is left out."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from stream_drivers.readings import Floats
from stream_engine.circular.angles import BadData, as_columns, require_positive
from stream_engine.kernels.circle import Ints, window_information, window_locking

MAX_BINS = 1000


@dataclass(frozen=True)
class Synchrony:
    """One value a window, NaN where it holds no pair."""

    ends: Ints  # a window is the samples [end − window, end)
    plv: Floats
    dpsi: Floats
    mutual_information: Floats


def plv(a: ArrayLike, b: ArrayLike) -> float:
    """The phase-locking value |mean(exp(i(a − b)))|: 1 if the difference never changes."""
    return _whole(_locking(*_pair(a, b))[0])


def dpsi(a: ArrayLike, b: ArrayLike) -> float:
    """The direction of that mean, in [−π, π]: positive when `a` leads."""
    return _whole(_locking(*_pair(a, b))[1])


def mutual_information(a: ArrayLike, b: ArrayLike, bins: int = 30) -> float:
    """In nats, from a joint histogram whose equal bins span the whole circle."""
    return _whole(_information(*_pair(a, b), bins))


def sliding_synchrony(
    a: ArrayLike, b: ArrayLike, window: int, step: int = 1, bins: int = 30
) -> Synchrony:
    """The three measures over `window` samples, every `step` samples."""
    require_positive(window=window, step=step)
    first, second, _, count = _pair(a, b)
    if window > count:
        raise BadData(f"a window of {window} does not fit in {count} samples")
    windows = first, second, np.arange(window, count + 1, step, dtype=np.int64), window
    return Synchrony(windows[2], *_locking(*windows), _information(*windows, bins))


def pairwise(measure: Callable[[Floats, Floats], float], phases: ArrayLike) -> Floats:
    """The matrix of a measure, such as `plv`, between all the columns."""
    rhythms = as_columns(phases).T
    values = [measure(a, b) for a, b in itertools.product(rhythms, repeat=2)]
    return np.reshape(values, (len(rhythms), -1))


def _pair(a: ArrayLike, b: ArrayLike) -> tuple[Floats, Floats, Ints, int]:
    """Both series, with the end and the length of the one window that holds them."""
    first, second = np.ascontiguousarray(a, float), np.ascontiguousarray(b, float)
    if first.ndim != 1 or first.shape != second.shape:
        raise BadData(f"expected two series of one length, not {first.shape} and {second.shape}")
    return first, second, np.array([len(first)], np.int64), len(first)


def _whole(values: Floats) -> float:
    if math.isnan(values[0]):
        raise BadData("there is no sample at which both phases are known")
    return float(values[0])


def _locking(a: Floats, b: Floats, ends: Ints, window: int) -> tuple[Floats, Floats]:
    lengths, directions = np.empty((2, len(ends)))
    window_locking(a, b, ends, window, lengths, directions)
    return lengths, directions


def _information(a: Floats, b: Floats, ends: Ints, window: int, bins: int) -> Floats:
    if not 2 <= bins <= MAX_BINS:
        raise BadData(f"bins must be from 2 to {MAX_BINS}, not {bins}")
    out = np.empty(len(ends))
    window_information(a, b, ends, window, np.zeros((bins + 1, bins + 1), np.int64), out)
    return out
