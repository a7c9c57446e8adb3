"""When an effort begins, turns and is over, told from the running level and power. No curve."""

from typing import Any

import numpy as np

from stream_drivers.jit import kernel
from stream_engine.kernels.bout_signal import restfulness
from stream_engine.kernels.bout_window import mean_ms, time_below_s

STATUSES = ("partial", "ok", "ramp", "too_short", "no_recovery", "poor_fit", "retracted")
PARTIAL, OK, RAMP, TOO_SHORT, NO_RECOVERY, POOR_FIT, RETRACTED = range(len(STATUSES))

# Drops are shares of the baseline, at rest. They shrink with `restfulness`.
LEAST_DROP, DROP_PER_WANDER = 0.045, 2.76  # that announce an effort
REAL_DROP = 0.155  # that it must then reach
# These do not shrink:
POWERED_DROP = 0.025  # is enough for both, after a step up in power
SECOND_DROP = 0.12  # from the plateau of an effort under way
DROP_PER_RISE = 0.45  # of the last recovery, since a heart wanders more after one

BASELINE_S, WANDER_S = 240.0, 500.0  # time constants
USUAL_WANDER = 0.025
LEAST_REST_S = 30  # a baseline needs this much signal
REST_S = 300.0  # fitted before an onset
SHORTEST_S = 60.0  # below half of its depth, at rest
RAMP_S = 460.0  # from onset to trough, at least

COURSE = np.dtype(
    [
        ("baseline_ms", "f8"),  # the level that a new effort would drop from
        ("baseline_age_s", "f8"),
        ("baseline_s", "f8"),  # when the level was last near it
        ("wander", "f8"),  # the level's mean distance from it, as a share
        ("free_s", "f8"),  # no window may start before this
        ("last_rise_ms", "f8"),  # of the last real bout, fading
        # The open bout:
        ("open", "?"),
        ("powered", "?"),  # a step up in power began it
        ("recovering", "?"),
        ("recovering_s", "f8"),  # when that was first seen
        ("turn_s", "f8"),  # and when the effort is thought to have ended
        ("start_s", "f8"),
        ("onset_s", "f8"),
        ("rest_ms", "f8"),
        ("trough_ms", "f8"),
        ("trough_s", "f8"),
        ("peak_ms", "f8"),  # the highest level since the trough
        ("peak_s", "f8"),
    ],
    align=True,
)


@kernel
def _rebase(course: Any, signal: Any, age_s: float) -> None:
    course.baseline_ms, course.baseline_age_s = signal.level_ms, age_s
    course.baseline_s = signal.t_s


@kernel
def _fall_bpm(course: Any, rr_ms: float) -> float:
    """How far the heart rate at `rr_ms` is below the bout's highest."""
    return float(60000 / course.trough_ms - 60000 / rr_ms)


@kernel
def has_recovered(course: Any, signal: Any) -> bool:
    """Whether the heart has come back far enough for this to be a recovery, not a wobble."""
    fall_bpm = _fall_bpm(course, course.peak_ms)
    down_s, up_s = signal.stepped_down_s, signal.stepped_up_s
    effort_s = down_s - course.onset_s
    rest_s = min(course.peak_s, up_s if up_s > down_s else np.inf) - down_s
    if effort_s > 0 and rest_s > min(0.2 * effort_s, 45.0) and fall_bpm > 2:  # as power says
        return True
    return fall_bpm > min(0.45 * _fall_bpm(course, course.rest_ms), 22.0)


@kernel
def follow_turn(course: Any, signal: Any) -> None:
    """Judge whether the effort seems to be over, and since when. Power tells it sooner."""
    eased = signal.stepped_down_s > max(signal.stepped_up_s, course.onset_s)
    least_bpm = max(min(0.15 * _fall_bpm(course, course.rest_ms), 8.0), 2.0)
    if not course.recovering:
        course.recovering_s = signal.t_s
        course.turn_s = max(course.trough_s, signal.t_s - 20)
    if eased:
        course.turn_s = signal.stepped_down_s
    course.recovering = eased or _fall_bpm(course, signal.level_ms) > least_bpm


@kernel
def _is_pushing(course: Any, signal: Any) -> bool:
    """Whether power has just stepped up, in a step that no bout has claimed."""
    up_s = signal.stepped_up_s
    return bool(up_s > max(signal.stepped_down_s, signal.t_s - 60, course.onset_s + 20))


@kernel
def is_deep(course: Any) -> bool:
    """Whether the heart alone shows an effort, whatever power says."""
    return bool(course.trough_ms < course.rest_ms * (1 - REAL_DROP * restfulness(course.rest_ms)))


@kernel
def _follow_bout(course: Any, signal: Any) -> None:
    """Each extreme is the baseline of the next effort: a plateau's start, or a recovery's top."""
    level_ms = signal.level_ms
    if level_ms < course.trough_ms and not has_recovered(course, signal):
        course.trough_ms = course.peak_ms = level_ms
        course.trough_s = course.peak_s = signal.t_s
        if signal.t_s - course.onset_s < 180:
            _rebase(course, signal, 30.0)
    elif level_ms > course.peak_ms:
        course.peak_ms, course.peak_s = level_ms, signal.t_s
        if has_recovered(course, signal):
            _rebase(course, signal, 40.0)
    if not (course.powered or is_deep(course)) and _is_pushing(course, signal):
        course.powered, course.onset_s = True, signal.stepped_up_s  # what came first was a wobble


