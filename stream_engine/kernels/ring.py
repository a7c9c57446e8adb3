"""The ring buffer in which readings wait, in order of time, for their second."""

import numpy as np

from stream_drivers.jit import kernel
from stream_drivers.readings import Rows

OLDEST_S = 1e9  # so that an age fits its 32 bits
CURSOR = np.dtype([("head", "i8"), ("size", "i8")])


@kernel
def put(ring: Rows, cursor: Rows, readings: Rows, done_s: float) -> bool:
    """Add all the readings, or none if they do not fit. The ring's length is a power of two.

    A reading for a second up to `done_s` is late: it joins the next second, that much older.
    """
    at, mask = cursor[0], len(ring) - 1
    if at.size + len(readings) > len(ring):
        return False
    for reading in readings:
        t_s = done_s + 1e-3 if reading.t_s <= done_s else reading.t_s
        if not (np.isfinite(reading.t_s + reading.age_s) and t_s - reading.t_s < OLDEST_S):
            continue
        i = at.head + at.size
        while i > at.head and ring[(i - 1) & mask].t_s > t_s:
            ring[i & mask] = ring[(i - 1) & mask]
            i -= 1
        ring[i & mask] = reading
        ring[i & mask].t_s = t_s
        ring[i & mask].age_s = max(reading.age_s, 0) + (t_s - reading.t_s)
        at.size += 1
    return True


@kernel
def take(ring: Rows, cursor: Rows, until_s: float, block: Rows) -> int:
    """Move the readings up to `until_s` into `block`, and say how many they are."""
    at, count = cursor[0], 0
    while at.size and ring[at.head].t_s <= until_s:
        block[count] = ring[at.head]
        at.head = (at.head + 1) & (len(ring) - 1)
        at.size -= 1
        count += 1
    if not at.size:
        at.head = 0  # so that a live session touches only the ring's first page
    return count
