"""The circular-phase detector, called with one interval at a time and no clock."""

import math

from stream_drivers.jit import kernel
from stream_drivers.readings import Rows
from stream_engine.kernels.beats import DETECTOR, rhythm_at, score_next, take_beat
from stream_engine.kernels.cycle import Record, record
from stream_engine.kernels.rows import BEAT, JUDGED

STREAM = record(("detector", DETECTOR), ("beat", BEAT), ("judged", JUDGED), ("rhythm", "i8"))


@kernel
def score_interval(state: Rows, rr_ms: float) -> float:
    stream: Record = state[0]
    return score_next(stream.detector, rr_ms)


@kernel
def learn_interval(state: Rows, networks: Rows, rr_ms: float) -> None:
    """Take an interval. One that is not a length of time breaks the chain of beats."""
    stream: Record = state[0]
    beat = stream.beat
    if not 0 <= rr_ms < math.inf:
        beat.follows = False
        return
    beat.beat_s += rr_ms / 1000
    beat.rr_ms, beat.known_s, beat.shape = rr_ms, beat.beat_s, -1
    take_beat(stream.detector, networks[0], beat, stream.judged)
    stream.rhythm, beat.follows = rhythm_at(stream.detector, beat.known_s), True
