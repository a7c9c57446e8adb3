"""The beats that a fit is given, and the three ways to prepare them."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from stream_drivers.errors import UserError
from stream_drivers.readings import Floats

Recipe = Literal["clean", "paper", "package", "none"]
LEAST_BEATS = 20
MAD_TO_SD = 1.4826


class NoBout(UserError):
    """The beats hold no effort and recovery. Its text says why."""


@dataclass(frozen=True)
class Beats:
    """RR intervals, each at the session time of the beat that ends it."""

    t_min: Floats
    rr_ms: Floats
    from_heart_rate: bool = False  # 60,000 / a reported heart rate, for want of intervals

    @classmethod
    def of(cls, rr_ms: ArrayLike, t_min: ArrayLike | None = None) -> Self:
        """Without times, the clock is the intervals' running sum. A NaN interval is left out."""
        rr = np.asarray(rr_ms, float)
        t = np.nancumsum(rr) / 60_000 if t_min is None else np.asarray(t_min, float)
        if rr.ndim != 1 or t.shape != rr.shape:
            raise UserError("a fit needs one list of intervals, and one time for each")
        known = np.flatnonzero(np.isfinite(t + rr) & (rr > 0))
        order = known[np.argsort(t[known], kind="stable")]
        return cls(t[order], rr[order])

    def __len__(self) -> int:
        return len(self.rr_ms)

    def __getitem__(self, which: slice | NDArray[np.bool_]) -> Self:
        return replace(self, t_min=self.t_min[which], rr_ms=self.rr_ms[which])

    @property
    def span_min(self) -> tuple[float, float]:
        return float(self.t_min[0]), float(self.t_min[-1])

    def between(self, start_min: float, end_min: float) -> Self:
        return self[self.t_min.searchsorted(start_min) : self.t_min.searchsorted(end_min, "right")]

    def binned(self, width_min: float) -> tuple[Floats, Floats, Floats]:
        """The mean time, the mean interval and the count of the beats in each bin that has any."""
        firsts = np.flatnonzero(np.diff((self.t_min - self.t_min[0]) // width_min, prepend=-1))
        counts = np.diff(firsts, append=len(self)).astype(float)
        t_min, rr_ms = (np.add.reduceat(each, firsts) / counts for each in (self.t_min, self.rr_ms))
        return t_min, rr_ms, counts


def prepare(beats: Beats, recipe: Recipe = "clean", seed: int = 0) -> Beats:
    """Unlike the paper and its package, no recipe moves a beat in time."""
    if recipe == "clean":
        return _clean(beats)
    if recipe == "paper":
        return _filtered(beats)
    if recipe == "package":
        return _replace_ectopic(beats, seed)
    if recipe == "none":
        return _enough(beats)
    raise UserError(f"no preprocessing is called {recipe!r}: use clean, paper, package or none")


def _enough(beats: Beats) -> Beats:
    if len(beats) < LEAST_BEATS:
        raise NoBout(f"no bout: {len(beats)} usable beats are too few to fit")
    return beats


def _within(beats: Beats, low_ms: float, high_ms: float) -> Beats:
    return _enough(beats[(beats.rr_ms >= low_ms) & (beats.rr_ms <= high_ms)])


def _clean(beats: Beats) -> Beats:
    """Keep what is within 20% of the median of the 11 around it."""
    beats = _within(beats, 250, 2000)
    # On a coarse grid, 11 rows would span the whole effort.
    reach = int(0.51 / max(float(np.median(np.diff(beats.t_min))), 0.1))
    around = sliding_window_view(np.pad(beats.rr_ms, reach, "reflect"), 2 * reach + 1)
    return _enough(beats[np.abs(beats.rr_ms / np.sort(around)[:, reach] - 1) <= 0.2])


def _filtered(beats: Beats) -> Beats:
    """The paper's: 400-1200 ms, 20 minutes, a low-pass both ways, and five beats off each end."""
    from scipy.signal import butter, filtfilt

    beats = _within(beats, 400, 1200)
    beats = _enough(beats.between(-np.inf, beats.t_min[0] + 20))
    return _enough(replace(beats, rr_ms=filtfilt(*butter(3, 0.1), beats.rr_ms))[5:-5])


def _replace_ectopic(beats: Beats, seed: int) -> Beats:
    """CardioCurveR's: a beat 2 scaled MADs off a loess becomes the loess's value plus noise."""
    beats = _within(beats, 250, 2000)
    trend = _loess(beats.rr_ms, span=0.25)
    errors = beats.rr_ms - trend
    mad = MAD_TO_SD * np.median(np.abs(errors - np.median(errors)))
    stand_ins = np.random.default_rng(seed).normal(trend, mad)
    return replace(beats, rr_ms=np.where(np.abs(errors) > 2 * mad, stand_ins, beats.rr_ms))


def _loess(values: Floats, span: float) -> Floats:
    """Local parabolas with tricube weights, by index: exact at 200 points, and straight between."""
    count = len(values)
    width = max(int(span * count), 7)
    anchors = np.unique(np.linspace(0, count - 1, 200).astype(int))
    levels = []
    for anchor in anchors:
        near = np.arange(width) + np.clip(anchor - width // 2, 0, count - width)
        offsets = (near - anchor) / np.abs(near - anchor).max()
        weights = (1 - np.abs(offsets) ** 3) ** 3
        levels.append(np.polyfit(offsets, values[near], 2, w=np.sqrt(weights))[-1])
    return np.asarray(np.interp(np.arange(count), anchors, levels))
