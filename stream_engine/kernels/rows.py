"""The rows that every model reads, and the size of a block."""

import numpy as np

BLOCK_S = 1024  # the most seconds in a block
BLOCK_READINGS = 16384  # the most readings in a block, and so the most beats


def floats(*names: str) -> np.dtype[np.void]:
    """A row of named float64 fields, in which NaN means unknown."""
    return np.dtype([(name, "f8") for name in names])


# One row for every second of the session, pauses included.
SECOND = floats(
    "t_s",
    "hr_bpm",  # as reported and held, or else from the recent intervals
    "power_w",
    "cadence_rpm",
    "speed_m_s",
    "balance_percent",
    "hr_age_s",  # since the reading that is being held: under 1 if it came in this second
    "power_age_s",
    "live",  # 1 if any sensor is live
    "beats_end",  # the block's beats before this index are known by this second
)

BEAT = np.dtype(
    [
        ("beat_s", "f8"),
        ("rr_ms", "f8"),  # the interval that it ends, as sent; NaN where an ECG gives none
        ("known_s", "f8"),  # the whole second at which it became known
        ("shape", "i4"),  # its row in the ECG reader's shapes for this block; -1 from a strap
        ("follows", "?"),  # false at the start of a chain: take no difference across it
    ],
    align=True,
)

# A beat's label. RECOVERING is the beat after an odd one, whose interval is not a normal one.
NORMAL, RECOVERING, PREMATURE, VENTRICULAR, PAUSE, MISSED, EXTRA = range(7)

# What the beats of the last minute or so amount to.
NO_INTERVALS, WARMING_UP, SMOOTHED, NOISE, REGULAR, IRREGULAR = range(6)

# Every beat once more, in order, from the second at which the detector has judged it.
JUDGED = np.dtype(
    [
        ("beat_s", "f8"),
        ("rr_ms", "f8"),
        ("known_s", "f8"),
        ("score", "f8"),
        ("label", "i4"),
        ("follows", "?"),
    ],
    align=True,
)
