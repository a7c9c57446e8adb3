"""The live circular-phase detector: beats in; judged beats and a row for each second out."""

import math

from stream_drivers.jit import kernel
from stream_drivers.readings import Channel, Rows
from stream_engine.kernels.beat_queue import (
    AHEAD,
    QUEUE,
    RING,
    expected_ms,
    keep_shape,
    latest_s,
    line_up,
    line_up_shapes,
    put,
)
from stream_engine.kernels.cycle import Record, calibrate, innovation, record, surprise
from stream_engine.kernels.ecg_shapes import EXCESS, NOISINESS
from stream_engine.kernels.network import Floats32
from stream_engine.kernels.odd_beats import (
    DOUBTFUL_SHARE,
    JUDGE,
    LONGEST_MS,
    SHORTEST_MS,
    break_chain,
    find_rate,
    forget,
    label_by_shape,
    label_by_timing,
    learn,
)
from stream_engine.kernels.pedals import PEDALS, locking, place_cranks, take_crank
from stream_engine.kernels.phase import TURN_RAD, diffusion, drift
from stream_engine.kernels.rhythm import WARM_UP
from stream_engine.kernels.rows import (
    IRREGULAR,
    NO_INTERVALS,
    NOISE,
    NORMAL,
    PAUSE,
    PREMATURE,
    REGULAR,
    SMOOTHED,
    VENTRICULAR,
    WARMING_UP,
    floats,
)
from stream_engine.kernels.smoothing import follow_smoothing

STALE_S = 5.0  # with no beat, after which nothing more is waited for or said
RESUME = 8  # beats in a row, before a rhythm is told again
FORGET_S = 20.0  # with no beat, after which the rate and the rhythm are learned afresh
NOISY_SHARE = 0.35  # of the latest intervals being the sensor's faults
NOISY_ECG = 0.14  # at which beats are still given, but too many are wrong to tell a rhythm

ROW = floats(
    *("phase_rad", "phase_drift_rad_s", "phase_diffusion_rad2_s"),
    *("next_beat_from_s", "next_beat_to_s", "pedal_locking", "pedal_locking_chance"),
    "rhythm",
)
DETECTOR = record(
    ("queue", QUEUE),
    ("judge", JUDGE),
    ("pedals", PEDALS),
    ("expected_ms", "f8"),  # the next interval
    ("known_s", "f8"),  # of the latest beat
    ("ecg_from_s", "f8"),  # the span over which an ECG has been coming
    ("ecg_to_s", "f8"),
    ("noisiness", "f8"),  # of that ECG
    ("unbroken", "i8"),  # beats since it was last stale
    ("odd_count", "i8"),
    ("could_tell", "?"),  # whether it has had enough real intervals for that count to mean much
)


@kernel
def score_next(detector: Record, rr_ms: float) -> float:
    """How surprising it would be if the next interval were `rr_ms`."""
    if not (detector.judge.has_rate and rr_ms >= 0):
        return 0.0
    return surprise(detector.judge.cycle, innovation(min(rr_ms, 1e6), detector.expected_ms))


@kernel
def _judge_oldest(detector: Record, networks: Record, known_s: float, out: Record) -> None:
    """Write the `JUDGED` row of the beat that has waited longest."""
    queue, judge = detector.queue, detector.judge
    at = queue.judged % RING
    out.beat_s, out.rr_ms, out.follows = queue.beat_s[at], queue.rr_ms[at], queue.follows[at]
    out.known_s, out.score, out.label = known_s, queue.score[at], NORMAL
    if not math.isnan(out.rr_ms):
        if not judge.has_rate:
            judge.cycle.log_ms = queue.log_ms[at]
            line_up(queue, judge)
            find_rate(judge)
        if not out.follows:
            break_chain(judge)
        line_up(queue, judge)
        label = label_by_timing(judge, networks.timing)
        detector.noisiness = 0
        if queue.from_ecg[at]:
            line_up_shapes(queue, judge)
            label = label_by_shape(judge, networks.shapes, label)
            out.score = max(out.score, math.exp(judge.shapes[1, EXCESS] / 2))
            detector.noisiness, judge.smoothing.smoothed = judge.shapes[2, NOISINESS], False
        elif label == NORMAL:
            follow_smoothing(judge.smoothing, out.rr_ms)
        out.label = learn(judge, label, queue.innovation_rad[at], networks.rhythm)
        detector.odd_count += out.label in (PREMATURE, VENTRICULAR, PAUSE)
    queue.judged += 1


