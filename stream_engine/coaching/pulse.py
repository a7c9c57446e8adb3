"""Whether the heart rate can be trusted enough to ask for more power."""

import math

from stream_engine.kernels.heart_rate_fit import FROZEN_S
from stream_engine.messages import State
from stream_engine.messages.coaching import Limit

BEATLESS_S = 8  # a strap that loses the skin may stop its intervals, and repeat its last value
LAST_CHANGE_S = 3  # after the last interval
UNJUDGED_S = 120  # an irregular rhythm is not over just because it cannot be judged for a while


class Pulse:
    """Gives the `doubt` of each second, if there is one."""

    def __init__(self) -> None:
        self.doubt: Limit | None = None
        self.seen = False
        self._last_bpm: float | None = None
        self._changed_s = self._beat_s = self._irregular_s = -math.inf

    def update(self, state: State) -> None:
        t_s = state.t_s
        if state.hr_bpm is not None and state.hr_bpm != self._last_bpm:
            self._last_bpm, self._changed_s, self.seen = state.hr_bpm, t_s, True
        if state.beats_s:
            self._beat_s = t_s
        if state.rhythm:
            self._irregular_s = t_s if state.rhythm == "irregular" else -math.inf
        gave_beats = self._beat_s >= self._changed_s - LAST_CHANGE_S
        still_s = t_s - max(self._changed_s, self._beat_s)
        if state.hr_bpm is None or still_s >= (BEATLESS_S if gave_beats else FROZEN_S):
            self.doubt = "stale_heart_rate"
        else:
            self.doubt = "irregular_rhythm" if t_s - self._irregular_s < UNJUDGED_S else None
