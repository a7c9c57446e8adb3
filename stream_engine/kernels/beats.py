"""The live circular-phase detector: beats in; judged beats and a row for each second out."""

import math

from stream_drivers.jit import kernel
from stream_drivers.readings import Channel, Rows
from stream_engine.kernels.cycle import (
    Record,
    calibrate,
    diffusion_rad2_s,
    innovation,
    record,
    start,
    surprise,
)
from stream_engine.kernels.ecg_shapes import SHAPE
from stream_engine.kernels.network import Floats32
from stream_engine.kernels.odd_beats import (
    BY_RHYTHM,
    BY_SHAPE,
    BY_TIMING,
    JUDGE,
    LONGEST_MS,
    SHORTEST_MS,
    Networks,
    is_lost,
    label_by_shape,
    label_by_timing,
    learn,
)
from stream_engine.kernels.pedals import PEDALS, WAITING, add_phase, locking, take_crank
from stream_engine.kernels.phase import TURN_RAD, drift
from stream_engine.kernels.rhythm import WARM_UP
from stream_engine.kernels.rows import NORMAL, PAUSE, PREMATURE, RECOVERING, VENTRICULAR, floats

AHEAD = 2  # beats that a beat waits for before it is judged
RING = 16
STALE_S = 5.0  # with no beat, after which nothing more is waited for or said
FORGET_S = 20.0  # with no beat, after which the rate and the rhythm are learned afresh
DOUBTFUL_SHARE, NOISY_SHARE = 0.12, 0.35  # of the latest intervals that are the sensor's faults
NO_INTERVALS, WARMING_UP, SMOOTHED, NOISE, REGULAR, IRREGULAR = range(6)

ROW = floats(
    *("phase_rad", "phase_drift_rad_s", "phase_diffusion_rad2_s"),
    *("next_beat_from_s", "next_beat_to_s", "pedal_locking", "pedal_locking_chance"),
    "rhythm",
)
DETECTOR = record(
    ("judge", JUDGE),
    ("pedals", PEDALS),
    ("taken", "i8"),  # beats so far
    ("judged", "i8"),
    ("written", "i8"),  # `JUDGED` rows of this block
    ("odd_count", "i8"),
    ("has_told", "?"),  # whether any beats could have been called odd
    ("started", "?"),
    ("known_s", "f8"),  # of the latest beat
    ("ecg_s", "f8"),  # when an ECG sample last came
    ("expected_ms", "f8"),  # the next interval
    # Rings of the latest beats.
    ("beat_s", "f8", RING),
    ("rr_ms", "f8", RING),
    ("log_ms", "f8", RING),
    ("innovation_rad", "f8", RING),
    ("score", "f8", RING),
    ("follows", "u1", RING),
    ("from_ecg", "u1", RING),
    ("shapes", "f4", (4, SHAPE)),
)


@kernel
def score_next(detector: Record, rr_ms: float) -> float:
    """How surprising it would be if the next interval were `rr_ms`."""
    if not detector.started or not math.isfinite(rr_ms):
        return 0.0
    return surprise(detector.judge.cycle, innovation(rr_ms, detector.expected_ms))


@kernel
def _expect(detector: Record) -> None:
    """Bring the normal interval up to date with those beats, not yet judged, that look normal."""
    cycle = detector.judge.cycle
    expected_ms = cycle.normal_ms
    for beat in range(detector.judged, detector.taken):
        miss_ms = detector.rr_ms[beat % RING] - expected_ms
        if abs(miss_ms) < (0.02 + 4 * cycle.spread) * expected_ms:
            expected_ms += 0.5 * miss_ms
    detector.expected_ms = expected_ms


@kernel
def _line_up(detector: Record) -> None:
    """Give the judge the oldest waiting interval and the next two; unknown ones count as normal."""
    judge, beat = detector.judge, detector.judged
    known = True
    for i in range(AHEAD + 1):
        at = (beat + i) % RING
        known = known and (i == 0 or (beat + i < detector.taken and detector.follows[at] > 0))
        known = known and not math.isnan(detector.log_ms[at])
        judge.rr_ms[i] = detector.rr_ms[at] if known else judge.cycle.normal_ms
        judge.log_ms[i] = detector.log_ms[at] if known else judge.cycle.log_ms