@kernel
def take_beat(detector: Record, networks: Record, beat: Record, out: Record) -> bool:
    """Take a `BEAT` row. If an earlier beat was waiting for it, write its `JUDGED` row."""
    queue, judge = detector.queue, detector.judge
    if beat.known_s - detector.known_s > FORGET_S:
        forget(judge)
    detector.unbroken = 1 + detector.unbroken * (beat.known_s - detector.known_s <= STALE_S)
    detector.known_s, innovation_rad = beat.known_s, 0.0
    if judge.has_rate and SHORTEST_MS <= beat.rr_ms <= LONGEST_MS:
        innovation_rad = innovation(beat.rr_ms, detector.expected_ms)
        calibrate(judge.cycle, innovation_rad)
    put(queue, beat, innovation_rad, score_next(detector, beat.rr_ms))
    due = bool(queue.taken - queue.judged > AHEAD)
    if due:
        _judge_oldest(detector, networks, beat.known_s, out)
    detector.expected_ms = expected_ms(queue, judge.cycle)
    return due


@kernel
def _take_reading(detector: Record, reading: Record, t_s: float, reads_ecg: bool) -> None:
    if reading.channel == Channel.CRANK and reading.value > 0:
        take_crank(detector.pedals, reading.t_s - reading.age_s)
    elif reading.channel == Channel.ECG_MV and reads_ecg:
        if t_s - detector.ecg_to_s > STALE_S:
            detector.ecg_from_s = t_s
        detector.ecg_to_s = t_s


@kernel
def rhythm_at(detector: Record, t_s: float) -> int:
    judge = detector.judge
    stale = not detector.unbroken or t_s - detector.known_s > STALE_S
    if stale or detector.unbroken < RESUME:
        if detector.ecg_to_s and t_s - detector.ecg_to_s <= 2:  # an ECG, with few beats or none
            return NOISE if t_s - detector.ecg_from_s > 3 * STALE_S else WARMING_UP
        return NO_INTERVALS if stale else WARMING_UP
    if judge.fault_share > NOISY_SHARE or detector.noisiness > NOISY_ECG:
        return NOISE
    if judge.rhythm.irregular and judge.fault_share > DOUBTFUL_SHARE:
        return NOISE  # poor contact looks irregular too
    if judge.rhythm.count < WARM_UP:
        return WARMING_UP
    if judge.smoothing.smoothed:
        return SMOOTHED
    return IRREGULAR if judge.rhythm.irregular else REGULAR


@kernel
def _write_row(detector: Record, t_s: float, row: Record) -> None:
    row.rhythm = rhythm = rhythm_at(detector, t_s)
    detector.could_tell |= rhythm >= REGULAR
    fresh = t_s - detector.known_s <= STALE_S and detector.judge.has_rate
    if not fresh or rhythm in (SMOOTHED, NOISE):
        row.phase_rad = row.phase_drift_rad_s = row.phase_diffusion_rad2_s = math.nan
        row.next_beat_from_s = row.next_beat_to_s = math.nan
        row.pedal_locking = row.pedal_locking_chance = math.nan
        return
    cycle, cycle_s = detector.judge.cycle, detector.expected_ms / 1000
    beat_s = latest_s(detector.queue)
    turns = (t_s - beat_s) / cycle_s
    row.phase_rad = TURN_RAD * (turns - math.floor(turns))
    row.phase_drift_rad_s = drift(TURN_RAD, cycle_s)
    row.phase_diffusion_rad2_s = diffusion(cycle.squared_rad2, cycle_s)
    row.next_beat_from_s = beat_s + cycle_s * (1 - cycle.reach)
    row.next_beat_to_s = beat_s + cycle_s * (1 + cycle.reach)
    row.pedal_locking, row.pedal_locking_chance = locking(detector.pedals, t_s)


@kernel
def detect(
    state: Rows, networks: Rows, block: tuple[Rows, Rows, Rows, Floats32], rows: Rows, judged: Rows
) -> int:
    """Take a block's seconds, beats, readings and shapes; return how many beats were judged."""
    seconds, beats, readings, shapes = block
    detector: Record = state[0]
    queue = detector.queue
    count = beat = reading = 0
    for second in range(len(seconds)):
        t_s = seconds[second].t_s
        while beat < seconds[second].beats_end:
            if beats[beat].shape >= 0:
                keep_shape(queue, shapes[beats[beat].shape])
            count += take_beat(detector, networks[0], beats[beat], judged[count])
            beat += 1
        while t_s - detector.known_s >= STALE_S and queue.judged < queue.taken:
            _judge_oldest(detector, networks[0], t_s, judged[count])
            count += 1
        while reading < len(readings) and readings[reading].t_s <= t_s:
            _take_reading(detector, readings[reading], t_s, len(shapes) > 0)
            reading += 1
        place_cranks(detector.pedals, queue)
        _write_row(detector, t_s, rows[second])
    return count
