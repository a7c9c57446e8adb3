"""Labels a beat from the intervals around it and, with an ECG, from its shape.

A late beat is the sensor's fault if it is a whole number of turns late. A network tells an early
beat from an extra one, from breathing and from a sprint, mostly by the rebound that follows it.
"""

import math

from stream_drivers.jit import kernel
from stream_engine.kernels.beat_features import (
    TIMING,
    WITH_SHAPE,
    describe_timing,
    describe_with_shape,
    outside_normal,
)
from stream_engine.kernels.cycle import (
    CYCLE,
    TINY,
    Record,
    follow_normal,
    follow_odd,
    record,
    start,
)
from stream_engine.kernels.ecg_shapes import MURMUR, SHAPE
from stream_engine.kernels.network import Floats32, predict
from stream_engine.kernels.rhythm import RHYTHM, follow_rhythm
from stream_engine.kernels.rows import (
    EXTRA,
    MISSED,
    NORMAL,
    PAUSE,
    PREMATURE,
    RECOVERING,
    VENTRICULAR,
)
from stream_engine.kernels.smoothing import SMOOTHING

SHORTEST_MS, LONGEST_MS = 240.0, 4000.0  # outside these, an interval is the sensor's fault
PAUSE_MS = 2400.0  # a longer one is never normal
SETTLED = 6  # intervals before a beat can be called early
LONGEST_RUN = 64  # of early beats, after which their rate is taken for the normal one
DOUBTFUL_SHARE = 0.12  # of faults, above which an odd beat is more likely the sensor's too
UNASKED = -8.0  # the log odds where the network was not run
JUDGE = record(
    ("cycle", CYCLE),
    ("rhythm", RHYTHM),
    ("smoothing", SMOOTHING),
    ("has_rate", "?"),
    ("rr_ms", "f8", 3),  # the interval to judge, and the two after it
    ("log_ms", "f8", 3),
    ("before", "f8", 3),  # the log intervals before it, latest first, without the faults
    ("shapes", "f4", (3, SHAPE)),  # of the beat before, this one and the next
    ("last_normal", "f8"),  # the log of the latest normal interval
    ("coupling", "f8"),  # the usual log interval of this heart's early beats
    ("early_share", "f8"),
    ("fault_share", "f8"),
    ("misfits", "f8"),  # a quickly fading count of faults and pauses
    ("label", "i8"),  # of the beat before
    ("run", "i8"),  # early beats in a row
    ("timing", "f4", TIMING),
    ("odds", "f4", 2),  # from those features: the log odds of an early beat, and of an extra one
    ("with_shape", "f4", WITH_SHAPE),
    ("shape_odds", "f4", 2),  # from those: of a ventricular beat, and of any ectopic one
)


@kernel
def find_rate(judge: Record) -> None:
    """Start from the median of the three intervals."""
    a, b, c = judge.log_ms
    median = max(min(a, b), min(max(a, b), c))
    judge.has_rate = math.log(SHORTEST_MS) <= median <= math.log(LONGEST_MS)
    start(judge.cycle, median if judge.has_rate else math.log(800))
    judge.last_normal, judge.run, judge.misfits = judge.cycle.log_ms, 0, 0


@kernel
def break_chain(judge: Record) -> None:
    judge.label, judge.run = NORMAL, 0
    for i in range(len(judge.before)):
        judge.before[i] = judge.cycle.log_ms


@kernel
def forget(judge: Record) -> None:
    judge.has_rate = judge.rhythm.irregular = False
    judge.rhythm.count = judge.rhythm.evidence = judge.fault_share = 0
    judge.smoothing.count = judge.smoothing.on_grid = 0


@kernel
def _may_be_early(judge: Record) -> bool:
    """A quick test that spares the network most normal beats."""
    cycle, log_ms = judge.cycle, judge.log_ms[0]
    rebounds = judge.log_ms[1] - log_ms > 0.03 + cycle.spread
    if rebounds and max(cycle.log_ms, judge.last_normal) - log_ms > 0.03:
        return True
    sudden = judge.run > 0 or judge.before[0] - log_ms > 0.12
    return bool(sudden and cycle.log_ms - log_ms > 0.08 + 3 * cycle.spread)


@kernel
def _early_label(judge: Record, network: Floats32) -> int:
    describe_timing(judge)
    predict(network, judge.timing, judge.odds)
    if judge.odds[1] > 0:
        return EXTRA
    return PREMATURE if judge.odds[0] > 0 and judge.cycle.count >= SETTLED else NORMAL


@kernel
def _late_label(judge: Record) -> int:
    """A long interval is `MISSED` if it is a whole number of cycles, or else it may be a pause."""
    cycle, log_ms = judge.cycle, judge.log_ms[0]
    if log_ms - cycle.log_ms < 0.3 or judge.run:
        return NORMAL
    turns = max(round(judge.rr_ms[0] / cycle.normal_ms), 2)
    as_one = outside_normal(judge, log_ms, judge.log_ms[1])
    as_several = outside_normal(judge, log_ms - math.log(turns), judge.log_ms[1])
    if as_several < 0.06 + 3 * cycle.spread and as_one > max(1.5 * as_several, 0.3):
        return MISSED
    return PAUSE if as_one > 0.25 + 2 * cycle.spread else NORMAL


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
    if not judge.rhythm.irregular:  # nothing is early or late where nothing is on time
        label = _early_label(judge, network) if _may_be_early(judge) else _late_label(judge)
    return PAUSE if label == NORMAL and judge.rr_ms[0] > PAUSE_MS else label


@kernel
def label_by_shape(judge: Record, network: Floats32, label: int) -> int:
    """Revise the label that timing gave, for a beat of an ECG."""
    if judge.odds[0] == UNASKED:
        describe_timing(judge)
    describe_with_shape(judge)
    predict(network, judge.with_shape, judge.shape_odds)
    if judge.cycle.count >= SETTLED:
        if judge.shape_odds[0] > 0:
            return VENTRICULAR
        if judge.shape_odds[1] > 0 and not judge.rhythm.irregular:
            return PREMATURE
    if label == MISSED and judge.shapes[1, MURMUR] < -1.4:  # nothing like a beat was there to miss
        return PAUSE
    return NORMAL if label == PREMATURE else label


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
        judge.before[2], judge.before[1], judge.before[0] = judge.before[1], judge.before[0], log_ms
        follow_rhythm(judge.rhythm, network, log_ms)

    judge.early_share += 0.02 * (early - judge.early_share) + TINY
    judge.fault_share += 0.04 * (fault - judge.fault_share) + TINY
    judge.misfits = 0.85 * judge.misfits + (fault or label == PAUSE) + TINY
    judge.label, judge.run = label, judge.run + 1 if early else 0
    # So many odd beats mean that the rate has changed, and must be found afresh.
    lost = judge.run >= LONGEST_RUN or judge.misfits > 3.2 or judge.rr_ms[0] > LONGEST_MS
    judge.has_rate = judge.has_rate and not lost
    doubtful = label in (PREMATURE, PAUSE) and judge.fault_share > DOUBTFUL_SHARE
    return RECOVERING if doubtful else label
