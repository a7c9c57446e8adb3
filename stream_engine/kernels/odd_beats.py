"""Labels a beat from the intervals around it and, with an ECG, from its shape.

The sensor's faults come first, by rule: they are whole turns of the phase. A network then tells an
early beat from breathing and from a sprint, mostly by the rebound that follows it.
"""

import math

from stream_drivers.jit import kernel
from stream_engine.kernels.cycle import CYCLE, Record, clip, follow_normal, follow_odd, record
from stream_engine.kernels.ecg_shapes import EXCESS, MURMUR, NOVELTY, SHAPE, UNLIKE
from stream_engine.kernels.network import Floats32, predict
from stream_engine.kernels.rhythm import RHYTHM, follow_rhythm
from stream_engine.kernels.smoothing import SMOOTHING, follow_smoothing
from stream_engine.kernels.rows import (
    EXTRA,
    MISSED,
    NORMAL,
    PAUSE,
    PREMATURE,
    RECOVERING,
    VENTRICULAR,
)

Networks = tuple[Floats32, Floats32, Floats32]
BY_RHYTHM, BY_TIMING, BY_SHAPE = range(3)  # their order

SHORTEST_MS, LONGEST_MS = 240.0, 4000.0  # outside these, an interval is the sensor's fault
PAUSE_MS = 2400.0  # a longer one is never normal
UNASKED = -8.0  # the log odds where the network was not run
SETTLED = 6  # intervals before a beat can be called early
LONGEST_RUN = 64  # of early beats, after which their rate is taken for the normal one
TIMING = 28  # features
CONTEXT = 10  # features of the beats around, for the network that reads shapes
JUDGE = record(
    ("cycle", CYCLE),
    ("rhythm", RHYTHM),
    ("smoothing", SMOOTHING),
    ("rr_ms", "f8", 3),  # the interval to judge, and the two after it
    ("log_ms", "f8", 3),
    ("before", "f8", 4),  # the log intervals before it, latest first, without the faults
    ("last_normal", "f8"),  # the log of the latest normal interval
    ("coupling", "f8"),  # the usual log interval of this heart's early beats
    ("early_share", "f8"),
    ("fault_share", "f8"),
    ("misfits", "f8"),  # a fading count of faults and pauses
    ("label", "i8"),  # of the beat before
    ("run", "i8"),  # early beats in a row
    ("timing", "f4", TIMING),
    ("odds", "f4", 2),  # the log odds of an early beat, and of an extra one
    ("shapes", "f4", (3, SHAPE)),  # of the beat before, this one and the next
    ("both", "f4", SHAPE + CONTEXT + 12),
    ("shape_odds", "f4", 2),  # the log odds of a ventricular beat, and of any ectopic one
)


@kernel
def _distance_from_neighbours(judge: Record, log_ms: float, after: float) -> float:
    """How far a log interval lies outside the span of the normal ones around it."""
    normal, last = judge.cycle.log_ms, judge.last_normal
    after = normal + clip(after - normal, 0.05 + 3 * judge.cycle.spread)
    return max(log_ms - max(normal, last, after), min(normal, last, after) - log_ms, 0)


@kernel
def _late_label(judge: Record) -> int:
    """A long interval is `MISSED` if it is a whole number of cycles, or else it may be a pause."""
    cycle, log_ms = judge.cycle, judge.log_ms[0]
    late = log_ms - cycle.log_ms
    if late < 0.3 or judge.run:
        return NORMAL
    beyond = _distance_from_neighbours(judge, log_ms, judge.log_ms[1])
    turns = max(round(judge.rr_ms[0] / cycle.normal_ms), 2)
    miss = _distance_from_neighbours(judge, log_ms - math.log(turns), judge.log_ms[1])
    if miss < 0.06 + 3 * cycle.spread and beyond > max(1.5 * miss, 0.3):
        return MISSED
    return PAUSE if beyond > 0.25 + 2 * cycle.spread else NORMAL


@kernel
def _soft(x: float) -> float:
    return x / (abs(x) + 4)


@kernel
def describe_timing(judge: Record) -> None:
    """Fill in `timing`: the intervals around the beat, against the normal one and its spread."""
    cycle, x = judge.cycle, judge.timing
    normal, unit = cycle.log_ms, 1 / (cycle.spread + 0.005)
    this, after, before = judge.log_ms[0], judge.log_ms[1], judge.before[0]
    for i in range(3):
        x[i] = clip(judge.log_ms[i] - normal, 0.8)
        x[3 + i] = clip(judge.before[i] - normal, 0.8)
        x[6 + i] = _soft(x[i] * unit)
    x[9] = _soft((this - before) * unit)
    x[10] = _soft((after - this) * unit)
    x[11] = _soft((this - judge.last_normal) * unit)
    x[12] = _soft((after - judge.log_ms[2]) * unit)
    x[13] = _soft((before - judge.before[1]) * unit)
    x[14] = _soft(40 * (after - this))
    x[15] = _soft(40 * (this - judge.last_normal))
    x[16] = clip(normal - cycle.slow_log_ms, 0.4)
    x[17] = _soft(100 * cycle.spread)
    x[18] = judge.run > 0
    x[19] = _soft(judge.run / 2)
    x[20] = judge.label == RECOVERING
    x[21] = _soft(40 * judge.early_share)
    x[22] = _soft(40 * abs(this - judge.coupling))
    x[23] = _soft(40 * abs(this - before))
    whole = math.log(judge.rr_ms[0] + judge.rr_ms[1])  # one cycle, if the beat is an extra one
    x[24] = clip(whole - normal, 0.8)
    x[25] = _soft(abs(whole - normal) * unit)
    x[26] = _soft(40 * _distance_from_neighbours(judge, whole, judge.log_ms[2]))
    x[27] = _soft(40 * abs(whole - judge.log_ms[2]))


