"""Recover until ready: the countdown of a rest that the dual-logistic fit ends."""

import math

from stream_engine.coaching.workout import Workout
from stream_engine.models.bouts import BoutTracker

NOTICE_S = 5  # the end is fixed this long before it comes, so that the countdown keeps its word
FOLLOWING = 0.2  # the share of a change in the fit that the countdown takes each second
LEAST_FALL_BPM = 5
CREEP_BPM = 3  # allowed above the heart rate at which the first rest was ready
TYPICAL_S, TYPICAL_LEFT_BPM = 45, 10  # a recovery's time constant, and what is left when ready


class Rest:
    """One rest. With no fit, no heart rate or an irregular rhythm, it runs to its longest.

    A bout's recovery is measured from where that bout began, so in a set each rest would end a
    little higher than the last. Later rests therefore also wait for the first one's heart rate.
    """

    def __init__(self, bouts: BoutTracker) -> None:
        self._bouts = bouts
        self._peak_bpm = 0.0
        self._following = False

    def update(self, workout: Workout, hr_bpm: float | None) -> None:
        """Move the end of the workout's present step, given a heart rate that can be trusted."""
        recovery, longest_s = workout.step.recovery, workout.step.duration_s
        if recovery is None or workout.end_is_fixed:
            return
        wait_s = None if hr_bpm is None else self._wait_s(workout, hr_bpm, recovery.share)
        end_s = longest_s if wait_s is None else workout.elapsed_s + wait_s
        end_s = min(max(end_s, recovery.least_s), longest_s)
        if self._following:
            end_s = workout.end_s + FOLLOWING * (end_s - workout.end_s)
        self._following = self._following or wait_s is not None
        workout.end_s = min(max(end_s, workout.elapsed_s + NOTICE_S), longest_s)
        workout.end_is_fixed = workout.left_s <= NOTICE_S + 1e-6

    def _wait_s(self, workout: Workout, hr_bpm: float, share: float) -> float | None:
        kind = share, workout.step.power
        self._peak_bpm = max(self._peak_bpm, hr_bpm)
        if (wait_s := self._bouts.seconds_until_recovered(share)) is None:
            return None
        if wait_s <= NOTICE_S:
            if self._peak_bpm - hr_bpm < LEAST_FALL_BPM:  # that "ready" is of an earlier effort
                return None
            workout.ready_bpm.setdefault(kind, hr_bpm)
        above_bpm = hr_bpm - workout.ready_bpm.get(kind, math.inf) - CREEP_BPM
        return max(wait_s, TYPICAL_S * math.log1p(max(above_bpm, 0.0) / TYPICAL_LEFT_BPM))
