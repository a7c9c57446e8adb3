"""The heart as a phase that drifts and diffuses, dθ = ω dt + σ dB, with one turn to a beat.

The drift says when the next beat is due, and the innovation is the phase by which the beat misses
that. It is never wrapped: a missed beat is one whole turn.
"""

import math
from typing import Any

import numpy as np

from stream_drivers.jit import kernel
from stream_engine.kernels.phase import TURN_RAD
from stream_engine.kernels.rows import floats

Record = Any  # one row of a structured array, as a kernel sees it

TINY = 1e-30  # added to what fades, because arithmetic on denormal numbers is slow
COVERAGE = 0.95  # of the window in which the next beat is due
WIDEN = 1.2
NARROW = WIDEN ** (1 - 1 / COVERAGE)  # they balance at that coverage
LEAST_SPREAD = 0.004  # about the jitter of a strap's timing
CYCLE = floats(
    "count",  # of the intervals followed since the start
    "log_ms",  # the log of the normal interval
    "normal_ms",
    "slow_log_ms",  # the same, over a minute or so
    "spread",  # the mean distance of normal intervals from `log_ms`
    "odd_share",  # of the latest beats
    "squared_rad2",  # the mean squared innovation of normal beats
    "reach",  # half the width of the next beat's window, as a share of the cycle
)


def record(*fields: tuple[Any, ...]) -> np.dtype[np.void]:
    """A kernel's state."""
    return np.dtype(list(fields), align=True)


@kernel
def clip(x: float, limit: float) -> float:
    return min(max(x, -limit), limit)


@kernel
def soft(x: float, half: float) -> float:
    """From -1 to 1, and ±0.5 at ±`half`: so that no one beat outweighs the rest."""
    return x / (abs(x) + half)


@kernel
def start(cycle: Record, log_ms: float) -> None:
    """Begin from a first guess at the interval, and unsure of it."""
    cycle.count = cycle.odd_share = 0
    cycle.log_ms = cycle.slow_log_ms = log_ms
    cycle.normal_ms = math.exp(log_ms)
    cycle.spread, cycle.squared_rad2, cycle.reach = 0.06, 0.2, 0.12


@kernel
def follow_normal(cycle: Record, log_ms: float, innovation_rad: float) -> None:
    """Learn from a normal interval."""
    cycle.count += 1
    gain = max(0.03, 1 / (cycle.count + 3))
    miss = clip(log_ms - cycle.log_ms, 0.05 + 4 * cycle.spread)
    cycle.log_ms += 0.2 * miss
    cycle.normal_ms = math.exp(cycle.log_ms)
    cycle.slow_log_ms += gain * (log_ms - cycle.slow_log_ms)
    cycle.spread = max(cycle.spread + gain * (abs(miss) - cycle.spread), LEAST_SPREAD)
    squared_rad2 = min(innovation_rad**2, 0.1 + 16 * cycle.squared_rad2)
    cycle.squared_rad2 += gain * (squared_rad2 - cycle.squared_rad2)
    cycle.odd_share = 0.9 * cycle.odd_share + TINY


@kernel
def follow_odd(cycle: Record, log_ms: float) -> None:
    """Lean towards an odd interval, and more so if they persist: the rate may have stepped."""
    cycle.count += 1
    cycle.odd_share += 0.1 * (1 - cycle.odd_share)
    cycle.log_ms += 0.03 * cycle.odd_share**2 * clip(log_ms - cycle.log_ms, 0.7)
    cycle.normal_ms = math.exp(cycle.log_ms)


@kernel
def innovation(rr_ms: float, expected_ms: float) -> float:
    """The phase in radians by which a beat is late."""
    return TURN_RAD * (rr_ms / expected_ms - 1)


@kernel
def surprise(cycle: Record, innovation_rad: float) -> float:
    """The size of an innovation, in standard deviations of what diffusion gives in one cycle."""
    return abs(innovation_rad) / math.sqrt(max(cycle.squared_rad2, (TURN_RAD * LEAST_SPREAD) ** 2))


@kernel
def calibrate(cycle: Record, innovation_rad: float) -> None:
    """Widen the window after a beat outside it and narrow it after one inside, to its coverage."""
    outside = abs(innovation_rad) > TURN_RAD * cycle.reach
    reach = cycle.reach * (WIDEN if outside else NARROW)
    cycle.reach = min(max(reach, LEAST_SPREAD), 0.9)
