"""The latest beats, in rings. A beat waits here for the two after it, and is then judged."""

import math

from stream_drivers.jit import kernel
from stream_engine.kernels.cycle import Record, record
from stream_engine.kernels.ecg_shapes import SHAPE
from stream_engine.kernels.network import Floats32

AHEAD = 2
RING, SHAPE_RING = 16, 4
QUEUE = record(
    ("taken", "i8"),  # beats so far
    ("judged", "i8"),
    ("beat_s", "f8", RING),
    ("rr_ms", "f8", RING),
    ("log_ms", "f8", RING),
    ("innovation_rad", "f8", RING),
    ("score", "f8", RING),
    ("follows", "u1", RING),
    ("from_ecg", "u1", RING),
    ("shapes", "f4", (SHAPE_RING, SHAPE)),
)


@kernel
def keep_shape(queue: Record, shape: Floats32) -> None:
    """Keep the shape of the beat that is about to be put."""
    for k in range(SHAPE):
        queue.shapes[queue.taken % SHAPE_RING, k] = shape[k]


@kernel
def put(queue: Record, beat: Record, innovation_rad: float, score: float) -> None:
    """Add a `BEAT` row."""
    at, rr_ms = queue.taken % RING, beat.rr_ms
    queue.beat_s[at], queue.rr_ms[at] = beat.beat_s, rr_ms
    queue.log_ms[at] = math.nan if math.isnan(rr_ms) else math.log(min(max(rr_ms, 1), 60000))
    queue.innovation_rad[at], queue.score[at] = innovation_rad, score
    queue.follows[at], queue.from_ecg[at] = beat.follows, beat.shape >= 0
    queue.taken += 1


@kernel
def line_up(queue: Record, judge: Record) -> None:
    """Give the judge the oldest waiting interval and the next two; unknown ones count as normal."""
    known = True
    for i in range(AHEAD + 1):
        beat = queue.judged + i
        at = beat % RING
        known = known and (i == 0 or (beat < queue.taken and queue.follows[at] > 0))
        known = known and not math.isnan(queue.log_ms[at])
        judge.rr_ms[i] = queue.rr_ms[at] if known else judge.cycle.normal_ms
        judge.log_ms[i] = queue.log_ms[at] if known else judge.cycle.log_ms


@kernel
def line_up_shapes(queue: Record, judge: Record) -> None:
    """Give the judge the beat's shape and its neighbours'. It stands in for one that is unknown."""
    for i in range(3):
        beat = queue.judged + i - 1
        if not (0 <= beat < queue.taken and queue.from_ecg[beat % RING]):
            beat = queue.judged
        for k in range(SHAPE):
            judge.shapes[i, k] = queue.shapes[beat % SHAPE_RING, k]


@kernel
def expected_ms(queue: Record, cycle: Record) -> float:
    """The next interval: the normal one, brought up to date by waiting beats that look normal."""
    next_ms: float = cycle.normal_ms
    for beat in range(queue.judged, queue.taken):
        miss_ms = queue.rr_ms[beat % RING] - next_ms
        if abs(miss_ms) < (0.02 + 4 * cycle.spread) * next_ms:
            next_ms += 0.5 * miss_ms
    return next_ms


@kernel
def latest_s(queue: Record) -> float:
    return float(queue.beat_s[(queue.taken - 1) % RING]) if queue.taken else -math.inf


@kernel
def turn_at(queue: Record, t_s: float) -> float:
    """How much of its interval had passed at `t_s`, from 0 to 1; NaN if no known one holds it."""
    for beat in range(queue.taken - 1, max(queue.taken - RING, 0) - 1, -1):
        turn: float = 1 - 1000 * (queue.beat_s[beat % RING] - t_s) / queue.rr_ms[beat % RING]
        if 0 <= turn <= 1:
            return turn
    return math.nan
