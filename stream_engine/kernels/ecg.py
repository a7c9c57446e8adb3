"""Causal R peaks: each hump in the QRS band's power is a beat or not, 200 ms after its top.

It follows Pan and Tompkins (1985) up to the humps. It differs in that nothing searches back: a
network weighs each hump's height and shape with the heart's phase, so a weak hump passes when a
beat is due and a T wave does not.
"""

import math

from stream_drivers.jit import kernel
from stream_drivers.readings import Rows
from stream_engine.kernels.cycle import Record, clip, record
from stream_engine.kernels.ecg_filter import (
    FILTER,
    centre_of_hump,
    filter_to_hump,
    height_of,
    resample,
    restart,
    slot,
    time_of,
)
from stream_engine.kernels.ecg_shapes import (
    CENTRE,
    LENGTH,
    MURMUR,
    NOISINESS,
    SHAPE,
    SHAPES,
    align,
    describe,
)
from stream_engine.kernels.network import Floats32, predict

LEARN_S = 1.5  # of signal in which the beats' height is found, before the first is given
FAINTEST = math.log(0.008)  # the least root mean square of a QRS complex, in mV
CLOSEST_S, LONGEST_S = 0.2, 4.0  # between two beats of one chain
NOISY, CLEAN = 0.24, 0.14  # the noisiness at which beats are withheld, and are given again
HUMP = 17  # features
READER = record(
    ("filter", FILTER),
    ("shapes", SHAPES),
    ("learned_s", "f8"),
    # Heights are logs of a root mean square.
    ("level", "f8"),  # the beats' usual height
    ("floor", "f8"),  # that of the other humps
    ("height", "f8"),  # of the last beat
    ("murmur", "f8"),  # of the highest hump since
    ("contrast", "f8"),  # by how much the beats usually stand above the troughs before them
    ("likeness", "f8"),  # the beats' usual likeness to the normal one
    ("beat_s", "f8"),
    ("rr_s", "f8"),  # the last interval
    ("cycle_s", "f8"),  # the usual one
    ("scatter", "f8"),  # how far intervals usually are from it
    ("chained", "?"),
    ("noisy", "?"),
    ("hump", "f4", HUMP),
    ("hump_s", "f8"),
    ("hump_likeness", "f8"),
    ("shape_features", "f4", SHAPE),
    ("odds", "f4", 1),
)


@kernel
def _contrast(f: Record) -> float:
    return 0.5 * math.log(f.hump / max(f.trough, f.hump / 400))


@kernel
def _describe_hump(reader: Record, height: float) -> None:
    """Its height against the others', its place in the cycle, its shape, and the noise."""
    x, since_s = reader.hump, min(reader.hump_s - reader.beat_s, LONGEST_S)
    turns = since_s / reader.cycle_s
    x[0] = clip(height - reader.level, 2.0)
    x[1] = clip(height - reader.floor, 3.0)
    x[2] = clip(height - reader.height, 2.0)
    x[3] = _contrast(reader.filter)
    x[4] = min(reader.level - reader.floor, 3.0)
    x[5] = reader.hump_likeness
    x[6] = reader.likeness
    x[7] = min(turns, 2.0)
    x[8] = min(abs(turns - 1), 0.5)
    x[9] = min(since_s, 0.5)
    x[10] = reader.scatter
    x[11] = min((since_s + reader.rr_s) / reader.cycle_s, 2.5)
    x[12] = min(since_s / reader.rr_s, 1.5)
    x[13] = reader.shapes.beat_width
    x[14] = clip(x[13] - reader.shapes.width[reader.shapes.normal], 1.0)
    x[15] = reader.shapes.novelty
    x[16] = reader.contrast


@kernel
def _weigh_hump(reader: Record, networks: Record, height: float) -> bool:
    """Whether the hump is a beat. If so, `hump_s` is its time and the shapes hold its samples."""
    f, shapes = reader.filter, reader.shapes
    if height < max(reader.level - 1.9, FAINTEST) or f.hump < 1.5 * f.trough or f.count < LENGTH:
        return False
    centre = min(centre_of_hump(f), f.count + CENTRE - LENGTH - 6)
    centre, likeness = align(shapes, f, centre)
    reader.hump_s = time_of(f, centre)
    if reader.hump_s - reader.beat_s < CLOSEST_S:
        return False
    reader.hump_likeness = likeness
    if likeness > 0.95 and abs(height - reader.level) < 0.3:  # as most beats are
        return True
    _describe_hump(reader, height)
    predict(networks.peaks, reader.hump, reader.odds)
    return bool(reader.odds[0] > 0)


