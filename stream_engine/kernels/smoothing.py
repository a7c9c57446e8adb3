"""Whether intervals are measured, or made from a smoothed heart rate as by some optical sensors.

Measured intervals jitter up and down, even at 190 bpm. Made ones seldom turn back at once, and
either glide or are all 60000 over a whole number.
"""

import numpy as np

from stream_drivers.jit import kernel
from stream_engine.kernels.cycle import Record, record

TOLERANCE_MS = 1.3  # of rounding to 1/1024 s, and then to 1 ms
SLOW_MS = 800.0  # longer intervals lie on whole rates by no accident of a coarse clock
SMOOTHING = record(
    ("count", "f8"),
    ("rr_ms", "f8"),
    ("step_ms", "f8"),
    ("zigzag", "f8"),  # the share of steps that reverse the one before
    ("bend_ms", "f8"),  # the mean change from step to step
    ("on_grid", "f8"),  # the evidence that every interval is that of a whole rate
    ("smoothed", "?"),
)


@kernel
def follow_smoothing(smoothing: Record, rr_ms: float) -> None:
    """Take one more interval."""
    step_ms = rr_ms - smoothing.rr_ms if smoothing.count else 0.0
    smoothing.count += 1
    gain = max(1 / smoothing.count, 1 / 48)
    smoothing.zigzag += gain * ((step_ms * smoothing.step_ms < 0) - smoothing.zigzag)
    smoothing.bend_ms += gain * (min(abs(step_ms - smoothing.step_ms), 10) - smoothing.bend_ms)
    smoothing.rr_ms, smoothing.step_ms = rr_ms, step_ms

    bpm = 60000 / rr_ms
    spacing_ms = rr_ms / bpm  # between whole rates: at high ones, every interval is near one
    if abs(bpm - np.rint(bpm)) * spacing_ms > TOLERANCE_MS:
        smoothing.on_grid = max(smoothing.on_grid - 4, 0)
    else:
        evidence = max(1 - 2 * TOLERANCE_MS / spacing_ms, 0) * (1 if step_ms else 0.4)
        smoothing.on_grid = min(smoothing.on_grid + evidence, 16)

    slack = 1.5 if smoothing.smoothed else 1.0
    glides = smoothing.zigzag < 0.05 * slack and smoothing.bend_ms < 2.5 * slack
    steady = smoothing.zigzag < 0.08 * slack or rr_ms * slack > SLOW_MS
    smoothing.smoothed = glides or (steady and smoothing.on_grid * slack > 8)