@kernel
def may_be_early(judge: Record) -> bool:
    """A quick test that spares the network most normal beats."""
    cycle, log_ms = judge.cycle, judge.log_ms[0]
    early = max(cycle.log_ms, judge.last_normal) - log_ms
    if early > 0.03 and judge.log_ms[1] - log_ms > 0.03 + cycle.spread:  # it rebounds
        return True
    sudden = judge.run > 0 or judge.before[0] - log_ms > 0.12
    return bool(sudden and cycle.log_ms - log_ms > 0.08 + 3 * cycle.spread)


@kernel
def label_by_timing(judge: Record, network: Floats32) -> int:
    """The label that the intervals alone give."""
    judge.odds[0] = judge.odds[1] = UNASKED
    if judge.rr_ms[0] > LONGEST_MS:
        return MISSED
    if judge.label == EXTRA:
        return RECOVERING
    if judge.rr_ms[0] < SHORTEST_MS:
        return EXTRA
    label = NORMAL
    if judge.rhythm.irregular:  # nothing is early or late where nothing is on time
        pass
    elif may_be_early(judge):
        describe_timing(judge)
        predict(network, judge.timing, judge.odds)
        if judge.odds[1] > 0:
            label = EXTRA
        elif judge.odds[0] > 0 and judge.cycle.count >= SETTLED:
            label = PREMATURE
    else:
        label = _late_label(judge)
    return PAUSE if label == NORMAL and judge.rr_ms[0] > PAUSE_MS else label


@kernel
def label_by_shape(judge: Record, network: Floats32, label: int) -> int:
    """Revise the label that timing gave, for a beat of an ECG."""
    x, (before, shape, after) = judge.both, (judge.shapes[0], judge.shapes[1], judge.shapes[2])
    if judge.odds[0] == UNASKED:
        describe_timing(judge)
    for i in range(SHAPE):
        x[i] = shape[i]
    for i, feature in enumerate((0, 1, 3, 6, 7, 9, 10, 14, 15, 17, 18, 24)):
        x[SHAPE + CONTEXT + i] = judge.timing[feature]
    x = x[SHAPE:]
    x[0], x[1], x[2] = before[EXCESS], after[EXCESS], after[NOVELTY]
    x[3] = shape[UNLIKE] - min(before[UNLIKE], after[UNLIKE])
    x[4] = after[MURMUR]
    x[5], x[6] = clip(judge.odds[0], 4.0), clip(judge.odds[1], 4.0)
    x[7] = judge.rhythm.irregular
    x[8] = judge.label == VENTRICULAR
    x[9] = abs(shape[UNLIKE] - before[UNLIKE])
    predict(network, judge.both, judge.shape_odds)
    if judge.shape_odds[0] > 0 and judge.cycle.count >= SETTLED:
        return VENTRICULAR
    if judge.shape_odds[1] > 0 and judge.cycle.count >= SETTLED and not judge.rhythm.irregular:
        return PREMATURE
    if label == MISSED and shape[MURMUR] < -1.4:  # nothing like a beat was there to miss
        return PAUSE
    return NORMAL if label == PREMATURE else label


@kernel
def is_lost(judge: Record) -> bool:
    """Whether the rate has evidently changed, so that it must be found afresh."""
    return bool(judge.run >= LONGEST_RUN or judge.misfits > 3.2 or judge.rr_ms[0] > LONGEST_MS)


@kernel
def learn(judge: Record, label: int, innovation_rad: float, network: Floats32) -> int:
    """Move on past a beat, and return its final label."""
    cycle, log_ms = judge.cycle, judge.log_ms[0]
    early = label in (PREMATURE, VENTRICULAR)
    fault = label in (MISSED, EXTRA) or judge.label == EXTRA
    if label == NORMAL and judge.run:
        label = RECOVERING
    if label == NORMAL:
        follow_normal(cycle, log_ms, innovation_rad)
        judge.last_normal = log_ms
    else:
        follow_odd(cycle, cycle.log_ms if fault else log_ms)
    if early:
        judge.coupling += (0.3 if judge.coupling else 1) * (log_ms - judge.coupling)
    if not fault:
        for i in range(3, 0, -1):
            judge.before[i] = judge.before[i - 1]
        judge.before[0] = log_ms
        follow_rhythm(judge.rhythm, network, log_ms)
        follow_smoothing(judge.smoothing, judge.rr_ms[0])
    judge.early_share += 0.02 * (early - judge.early_share)
    judge.fault_share += 0.04 * (fault - judge.fault_share)
    judge.run = judge.run + 1 if early else 0
    judge.misfits = 0.85 * judge.misfits + (fault or label == PAUSE)
    judge.label = label
    return label
