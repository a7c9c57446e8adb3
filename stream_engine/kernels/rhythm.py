"""Whether the rhythm is irregular.

Frequent early beats make intervals vary as much as fibrillation does, but they repeat their
patterns. So the network reads how far each run of intervals is from its nearest earlier like, as
well as the sizes and signs of their steps.
"""

import numpy as np

from stream_drivers.jit import kernel, vector_kernel
from stream_engine.kernels.cycle import Record, clip, record, soft
from stream_engine.kernels.network import Floats32, predict

MEMORY, LIKES = 64, 48  # intervals that are kept, and runs of them in which a like is sought
SIGNS = 16  # of irregularity, that each interval gives
STRIDE = 4  # intervals between two runs of the network
WARM_UP = 32  # intervals
RHYTHM = record(
    ("count", "i8"),
    ("past", "i4", 2 * MEMORY + 8),  # 1000 × log intervals, twice over so that no run wraps
    ("signs", "f4", SIGNS),
    ("features", "f4", 2 * SIGNS),  # the signs' means, over few beats and over many
    ("odds", "f4", 1),
    ("evidence", "f8"),  # the sum of the log odds, kept within ±CERTAIN
    ("irregular", "?"),
)
CERTAIN = 12.0
ENTER, LEAVE = 4.0, -4.0


@kernel
def _nearest_like(rhythm: Record, at: int) -> int:
    """The distance from the three intervals at `at` to the most alike earlier three."""
    past = rhythm.past[at:]
    a, b, c = past[0], past[1], past[2]
    nearest = np.int32(1000)
    for k in range(2, 2 + LIKES):
        distance = np.int32(abs(np.int32(past[k] - a)))
        distance = np.int32(distance + abs(np.int32(past[k + 1] - b)))
        nearest = min(nearest, np.int32(distance + abs(np.int32(past[k + 2] - c))))
    return int(nearest)


@kernel
def _read_signs(rhythm: Record, at: int) -> None:
    past, signs = rhythm.past, rhythm.signs
    a, b, c, d = float(past[at]), float(past[at + 1]), float(past[at + 2]), float(past[at + 3])
    step, before = soft(a - b, 80.0), soft(b - c, 80.0)
    like = soft(float(_nearest_like(rhythm, at)), 80.0)
    signs[0] = like
    signs[1] = like * like
    signs[2] = abs(step)
    signs[3] = step * step
    signs[4] = step * abs(step)
    signs[5] = step * before
    signs[6] = abs(step * before)
    signs[7] = step * soft(c - d, 80.0)
    signs[8] = soft(abs(a - c), 80.0)
    signs[9] = soft(abs(a - d), 80.0)
    signs[10] = soft(min(abs(a - b), abs(a - c), abs(a - d)), 40.0)
    signs[11] = soft(min(abs(a - b), abs(b - c), abs(c - d)), 40.0)
    signs[12] = soft(min(abs(a - 2 * b + c), abs(b - 2 * c + d)), 80.0)
    signs[13] = soft(abs(b + c - a - d), 80.0)
    signs[14] = step * before * (step - before)
    signs[15] = abs(a - b) <= 25


@vector_kernel
def _average(rhythm: Record, gain: float) -> None:
    fast, slow = np.float32(max(gain, 1 / 12)), np.float32(max(gain, 1 / 40))
    for i in range(SIGNS):
        rhythm.features[i] += fast * (rhythm.signs[i] - rhythm.features[i])
        rhythm.features[SIGNS + i] += slow * (rhythm.signs[i] - rhythm.features[SIGNS + i])


@kernel
def follow_rhythm(rhythm: Record, network: Floats32, log_ms: float) -> None:
    """Take one more interval."""
    rhythm.count += 1
    at = -rhythm.count % MEMORY
    rhythm.past[at] = rhythm.past[at + MEMORY] = 1000 * log_ms
    if rhythm.count < 8:
        return
    _read_signs(rhythm, at)
    _average(rhythm, 1 / (rhythm.count - 7))
    if rhythm.count % STRIDE == 0 and rhythm.count >= WARM_UP - 2 * STRIDE:
        predict(network, rhythm.features, rhythm.odds)
        rhythm.evidence = clip(rhythm.evidence + rhythm.odds[0], CERTAIN)
        threshold = LEAVE if rhythm.irregular else ENTER
        rhythm.irregular = rhythm.evidence > (threshold if rhythm.count > WARM_UP else 0)