@kernel
def _line_up_shapes(detector: Record) -> None:
    """Give the judge the beat's shape and its neighbours'. It stands in for one that is unknown."""
    for i in range(3):
        beat = detector.judged + i - 1
        if not (0 <= beat < detector.taken and detector.from_ecg[beat % RING]):
            beat = detector.judged
        for k in range(SHAPE):
            detector.judge.shapes[i, k] = detector.shapes[beat % 4, k]


@kernel
def keep_shape(detector: Record, shape: Floats32) -> None:
    """Keep the shape of the beat that is about to be taken."""
    for k in range(SHAPE):
        detector.shapes[detector.taken % 4, k] = shape[k]


@kernel
def _start(detector: Record) -> None:
    """Start from the median of the waiting intervals, if that is a possible one."""
    judge, at = detector.judge, detector.judged % RING
    start(judge.cycle, detector.log_ms[at])
    _line_up(detector)
    a, b, c = judge.log_ms
    median = max(min(a, b), min(max(a, b), c))
    detector.started = math.log(SHORTEST_MS) <= median <= math.log(LONGEST_MS)
    start(judge.cycle, median if detector.started else math.log(800))
    judge.last_normal, judge.run, judge.misfits = judge.cycle.log_ms, 0, 0


@kernel
def _judge_oldest(detector: Record, networks: Networks, out: Record) -> None:
    judge, at = detector.judge, detector.judged % RING
    out.beat_s, out.rr_ms = detector.beat_s[at], detector.rr_ms[at]
    out.follows, out.score, out.label = detector.follows[at], detector.score[at], NORMAL
    if not math.isnan(out.rr_ms):
        if not detector.started:
            _start(detector)
        if not out.follows:
            judge.label, judge.run = NORMAL, 0
            for i in range(len(judge.before)):
                judge.before[i] = judge.cycle.log_ms
        _line_up(detector)
        label = label_by_timing(judge, networks[BY_TIMING])
        if detector.from_ecg[at]:
            _line_up_shapes(detector)
            label = label_by_shape(judge, networks[BY_SHAPE], label)
        if judge.rhythm.count >= WARM_UP:
            if not judge.smoothing.smoothed:
                detector.has_told = True
            elif label in (PREMATURE, PAUSE):
                label = NORMAL
        out.label = learn(judge, label, detector.innovation_rad[at], networks[BY_RHYTHM])
        if out.label in (PREMATURE, PAUSE) and judge.fault_share > DOUBTFUL_SHARE:
            out.label = RECOVERING  # more likely the sensor again than the heart
        detector.started = not is_lost(judge)
        detector.odd_count += out.label in (PREMATURE, VENTRICULAR, PAUSE)
    detector.judged += 1


@kernel
def _judge_waiting(
    detector: Record, networks: Networks, leave: int, t_s: float, judged: Rows
) -> None:
    while detector.taken - detector.judged > leave:
        out = judged[detector.written]
        detector.written += 1
        out.known_s = t_s
        _judge_oldest(detector, networks, out)


@kernel
def _queue(detector: Record, beat: Record) -> None:
    at, rr_ms = detector.taken % RING, beat.rr_ms
    detector.beat_s[at], detector.rr_ms[at], detector.follows[at] = beat.beat_s, rr_ms, beat.follows
    detector.log_ms[at] = math.log(min(max(rr_ms, 1), 60000)) if rr_ms == rr_ms else math.nan
    detector.score[at], detector.innovation_rad[at] = score_next(detector, rr_ms), 0
    if detector.started and SHORTEST_MS <= rr_ms <= LONGEST_MS:
        detector.innovation_rad[at] = innovation(rr_ms, detector.expected_ms)
        calibrate(detector.judge.cycle, detector.innovation_rad[at])
    detector.from_ecg[at] = beat.shape >= 0
    detector.taken += 1
    detector.known_s = beat.known_s


@kernel
def _forget(detector: Record) -> None:
    detector.started = detector.judge.rhythm.irregular = False
    detector.judge.rhythm.count = detector.judge.rhythm.evidence = detector.judge.fault_share = 0
    detector.judge.smoothing.count = detector.judge.smoothing.on_grid = 0


