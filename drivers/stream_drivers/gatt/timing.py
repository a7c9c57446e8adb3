"""When things happened. A packet's arrival is only a bound: it is never earlier than its news."""

import math
from collections.abc import Sequence

from stream_drivers.gatt.polar import ECG_HZ, EcgFrame

LAG_LIMIT_S = 2.0  # a chain that lags more than this...
LAG_PATIENCE_S = 5.0  # ...for this long has lost beats, since a backlog would have come by now
LAG_HOPELESS_S = 6.0  # no backlog is this long
COASTING_S = 3.0  # with no new turn for this long, a crank or wheel is still
CLOCK_DRIFT = 2e-4  # the most that a sensor's clock is taken to run slow
LEAST_STEP_S = 1e-4  # keeps times rising when packets come in a burst


class BeatChain:
    """Gives times to RR intervals, which have none: each beat is the last plus its interval."""

    def __init__(self) -> None:
        self._end_s = -math.inf  # the chain's last beat
        self._lagging_since_s = math.inf

    def cut(self) -> None:
        """Beats have been lost, so the next interval starts a new chain."""
        self._end_s = -math.inf

    def place(
        self, arrival_s: float, rr_ms: Sequence[float], given_s: float
    ) -> tuple[bool, list[float]]:
        """Whether these intervals start a new chain, and the time of the beat that ends each.

        The times rise from `given_s`, the last beat given out, even if the chain moves back.
        """
        span_s = sum(rr_ms) / 1000
        lag_s = arrival_s - self._end_s - span_s
        new = lag_s > LAG_LIMIT_S and self._has_lost_beats(arrival_s, lag_s)
        if new or lag_s <= LAG_LIMIT_S:
            self._lagging_since_s = math.inf
        beat_s = arrival_s - span_s if new or lag_s < 0 else self._end_s
        beats_s = []
        for interval_ms in rr_ms:
            beat_s += interval_ms / 1000
            given_s = beat_s if beat_s > given_s + LEAST_STEP_S else given_s + LEAST_STEP_S
            beats_s.append(given_s)
        self._end_s = beat_s
        return new, beats_s

    def _has_lost_beats(self, arrival_s: float, lag_s: float) -> bool:
        self._lagging_since_s = min(self._lagging_since_s, arrival_s)
        return lag_s > LAG_HOPELESS_S or arrival_s - self._lagging_since_s >= LAG_PATIENCE_S


class Revolutions:
    """The rate of a crank or a wheel, from a count of turns and the time of the last."""

    def __init__(self, turns_wrap: int, clock_wrap_s: float, max_rpm: float) -> None:
        self._turns_wrap, self._clock_wrap_s, self._max_rpm = turns_wrap, clock_wrap_s, max_rpm
        self._turns = self._clock_s = math.nan
        self._arrival_s = -math.inf  # of the last new event
        self.event_s = -math.inf  # when that event happened, on the arrivals' clock
        self.rpm = math.nan
        self.has_turned = False

    def update(self, arrival_s: float, turns: float, clock_s: float) -> float:
        """Take a packet's counters. Returns the new turns, or 0 if none can be trusted."""
        waited_s = arrival_s - self._arrival_s
        new_turns = (turns - self._turns) % self._turns_wrap
        if new_turns == 0:  # some sensors move the time on while the crank is still
            if waited_s >= COASTING_S:
                self.rpm = 0.0
            return 0
        took_s = (clock_s - self._clock_s) % self._clock_wrap_s
        self._turns, self._clock_s, self._arrival_s = turns, clock_s, arrival_s
        if waited_s >= self._clock_wrap_s - 4:  # the first event, or one that may hide a wrap
            self.rpm = 0.0 if self.rpm == 0 else math.nan
        elif 60 * new_turns > self._max_rpm * took_s or took_s > waited_s + LAG_HOPELESS_S:
            self.rpm = math.nan  # the counters were reset
        else:
            self.rpm, self.has_turned = 60 * new_turns / took_s, True
            event_s = self.event_s + took_s * (1 + CLOCK_DRIFT)
            self.event_s = event_s if event_s < arrival_s else arrival_s
            return new_turns
        self.event_s = arrival_s
        return 0


class EcgClock:
    """Ties a strap's ECG stamps to the arrivals' clock, by the least lag seen."""

    def __init__(self) -> None:
        self._frame: EcgFrame | None = None
        self._end_s = -math.inf

    def place(self, arrival_s: float, frame: EcgFrame) -> list[float]:
        """The time of each sample. Lost samples leave a gap."""
        count, before = len(frame.samples_uv), self._frame
        end_s, step_s = arrival_s, 1 / ECG_HZ
        if before is not None:
            took_s = (frame.last_sample_ns - before.last_sample_ns) / 1e9
            due_s = self._end_s + took_s * (1 + CLOCK_DRIFT)
            if took_s > 0 and arrival_s - due_s < LAG_HOPELESS_S:  # or its clock was set
                end_s = min(due_s, arrival_s)
                if not frame.lost_since(before):
                    step_s = math.inf  # so the samples fill the time since the last frame
        end_s = max(end_s, self._end_s + count * LEAST_STEP_S)
        step_s = min(step_s, (end_s - self._end_s) / count)
        self._frame, self._end_s = frame, end_s
        return [end_s - step_s * left for left in reversed(range(count))]
