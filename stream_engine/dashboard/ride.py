"""One session so far, as a page needs it after a reload."""

import secrets
from collections import deque
from math import nan
from typing import NamedTuple

from stream_engine.dashboard.series import Series
from stream_engine.messages import Anomaly, Bout, Cue, Message, State, Step, Summary, Training
from stream_engine.messages.coaching import PlanState, Segment, Totals

STALE_TICKS = 2
CUE_TICKS = 15  # how long a cue stays on show


class OddBeat(NamedTuple):
    beat_s: float
    rr_ms: float | None
    drift_rad_s: float  # with `rr_ms`, it gives the phase at which the beat fell
    type: str


class Ride:
    """`trace` and `beats` only grow while `edition` stays the same, so a page asks for the rest."""

    def __init__(self, session_id: str) -> None:
        self.session_id = session_id
        self.edition = secrets.token_hex(4)
        self.trace = Series(5, 900)  # t_s, hr_bpm, hr_expected_bpm, power_w, target_power_w
        self.beats = Series(3, 2000)  # beat_s, rr_ms, drift_rad_s
        self.odd_beats: deque[OddBeat] = deque(maxlen=30)
        self.cues: deque[tuple[int, Cue]] = deque(maxlen=CUE_TICKS)  # each with its tick
        self.plan: PlanState | None = None
        self.profile: tuple[Segment, ...] = ()
        self.totals: Totals | None = None
        self.summary: Summary | None = None
        self._state: State | None = None
        self._state_tick = 0
        self._drift_rad_s = nan
        self._bout: Bout | None = None
        self._whole_bout: Bout | None = None

    def state(self, tick: int) -> State | None:
        """The latest, unless it is stale."""
        return None if self.summary or tick - self._state_tick >= STALE_TICKS else self._state

    @property
    def bout(self) -> Bout | None:
        """The latest that has a curve."""
        return self._bout if self._bout and self._bout.params else self._whole_bout

    def take(self, message: Message, tick: int) -> None:
        if type(message) is State:
            self._take_state(message, tick)
            return
        match message:
            case Training():
                self.totals = message.totals
            case Bout():
                if not self._bout or message.bout >= self._bout.bout:
                    self._bout = message
                if message.final and message.params:
                    self._whole_bout = message
            case Anomaly():
                odd = OddBeat(message.beat_s, message.rr_ms, self._drift_rad_s, message.type)
                self.odd_beats.append(odd)
            case Cue():
                self.cues.append((tick, message))
                if message.cue in ("plan_done", "plan_stopped") and not self.state(tick):
                    self.plan = None  # with no sensor live, no `state` tells of it
            case Step(profile=profile) if profile:
                self.profile, self.edition = profile, secrets.token_hex(4)
            case Summary():
                self.summary, self.totals, self.plan = message, message.training, None

    def _take_state(self, state: State, tick: int) -> None:
        self._state, self._state_tick = state, tick
        self.plan = plan = state.plan
        trace, beats = self.trace, self.beats
        trace.values.fromlist(
            [
                state.t_s,
                state.hr_bpm or nan,
                state.hr_expected_bpm or nan,
                nan if state.power_w is None else state.power_w,
                (plan and not plan.paused and plan.target_power_w) or nan,
            ]
        )
        for beat_s, rr_ms in zip(state.beats_s, state.rr_ms):  # noqa: B905
            beats.values.fromlist([beat_s, rr_ms or nan, self._drift_rad_s])
        self._drift_rad_s = state.phase_drift_rad_s or nan
        for series in (trace, beats):
            if len(series.values) >= series.limit:
                series.thin()
                self.edition = secrets.token_hex(4)
