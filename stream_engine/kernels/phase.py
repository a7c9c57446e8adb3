"""Formulas of circular statistics, on sums, so that they serve a stream and an array alike."""

import math

from stream_drivers.jit import kernel

TURN_RAD = 2 * math.pi


@kernel
def drift(total_rad: float, total_s: float) -> float:
    """ω of dθ = ω dt + σ dB in rad/s, from the sum of the phase's steps and of their durations."""
    return total_rad / total_s


@kernel
def diffusion(squared_misses_rad2: float, total_s: float) -> float:
    """σ² in rad²/s, from the sum of (Δθ − ω Δt)² over the steps and the sum of their durations."""
    return squared_misses_rad2 / total_s


@kernel
def resultant_length(cos_sum: float, sin_sum: float, count: float) -> float:
    """|mean(exp(iθ))|, from 0 to 1. Of differences in phase, it is the phase-locking value."""
    return min(math.hypot(cos_sum, sin_sum) / count, 1.0)


@kernel
def chance_length(count: float, p: float) -> float:
    """The resultant length that `count` independent, uniform angles exceed with probability `p`.

    It inverts Zar's approximation to Rayleigh's test: p = exp(√(1 + 4n + 4(n² − R²)) − 1 − 2n).
    """
    log_p = math.log(p)
    squared = -log_p * (log_p + 2 + 4 * count) / 4
    return min(math.sqrt(squared) / count, 1.0) if squared > 0 else 1.0
