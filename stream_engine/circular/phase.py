"""From a signal to its phase: the Hilbert transform, gaps and outliers."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stream_drivers.readings import Floats
from stream_engine.circular.angles import (
    BadData,
    as_series,
    circular_mean,
    difference,
    require_positive,
    wrap,
)

MAX_GAP = 10  # samples; across more, a spline invents a signal


def hilbert_phase(signal: ArrayLike, max_gap: int = MAX_GAP) -> Floats:
    """The angle of the analytic signal, in [0, 2π), with no filter and no padding.

    Short gaps are filled first. In a longer one the phase is NaN.
    """
    from scipy.signal import hilbert

    values = fill_gaps(signal, max_gap)
    known = ~np.isnan(values)
    if not known.any() or np.ptp(values[known]) == 0:
        raise BadData("a signal that never changes has no phase")
    # The paper also divides by the deviation, which changes no angle.
    centred = np.where(known, values - values[known].mean(), 0)
    return np.where(known, wrap(np.angle(hilbert(centred))), np.nan)


def fill_gaps(signal: ArrayLike, max_gap: int = MAX_GAP) -> Floats:
    """Fill each run of up to `max_gap` NaNs between known samples with a cubic spline."""
    values = as_series(signal)
    known, gaps = _short_gaps(values, max_gap)
    if len(gaps):
        from scipy.interpolate import CubicSpline

        values[gaps] = CubicSpline(known, values[known])(gaps)
    return values


def bridge_gaps(phase: ArrayLike, max_gap: int = MAX_GAP) -> Floats:
    """Fill each run of up to `max_gap` NaNs between known angles along the shorter arc."""
    angles = as_series(phase)
    known, gaps = _short_gaps(angles, max_gap)
    if len(gaps):
        angles[gaps] = np.interp(gaps, known, np.unwrap(angles[known]))
    return wrap(angles)


def _short_gaps(values: Floats, max_gap: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The indices of the known samples, and of the missing ones that may be filled."""
    missing = np.isnan(values)
    known, gaps = np.flatnonzero(~missing), np.flatnonzero(missing)
    if not len(gaps):
        return known, gaps
    lengths = np.diff(known, prepend=-np.inf, append=np.inf) - 1
    return known, gaps[lengths[np.searchsorted(known, gaps)] <= max_gap]


def clip_outliers(phase: ArrayLike, limit_rad: float = np.pi / 2) -> Floats:
    """Bring each angle that is further than `limit_rad` from the mean in to that distance."""
    mean = circular_mean(phase)
    return wrap(mean + np.clip(difference(as_series(phase), mean), -limit_rad, limit_rad))


def outlier_weights(phase: ArrayLike, kappa: float = 1.0) -> Floats:
    """exp(κ (cos d − 1)) at the distance d from the mean: 1 there, and least opposite it."""
    return np.asarray(np.exp(kappa * (np.cos(as_series(phase) - circular_mean(phase)) - 1)))


def smooth_phase(phase: ArrayLike, window: int = 5) -> Floats:
    """The circular mean of the `window` samples around each."""
    from scipy.ndimage import uniform_filter1d

    require_positive(window=window)
    angles = as_series(phase)
    means = uniform_filter1d(np.nan_to_num(np.exp(1j * angles)), window, mode="constant")
    return np.where(np.isnan(angles), np.nan, wrap(np.angle(means)))
