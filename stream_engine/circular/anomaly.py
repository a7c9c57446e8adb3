"""The paper's anomaly rule, its two baselines, and the simulation that compares them.

They are here to be studied. None of them finds odd heartbeats: the live detector does that.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from stream_drivers.readings import Floats
from stream_engine.circular.angles import (
    BadData,
    as_series,
    circular_mean,
    difference,
    require_positive,
)
from stream_engine.circular.phase import hilbert_phase, smooth_phase
from stream_engine.kernels.phase import TURN_RAD

Flags = NDArray[np.bool_]
STUDY_S, STUDY_HZ = 10, 360


@dataclass(frozen=True)
class Detection:
    """How a rule's flags match the truth, sample by sample."""

    precision: float
    recall: float
    f1: float
    accuracy: float

    @classmethod
    def of(cls, flags: Flags, truth: Flags) -> "Detection":
        hits, flagged, odd = int((flags & truth).sum()), int(flags.sum()), int(truth.sum())
        f1 = 2 * hits / max(flagged + odd, 1)
        return cls(hits / max(flagged, 1), hits / max(odd, 1), f1, float((flags == truth).mean()))


def phase_flags(phase: ArrayLike, threshold_rad: float = 2.0, window: int = 5) -> Flags:
    """The paper's rule: flag where the smoothed phase is far from the mean of the whole."""
    smoothed = smooth_phase(phase, window)
    return np.abs(difference(smoothed, circular_mean(smoothed))) > threshold_rad


def autoregressive_flags(signal: ArrayLike, order: int = 5, deviations: float = 2.0) -> Flags:
    """Flag where a least-squares AR model errs by more than so many of its deviations."""
    require_positive(order=order)
    lagged = sliding_window_view(_gapless(signal, least=2 * order + 2), order + 1)
    past = np.column_stack([lagged[:, :-1], np.ones(len(lagged))])
    errors = lagged[:, -1] - past @ np.linalg.lstsq(past, lagged[:, -1])[0]
    return np.append(np.zeros(order, bool), np.abs(errors) > deviations * errors.std())


def fourier_flags(signal: ArrayLike, window: int, deviations: float = 2.0) -> Flags:
    """Flag each window, of those that overlap by half, whose spectral power stands out."""
    require_positive(window=window)
    values, step = _gapless(signal, least=window), max(window // 2, 1)
    power = (sliding_window_view(values, window)[::step] ** 2).sum(axis=1)  # by Parseval
    flags = np.zeros(len(values), bool)
    for start in step * np.flatnonzero(np.abs(power - power.mean()) > deviations * power.std()):
        flags[start : start + window] = True
    return flags


def _gapless(signal: ArrayLike, least: int) -> Floats:
    values = as_series(signal)
    if len(values) < least or np.isnan(values).any():
        raise BadData(f"this needs at least {least} samples, with no gaps")
    return values


def anomaly_study(
    noise_sd: float = 0.1,
    shift_rad: float = np.pi,
    share: float = 0.05,
    runs: int = 100,
    seed: int = 0,
) -> dict[str, Detection]:
    """Score each rule on 10 s of a noisy 1 Hz sine whose phase is shifted in `share` of samples.

    `everything` flags every sample: a rule that does no better has found nothing.
    """
    require_positive(runs=runs, share=share)
    rng = np.random.default_rng(seed)
    clock = TURN_RAD * np.arange(STUDY_S * STUDY_HZ) / STUDY_HZ
    truth = rng.permuted(np.tile(np.arange(len(clock)) < share * len(clock), (runs, 1)), axis=1)
    signals = np.sin(clock + shift_rad * truth) + rng.normal(0, noise_sd, truth.shape)
    phases = [hilbert_phase(signal) for signal in signals]
    flags = {
        "phase, 2 rad": [phase_flags(phase, 2) for phase in phases],
        "phase, 3 rad": [phase_flags(phase, 3) for phase in phases],
        "autoregressive": [autoregressive_flags(signal) for signal in signals],
        "fourier": [fourier_flags(signal, STUDY_HZ) for signal in signals],
        "everything": list(np.ones_like(truth)),
    }
    return {rule: Detection.of(np.array(found), truth) for rule, found in flags.items()}
