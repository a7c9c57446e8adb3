"""Placing RR intervals in time, when the file says only roughly when each one arrived.

Beats follow each other by their intervals. When that chain falls too far behind the file's clock,
beats were lost, and it starts again from the clock. No beat's place depends on a later arrival.
"""

import numpy as np

from stream_drivers.files.timeline import Flags
from stream_drivers.jit import kernel
from stream_drivers.readings import Floats

SLACK_S = 2.0  # straps send once a second, and files round to the second
_TOGETHER_S = 0.15  # stamps closer than any two beats came in one packet or burst


def place(rr_ms: Floats, arrived_s: Floats, slack_s: Floats | None = None) -> tuple[Floats, Flags]:
    """The time of the beat that ends each interval, and whether a dropout comes before it."""
    t_s, breaks = np.empty(len(rr_ms)), np.zeros(len(rr_ms), np.bool_)
    slack_s = np.full(len(rr_ms), SLACK_S) if slack_s is None else slack_s
    _place(rr_ms / 1000, np.maximum.accumulate(arrived_s), slack_s, t_s, breaks)
    return t_s, breaks


@kernel
def _place(rr_s: Floats, arrived_s: Floats, slack_s: Floats, t_s: Floats, breaks: Flags) -> None:
    first = 0
    while first < len(rr_s):
        end, span_s = first + 1, rr_s[first]
        while end < len(rr_s) and arrived_s[end] - arrived_s[end - 1] < _TOGETHER_S:
            span_s += rr_s[end]
            end += 1
        by_clock_s = arrived_s[end - 1] - span_s
        beat_s = t_s[first - 1] if first else by_clock_s
        squeeze = 1.0
        if by_clock_s - beat_s > slack_s[first]:
            beat_s, breaks[first] = by_clock_s, True
        elif beat_s - by_clock_s > SLACK_S:  # more intervals than time: the clock is right
            squeeze = max(0.01, 1 - (beat_s - by_clock_s - SLACK_S) / span_s)
        for i in range(first, end):
            beat_s += squeeze * rr_s[i]
            t_s[i] = beat_s
        first = end
