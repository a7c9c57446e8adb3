"""What the networks are told of a beat: the intervals around it and, with an ECG, its shape."""

import math

from stream_drivers.jit import kernel
from stream_engine.kernels.cycle import Record, clip, soft
from stream_engine.kernels.ecg_shapes import EXCESS, MURMUR, NOISINESS, SHAPE, UNLIKE
from stream_engine.kernels.rows import RECOVERING, VENTRICULAR

TIMING = 28  # features
CONTEXT = 10
SHARED = (0, 1, 3, 6, 7, 9, 10, 14, 15, 17, 18, 24)  # those of timing that are read with a shape
WITH_SHAPE = SHAPE + CONTEXT + len(SHARED)


@kernel
def outside_normal(judge: Record, log_ms: float, after: float) -> float:
    """How far a log interval lies outside the span of the normal ones around it."""
    normal, last = judge.cycle.log_ms, judge.last_normal
    after = normal + clip(after - normal, 0.05 + 3 * judge.cycle.spread)
    return float(max(log_ms - max(normal, last, after), min(normal, last, after) - log_ms, 0))


@kernel
def describe_timing(judge: Record) -> None:
    """Fill in `timing`. Differences of logs are given as they are, or against the usual spread."""
    cycle, x = judge.cycle, judge.timing
    normal, usual = cycle.log_ms, 4 * (cycle.spread + 0.005)
    (this, after, later), before = judge.log_ms, judge.before[0]
    for i in range(3):
        x[i] = clip(judge.log_ms[i] - normal, 0.8)
        x[3 + i] = clip(judge.before[i] - normal, 0.8)
        x[6 + i] = soft(x[i], usual)
    x[9] = soft(this - before, usual)
    x[10] = soft(after - this, usual)  # the rebound
    x[11] = soft(this - judge.last_normal, usual)
    x[12] = soft(after - later, usual)
    x[13] = soft(before - judge.before[1], usual)
    x[14] = soft(after - this, 0.1)
    x[15] = soft(this - judge.last_normal, 0.1)
    x[16] = clip(normal - cycle.slow_log_ms, 0.4)
    x[17] = soft(cycle.spread, 0.04)

    # What this heart has been doing.
    x[18] = judge.run > 0
    x[19] = soft(float(judge.run), 8.0)
    x[20] = judge.label == RECOVERING
    x[21] = soft(judge.early_share, 0.1)
    x[22] = soft(abs(this - judge.coupling), 0.1)
    x[23] = soft(abs(this - before), 0.1)

    # If the beat is an extra one, this interval and the next make one cycle.
    whole = math.log(judge.rr_ms[0] + judge.rr_ms[1])
    x[24] = clip(whole - normal, 0.8)
    x[25] = soft(abs(whole - normal), usual)
    x[26] = soft(outside_normal(judge, whole, later), 0.1)
    x[27] = soft(abs(whole - later), 0.1)


@kernel
def describe_with_shape(judge: Record) -> None:
    """Fill in `with_shape`: the beat's shape, its neighbours' and what its timing said."""
    before, shape, after = judge.shapes[0], judge.shapes[1], judge.shapes[2]
    for i in range(SHAPE):
        judge.with_shape[i] = shape[i]
    x = judge.with_shape[SHAPE:]
    x[0], x[1], x[2], x[3] = before[EXCESS], after[EXCESS], after[NOISINESS], after[MURMUR]
    x[4] = shape[UNLIKE] - min(before[UNLIKE], after[UNLIKE])
    x[5], x[6] = clip(judge.odds[0], 4.0), clip(judge.odds[1], 4.0)
    x[7] = judge.rhythm.irregular
    x[8] = judge.label == VENTRICULAR
    x[9] = abs(shape[UNLIKE] - before[UNLIKE])
    for i, feature in enumerate(SHARED):
        x[CONTEXT + i] = judge.timing[feature]
