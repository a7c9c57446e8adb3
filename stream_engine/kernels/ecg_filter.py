"""Brings an ECG of any rate to one rate, filters it causally, and finds the humps in its power."""

import math

from stream_drivers.jit import kernel
from stream_engine.kernels.cycle import Record, clip, record

RATE_HZ = 130.0
RING = 128  # samples
WINDOW = 16  # samples over which power is summed: about one QRS complex
CONFIRM = 26  # samples that a hump must stay the highest for: 200 ms
LARGEST_MV = 1e4
BASELINE_GAIN = 2 * math.pi * 0.8 / RATE_HZ  # takes out what is slower than 0.8 Hz
FILTER = record(
    ("count", "i8"),  # of samples since the last gap
    ("baseline_mv", "f8"),
    ("raw_mv", "f8", 2),
    ("high", "f8", 2),  # the two filters' states
    ("low", "f8", 2),
    ("energy", "f8"),  # the sum of the latest `WINDOW` of `power`
    ("hump", "f8"),  # the highest energy of the hump that awaits confirmation, or 0
    ("hump_at", "i8"),
    ("trough", "f8"),  # the lowest energy since the hump before
    ("t_s", "f8", RING),
    ("wave_mv", "f4", RING),  # 0.8 to 25 Hz, for the shape of a beat
    ("power", "f4", RING),  # the square of 5 to 22 Hz, where the QRS complex stands out
)


def _butterworth(corner_hz: float, sign: int) -> tuple[float, float, float, float]:
    """b0 (and b2), b1, a1 and a2 of a second-order low-pass (sign 1) or high-pass (-1)."""
    k = math.tan(math.pi * corner_hz / RATE_HZ)
    a0 = 1 + math.sqrt(2) * k + k * k
    b0 = (k * k if sign > 0 else 1) / a0
    return b0, 2 * sign * b0, 2 * (k * k - 1) / a0, (1 - math.sqrt(2) * k + k * k) / a0


HIGH_PASS, LOW_PASS = _butterworth(5, -1), _butterworth(22, 1)


@kernel
def _biquad(state: Record, coefficients: tuple[float, float, float, float], x: float) -> float:
    b0, b1, a1, a2 = coefficients
    y: float = b0 * x + state[0]
    state[0] = b1 * x + state[1] - a1 * y
    state[1] = b0 * x - a2 * y
    return y


@kernel
def restart(f: Record, value_mv: float) -> None:
    """Begin at rest on `value_mv`, so that an offset or a gap leaves no step."""
    f.count = f.energy = f.hump = f.trough = 0
    f.baseline_mv = clip(value_mv, LARGEST_MV)
    for i in range(2):
        f.raw_mv[i] = f.high[i] = f.low[i] = 0
    for i in range(RING):
        f.wave_mv[i] = f.power[i] = 0


@kernel
def take_sample(f: Record, t_s: float, value_mv: float) -> bool:
    """Take a sample at `RATE_HZ`, and say whether it confirms the hump at `hump_at`."""
    x = clip(value_mv, LARGEST_MV) - f.baseline_mv
    f.baseline_mv += BASELINE_GAIN * x
    wave_mv = (x + 1.7 * f.raw_mv[0] + f.raw_mv[1]) * (1 / 3.7)  # with a null between 50 and 60 Hz
    f.raw_mv[1], f.raw_mv[0] = f.raw_mv[0], x
    band = _biquad(f.low, LOW_PASS, _biquad(f.high, HIGH_PASS, x))

    f.count += 1
    at = f.count % RING
    f.t_s[at], f.wave_mv[at], f.power[at] = t_s, wave_mv, band * band + 1e-12
    rise = float(f.power[at]) - float(f.power[(f.count - WINDOW) % RING])
    f.energy += rise
    if f.energy > f.hump and rise > 0:
        f.hump, f.hump_at = f.energy, f.count
    f.trough = min(f.trough, f.energy)
    return bool(f.count - f.hump_at == CONFIRM and f.hump > 0)


@kernel
def centre_of_hump(f: Record) -> float:
    """The sample, with its fraction, on which the hump's power is centred."""
    total = moment = 0.0
    for back in range(-2, WINDOW + 2):
        power = f.power[(f.hump_at - back) % RING]
        total += power
        moment += power * back
    return float(f.hump_at - moment / total)


@kernel
def time_at(f: Record, sample: float) -> float:
    whole = int(sample)
    before_s, after_s = f.t_s[whole % RING], f.t_s[(whole + 1) % RING]
    return float(before_s + (sample - whole) * (after_s - before_s))
