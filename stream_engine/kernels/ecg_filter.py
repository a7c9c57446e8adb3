"""Brings an ECG of any rate to one rate, filters it causally, and finds the humps in its power.

These loops run for every sample, so they keep their state in local variables.
"""

import math

import numpy as np

from stream_drivers.jit import kernel
from stream_drivers.readings import Channel, Rows
from stream_engine.kernels.cycle import Record, record
from stream_engine.kernels.network import Floats32

RATE_HZ = 130.0
RING, BATCH = 512, 256  # samples that are kept, and that are resampled at a time
WINDOW = 16  # samples over which power is summed: about one QRS complex
CONFIRM = 26  # samples that a hump must stay the highest for: 200 ms
DELAY = 3.2  # of the filter, in samples
STRIP = 80  # samples that can be read in one piece
LARGEST_MV = 1e4
FILTER = record(
    ("step", "f8"),  # the length of a reading, in samples at `RATE_HZ`
    ("gap_s", "f8"),  # a longer wait for a reading is a gap
    ("read_s", "f8"),  # the time of the last reading
    ("filled", "f8"),  # of the sample being gathered
    ("gathered_mv", "f8"),
    ("made", "i8"),  # samples since the last gap
    ("count", "i8"),  # those of them that are filtered
    ("history", "f8", 6),  # the last two values into, within and out of the filter
    ("energy", "f8"),  # the sum of the latest `WINDOW` of `power`
    ("hump", "f8"),  # the highest energy of the hump that awaits confirmation, or 0
    ("hump_at", "i8"),
    ("trough", "f8"),  # the lowest energy since the hump before
    ("t_s", "f8", RING),
    ("known_s", "f8", RING),
    ("raw_mv", "f4", RING + STRIP),
    ("power", "f8", RING),  # the square of 5 to 22 Hz, where the QRS complex stands out
)


def _butterworth(corner_hz: float, low: bool) -> tuple[float, float, float]:
    """The gain and the two feedback coefficients of a second-order low-pass or high-pass."""
    k = math.tan(math.pi * corner_hz / RATE_HZ)
    a0 = 1 + math.sqrt(2) * k + k * k
    return (k * k if low else 1) / a0, 2 * (k * k - 1) / a0, (1 - math.sqrt(2) * k + k * k) / a0


HIGH, LOW = _butterworth(5, low=False), _butterworth(22, low=True)


@kernel
def slot(sample: int) -> int:
    """Where a sample is in the rings."""
    return sample & (RING - 1)


@kernel
def restart(f: Record, t_s: float, value_mv: float) -> None:
    """Begin at rest on a reading, so that an offset or a gap leaves no step."""
    f.filled = f.gathered_mv = f.made = f.count = f.energy = f.hump = f.trough = 0
    f.read_s = t_s - 0.5 * f.gap_s
    for i in range(len(f.history)):
        f.history[i] = value_mv if i < 2 else 0
    for i in range(WINDOW):
        f.power[slot(-1 - i)] = 0


@kernel
def resample(f: Record, readings: Rows) -> tuple[int, bool]:
    """Make a batch of samples, each the mean of the readings over its span.

    Return how many readings were used, and whether the next comes after a gap. One that is late,
    repeated or not a number is passed over.
    """
    step, gap_s, read_s, filled, gathered_mv = f.step, f.gap_s, f.read_s, f.filled, f.gathered_mv
    made, most, used, gap = f.made, f.made + BATCH, 0, False
    for reading in readings:
        t_s, value_mv = reading.t_s - reading.age_s, reading.value
        if reading.channel == Channel.ECG_MV and t_s > read_s and abs(value_mv) <= LARGEST_MV:
            gap = t_s - read_s > gap_s
            if gap or made >= most:
                break
            read_s, left = t_s, step
            if step == 1:  # a strap's own rate: the loop below would give the same, but slower
                f.raw_mv[slot(made)], f.t_s[slot(made)] = value_mv, t_s
                f.known_s[slot(made)] = reading.t_s
                made, used = made + 1, used + 1
                continue
            while filled + left >= 1:
                left -= 1 - filled
                f.raw_mv[slot(made)] = gathered_mv + (1 - filled) * value_mv
                f.t_s[slot(made)] = t_s + (0.5 * step - 0.5 - left) * (1 / RATE_HZ)
                f.known_s[slot(made)] = reading.t_s
                made, filled, gathered_mv = made + 1, 0.0, 0.0
            if left:
                filled, gathered_mv = filled + left, gathered_mv + left * value_mv
        used += 1
    f.read_s, f.filled, f.gathered_mv, f.made = read_s, filled, gathered_mv, made
    return used, gap


@kernel
def filter_to_hump(f: Record) -> bool:
    """Filter the samples made, and stop early if one confirms the hump at `hump_at`."""
    x1, x2, high1, high2, band1, band2 = f.history
    energy, hump, hump_at, trough, count = f.energy, f.hump, f.hump_at, f.trough, f.count
    confirmed = False
    for count in range(f.count, f.made):
        x = np.float64(f.raw_mv[slot(count)])
        high = (x - x1) - (x1 - x2) - HIGH[2] * high2 - HIGH[1] * high1
        band = (high + high1) + (high1 + high2) - LOW[2] * band2 - LOW[1] * band1
        x1, x2, high1, high2, band1, band2 = x, x1, high, high1, band, band1

        f.power[slot(count)] = power = band * band + 1e-12
        rise = power - f.power[slot(count - WINDOW)]
        energy += rise
        trough = min(trough, energy)
        if (energy > hump) & (rise > 0):  # one branch, and an easier one to predict
            hump, hump_at = energy, count
        elif count == hump_at + CONFIRM and hump > 0:
            confirmed = True
            break
    for i, value in enumerate((x1, x2, high1, high2, band1, band2)):
        f.history[i] = value
    f.energy, f.hump, f.hump_at, f.trough = energy, hump, hump_at, trough
    f.count = count + 1 if confirmed else f.made
    return confirmed


@kernel
def height_of(energy: float) -> float:
    """The log of the root mean square, in mV, that an energy stands for."""
    return 0.5 * math.log(max(energy, 1e-12) * ((HIGH[0] * LOW[0]) ** 2 / WINDOW))


@kernel
def strip_from(f: Record, first: int) -> Floats32:
    """`STRIP` samples in one piece. Those past the ring's end are copied there."""
    for i in range(RING, slot(first) + STRIP):
        f.raw_mv[i] = f.raw_mv[i - RING]
    strip: Floats32 = f.raw_mv[slot(first) :]
    return strip


@kernel
def centre_of_hump(f: Record) -> float:
    """The sample, with its fraction, on which the hump's power is centred."""
    total = moment = 0.0
    for back in range(-2, WINDOW + 2):
        power = f.power[slot(f.hump_at - back)]
        total += power
        moment += power * back
    return float(f.hump_at - moment / total - DELAY)


@kernel
def time_of(f: Record, sample: float) -> float:
    """The time of a sample, with its fraction."""
    whole = int(sample)
    before_s, after_s = f.t_s[slot(whole)], f.t_s[slot(whole + 1)]
    return float(before_s + (sample - whole) * (after_s - before_s))