@kernel
def take_beat(detector: Record, networks: Networks, beat: Record, judged: Rows) -> None:
    """Take a `BEAT` row, and judge the beat that was waiting for it."""
    if beat.known_s - detector.known_s > FORGET_S:
        _forget(detector)
    _queue(detector, beat)
    _judge_waiting(detector, networks, AHEAD, beat.known_s, judged)
    _expect(detector)


@kernel
def _place_cranks(detector: Record) -> None:
    """Find the heart's phase at each crank event that now lies between two known beats."""
    pedals, latest = detector.pedals, detector.taken - 1
    while pedals.used < pedals.taken and latest >= 0:
        crank_s = pedals.crank_s[pedals.used % WAITING]
        if crank_s > detector.beat_s[latest % RING]:
            return
        pedals.used += 1
        for beat in range(latest, max(latest - RING, -1), -1):
            cycle_s = detector.rr_ms[beat % RING] / 1000
            turn = 1 - (detector.beat_s[beat % RING] - crank_s) / cycle_s
            if 0 <= turn <= 1:
                add_phase(pedals, crank_s, TURN_RAD * turn)
                break


@kernel
def _rhythm(detector: Record, t_s: float) -> int:
    if not detector.taken or t_s - detector.known_s > STALE_S:
        if detector.ecg_s == t_s > 0:  # an ECG is coming, and shows no beats
            return NOISE if t_s > STALE_S else WARMING_UP
        return NO_INTERVALS
    if detector.judge.fault_share > (
        DOUBTFUL_SHARE if detector.judge.rhythm.irregular else NOISY_SHARE
    ):
        return NOISE
    if detector.judge.rhythm.count < WARM_UP:
        return WARMING_UP
    if detector.judge.smoothing.smoothed:
        return SMOOTHED
    return IRREGULAR if detector.judge.rhythm.irregular else REGULAR


@kernel
def _write_row(detector: Record, t_s: float, row: Record) -> None:
    row.rhythm = _rhythm(detector, t_s)
    cycle, cycle_s = detector.judge.cycle, detector.expected_ms / 1000
    if row.rhythm in (NO_INTERVALS, SMOOTHED, NOISE) or not detector.started:
        row.phase_rad = row.phase_drift_rad_s = row.phase_diffusion_rad2_s = math.nan
        row.next_beat_from_s = row.next_beat_to_s = math.nan
        row.pedal_locking = row.pedal_locking_chance = math.nan
        return
    beat_s = detector.beat_s[(detector.taken - 1) % RING]
    turns = (t_s - beat_s) / cycle_s
    row.phase_rad = TURN_RAD * (turns - math.floor(turns))
    row.phase_drift_rad_s = drift(TURN_RAD, cycle_s)
    row.phase_diffusion_rad2_s = diffusion_rad2_s(cycle)
    row.next_beat_from_s = beat_s + cycle_s * (1 - cycle.reach)
    row.next_beat_to_s = beat_s + cycle_s * (1 + cycle.reach)
    row.pedal_locking, row.pedal_locking_chance = locking(detector.pedals, t_s)


@kernel
def detect(
    state: Rows,
    networks: Networks,
    block: tuple[Rows, Rows, Rows, Floats32],
    rows: Rows,
    judged: Rows,
) -> int:
    """Take a block's seconds, beats, readings and shapes; return how many beats were judged."""
    seconds, beats, readings, shapes = block
    detector: Record = state[0]
    detector.written = beat = reading = 0
    for second in range(len(seconds)):
        t_s = seconds[second].t_s
        while beat < seconds[second].beats_end:
            if beats[beat].shape >= 0:
                keep_shape(detector, shapes[beats[beat].shape])
            take_beat(detector, networks, beats[beat], judged)
            beat += 1
        if t_s - detector.known_s >= STALE_S:
            _judge_waiting(detector, networks, 0, t_s, judged)
        while reading < len(readings) and readings[reading].t_s <= t_s:
            if readings[reading].channel == Channel.CRANK and readings[reading].value > 0:
                take_crank(detector.pedals, readings[reading].t_s - readings[reading].age_s)
            elif readings[reading].channel == Channel.ECG_MV and len(shapes):
                detector.ecg_s = t_s
            reading += 1
        _place_cranks(detector)
        _write_row(detector, t_s, rows[second])
    return int(detector.written)