@kernel
def follow(course: Any, signal: Any) -> None:
    """Move the baseline on by a second, and the open bout's trough and peak."""
    level_ms = signal.level_ms
    if signal.age_s == 1:
        _rebase(course, signal, 0.0)
        course.wander, course.last_rise_ms = USUAL_WANDER, 0.0
        course.free_s = signal.t_s
    drop = 1 - level_ms / course.baseline_ms
    limit = 3 * max(course.wander, 0.004) if signal.age_s > LEAST_REST_S else 1.0
    course.baseline_age_s = min(course.baseline_age_s + 1, BASELINE_S)
    # Clipped, so that an effort does not drag its own baseline down.
    course.baseline_ms *= 1 - min(drop, limit) / course.baseline_age_s
    if drop < course.wander / 2 * restfulness(level_ms):
        course.baseline_s = signal.t_s
    if not course.open:
        course.wander += (min(abs(drop), limit) - course.wander) / min(signal.age_s + 50, WANDER_S)
        course.last_rise_ms *= 1 - 1 / 900
    else:
        _follow_bout(course, signal)


@kernel
def effort_begins(course: Any, signal: Any) -> bool:
    """Whether the level has dropped far enough to announce a new effort."""
    drop = 1 - signal.level_ms / course.baseline_ms
    if drop < POWERED_DROP or signal.age_s < LEAST_REST_S:
        return False
    pushing = _is_pushing(course, signal)
    if course.open and not has_recovered(course, signal):  # a harder effort, on top of this one
        held_s = course.baseline_s - course.onset_s
        if pushing:
            return bool(drop > 2 * POWERED_DROP and held_s > 120)
        sudden = signal.t_s - course.baseline_s < 90  # unlike a ramp
        return bool(drop > SECOND_DROP and held_s > 480 and sudden)
    if pushing:
        return True
    rise_ms = course.peak_ms - course.trough_ms if course.open else course.last_rise_ms
    doubt = 1.5 / signal.age_s  # of a young baseline
    needed = max(DROP_PER_WANDER * min(course.wander, 2 * USUAL_WANDER) + doubt, LEAST_DROP)
    needed *= restfulness(course.baseline_ms)
    return bool(drop > max(needed, DROP_PER_RISE * rise_ms / course.baseline_ms))


@kernel
def next_onset_s(course: Any, signal: Any) -> float:
    """When the effort that `effort_begins` has seen began."""
    if _is_pushing(course, signal):
        return float(signal.stepped_up_s)
    return float(max(course.baseline_s, signal.t_s - 120))


@kernel
def begin(course: Any, signal: Any, onset_s: float) -> None:
    course.open, course.recovering, course.powered = True, False, _is_pushing(course, signal)
    course.onset_s, course.rest_ms = onset_s, course.baseline_ms
    course.start_s = max(min(max(onset_s - REST_S, course.free_s), onset_s - 5), 0.0)
    course.trough_ms = course.peak_ms = signal.level_ms
    course.trough_s = course.peak_s = signal.t_s


@kernel
def end(course: Any, status: int, recovered_s: float) -> None:
    """Close the bout. The next one's rest may begin at `recovered_s`."""
    course.open = False
    fidget = status in (TOO_SHORT, POOR_FIT) and restfulness(course.rest_ms) == 1
    if status == RETRACTED or fidget:
        if course.peak_ms > (course.rest_ms + course.trough_ms) / 2:  # a dip: rest goes on
            course.wander += 0.1 * (1 - course.trough_ms / course.rest_ms - course.wander)
            course.baseline_ms, course.baseline_age_s = course.rest_ms, BASELINE_S / 2
    else:
        course.free_s, course.last_rise_ms = recovered_s, course.peak_ms - course.trough_ms


@kernel
def _is_ramp(course: Any, window: Any) -> bool:
    """Whether the heart rate climbed through every quarter of a long effort."""
    quarter_s = (course.trough_s - course.onset_s) / 4
    if 4 * quarter_s < RAMP_S:
        return False
    edge_s = course.onset_s + 2 * quarter_s
    second = mean_ms(window, edge_s - quarter_s, edge_s)
    third = mean_ms(window, edge_s, edge_s + quarter_s)
    last = mean_ms(window, edge_s + quarter_s, course.trough_s)
    return third < 0.97 * second and last < 0.96 * third


@kernel
def verdict(course: Any, signal: Any, window: Any) -> int:
    """The bout's status if it ended now, before any fit is looked at."""
    if not (course.powered or is_deep(course)):
        return RETRACTED
    if _is_ramp(course, window):
        return RAMP
    if not has_recovered(course, signal):
        return NO_RECOVERY
    length_s = time_below_s(window, (course.rest_ms + course.trough_ms) / 2, course.onset_s)
    least_s = 10.0 if course.powered else SHORTEST_S * restfulness(course.rest_ms)
    return TOO_SHORT if length_s < least_s else OK


@kernel
def has_fizzled(course: Any, signal: Any, status: int) -> bool:
    """Whether a bout that is too shallow or too short has no more chance to become a real one."""
    back = signal.level_ms > course.rest_ms - 0.3 * (course.rest_ms - course.trough_ms)
    if status == RETRACTED:
        return bool(back or signal.t_s - course.trough_s > 120)
    return bool(status == TOO_SHORT and back)