@kernel
def _follow_beat(reader: Record, height: float, beat: Record) -> None:
    rr_s, early = reader.hump_s - reader.beat_s, 0.0
    beat.beat_s, beat.follows = reader.hump_s, reader.chained and rr_s <= LONGEST_S
    beat.rr_ms = round(1000 * rr_s, 1) if beat.follows else math.nan
    if beat.follows:
        early = clip(math.log(rr_s / reader.cycle_s), 0.6)
        reader.rr_s = rr_s
        reader.cycle_s += 0.12 * clip(rr_s - reader.cycle_s, reader.cycle_s)
        reader.scatter += 0.06 * (abs(early) - reader.scatter)
    describe(reader.shapes, early, reader.shape_features)
    reader.shape_features[MURMUR] = clip(reader.murmur - reader.level, 2.5)
    reader.contrast += 0.15 * (_contrast(reader.filter) - reader.contrast)
    noisiness = reader.shapes.novelty + 0.1 * (1.5 - min(reader.contrast, 2.2))
    reader.shape_features[NOISINESS] = noisiness
    reader.noisy = noisiness > (CLEAN if reader.noisy else NOISY)
    reader.level += 0.12 * clip(height - reader.level, 0.7)
    if reader.hump_s < reader.learned_s + 3:  # a slow heart may not have beaten while it learned
        reader.level = max(reader.level, height - 0.5)
    reader.likeness += 0.1 * (reader.hump_likeness - reader.likeness)
    reader.height, reader.murmur = height, -math.inf
    reader.beat_s, reader.chained = reader.hump_s, not reader.noisy


@kernel
def take_hump(reader: Record, networks: Record, beat: Record) -> bool:
    """Deal with a confirmed hump. If it is a beat to give, write `beat`."""
    f = reader.filter
    height, now_s = height_of(f.hump), f.t_s[slot(f.count - 1)]
    learning = now_s < reader.learned_s
    is_beat = not learning and _weigh_hump(reader, networks, height)
    if learning:
        reader.level = reader.height = max(reader.level, height)
        reader.floor, reader.beat_s = reader.level - 1.5, now_s - 1
    elif is_beat:
        _follow_beat(reader, height, beat)
    else:
        reader.floor += 0.12 * (max(height, reader.level - 3) - reader.floor)
        reader.murmur = max(reader.murmur, height)
        if now_s - reader.beat_s > 2.5:  # the beats may have shrunk
            reader.level = max(reader.level - 0.2, FAINTEST)
            reader.height = min(reader.height, reader.level)
    f.hump, f.trough = 0, f.energy
    return is_beat and not reader.noisy


@kernel
def _resume(reader: Record, reading: Record) -> None:
    """Start, or start again after a gap."""
    f, t_s = reader.filter, reading.t_s - reading.age_s
    if f.read_s < reader.learned_s or t_s - f.read_s > 30:
        reader.learned_s, reader.level, reader.contrast = t_s + LEARN_S, FAINTEST, 2
    restart(f, t_s, reading.value)
    reader.chained = False
    reader.cycle_s, reader.rr_s = reader.cycle_s or 0.8, reader.rr_s or 0.8
    reader.beat_s = max(reader.beat_s, t_s - 0.5 * reader.cycle_s)


@kernel
def find_beats(
    state: Rows, networks: Rows, readings: Rows, first_s: int, found: tuple[Rows, Floats32]
) -> int:
    """Take readings; write a `BEAT` row and a shape for each beat, and return their number."""
    reader: Record = state[0]
    (beats, shapes), f = found, reader.filter
    count = first = 0
    while first < len(readings):
        used, gap = resample(f, readings[first:])
        first += used
        while filter_to_hump(f):
            if take_hump(reader, networks[0], beats[count]):
                for k in range(SHAPE):
                    shapes[count, k] = reader.shape_features[k]
                known_s = max(math.ceil(f.known_s[slot(f.count - 1)]), first_s)
                beats[count].shape, beats[count].known_s = count, known_s
                count += 1
        if gap:
            _resume(reader, readings[first])
    return count
