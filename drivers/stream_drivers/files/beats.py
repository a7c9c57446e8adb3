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


def place(
    rr_ms: Floats, after_s: Floats, before_s: Floats, first_s: float = -np.inf
) -> tuple[Floats, Flags]:
    """The time of the beat that ends each interval, and whether a dropout comes before it.

    Each interval arrived between its `after_s` and its `before_s`; none ends before `first_s`.
    """
    t_s, breaks = np.empty(len(rr_ms)), np.zeros(len(rr_ms), np.bool_)
    bounds = np.maximum.accumulate(after_s), np.maximum.accumulate(before_s)
    _place(rr_ms / 1000, *bounds, float(first_s), t_s, breaks)
    return t_s, breaks


@kernel
def _place(
    rr_s: Floats, after_s: Floats, before_s: Floats, first_s: float, t_s: Floats, breaks: Flags
) -> None:
    first = 0
    while first < len(rr_s):
        end, span_s = first + 1, rr_s[first]
        while end < len(rr_s) and after_s[end] - after_s[end - 1] < _TOGETHER_S:
            span_s += rr_s[end]
            end += 1
        # By the clock, the beat that opens this batch lies between these two.
        latest_s = before_s[end - 1] - span_s
        earliest_s = min(after_s[first] - rr_s[first], latest_s)
        likeliest_s = max(earliest_s, latest_s - 0.5) if latest_s < np.inf else earliest_s
        beat_s = t_s[first - 1] if first else max(likeliest_s, first_s - rr_s[0])
        squeeze = 1.0
        if beat_s < earliest_s - SLACK_S:
            beat_s, breaks[first] = likeliest_s, True
        elif beat_s > latest_s + SLACK_S:  # more intervals than time: the clock is right
            squeeze = max(0.05, 1 - (beat_s - latest_s - SLACK_S) / max(span_s, 1e-3))
        for i in range(first, end):
            beat_s += squeeze * rr_s[i]
            t_s[i] = beat_s = max(beat_s, first_s)
        first = end
