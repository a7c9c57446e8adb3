"""From a recording to the fits of its bouts."""

import contextlib
import os
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from stream_drivers.errors import UserError
from stream_drivers.files import Hints, Source
from stream_drivers.files.hints import NO_HINTS
from stream_drivers.readings import Activity, Channel
from stream_engine.analysis.fit.result import DEFAULTS, Fit, Options, fit_beats
from stream_engine.analysis.fit.series import Beats, NoBout
from stream_engine.messages import Bout, Message, State
from stream_engine.session import Session, Start
from stream_engine.store.recording import load_activity

Window = tuple[float, float]  # in minutes of session time

PLAIN_MIN = 30  # a test of one effort, with its rest and recovery, is no longer than this
MOST_MISFIT = 0.16  # of the depth: more suggests that one curve spans several efforts


def fit_file(
    path: str | os.PathLike[str],
    options: Options = DEFAULTS,
    *,
    window_min: Window | None = None,
    each_bout: bool = False,
    hints: Hints = NO_HINTS,
) -> list[Fit]:
    """`fit_activity`, for any file that `replay` reads."""
    activity = load_activity(Source(os.fspath(path), os.fspath(path)), hints)
    return fit_activity(activity, options, window_min=window_min, each_bout=each_bout)


def fit_activity(
    activity: Activity,
    options: Options = DEFAULTS,
    *,
    window_min: Window | None = None,
    each_bout: bool = False,
) -> list[Fit]:
    """One fit of the whole or of the window, if one curve describes it, or else one of each bout.

    Raises `NoBout` if there is nothing to fit.
    """
    start, end = window_min or (-np.inf, np.inf)
    if not start < end:
        raise UserError(f"the window must end after it starts, not run from {start:g} to {end:g}")
    beats = beats_of(activity).between(start, end)
    if each_bout:
        chosen = [bout for bout in _bouts(activity) if start <= (bout.trough_s or 0) / 60 <= end]
        fits = _fit_bouts(beats, chosen, options)
    elif window_min or options.anyway:
        fits = [fit_beats(beats, options)]
    else:
        fits = _fit_whole_or_bouts(activity, beats, options)
    if not fits:
        raise NoBout("no bout: no effort in it is followed by a recovery that the curve fits")
    return [replace(fit, source=activity.source) for fit in fits]


def _fit_whole_or_bouts(activity: Activity, beats: Beats, options: Options) -> list[Fit]:
    try:
        whole = fit_beats(beats, options)
    except NoBout:
        if fits := _fit_bouts(beats, _bouts(activity), options):
            return fits
        raise
    plain = np.ptp(whole.beats.t_min) <= PLAIN_MIN
    if _misfit(whole) <= (MOST_MISFIT if plain else MOST_MISFIT / 2):
        return [whole]
    bouts = _bouts(activity)
    fits = _fit_bouts(beats, bouts, options)
    unfinished = any(bout.status == "no_recovery" for bout in bouts)  # it bends the whole too
    return fits if len(fits) > 1 or (fits and unfinished) else [whole]


def _misfit(fit: Fit) -> float:
    """The size of the residuals' half-minute means, as a share of the curve's depth."""
    _, means, counts = replace(fit.beats, rr_ms=fit.residuals_ms).binned(0.5)
    return float(np.sqrt(np.average(means**2, weights=counts)) / np.ptp(fit.curve(fit.beats.t_min)))


def _bouts(activity: Activity) -> list[Bout]:
    """Those that the live tracker finds."""
    return [bout for bout in _play(activity, "bout") if isinstance(bout, Bout) and bout.final]


def _fit_bouts(beats: Beats, bouts: list[Bout], options: Options) -> list[Fit]:
    return [fit for bout in bouts if (fit := fit_bout(beats, bout, options))]


def fit_bout(beats: Beats, bout: Bout, options: Options = DEFAULTS) -> Fit | None:
    """The full fit of a `bout` message's window; `None` if it has no curve, or holds no bout."""
    with contextlib.suppress(NoBout):
        if bout.params:
            fit = fit_beats(beats.between(bout.start_s / 60, bout.end_s / 60), options)
            return replace(fit, bout=bout.bout)
    return None


def beats_of(activity: Activity) -> Beats:
    """The intervals, sent or found in the ECG; or the heart rate, if it covers twice as much."""
    readings = activity.readings
    sent, rates = (readings[readings["channel"] == c] for c in (Channel.RR_MS, Channel.HR_BPM))
    rr_ms, t_s = sent["value"], sent["t_s"] - sent["age_s"]
    if activity.ecg_hz and not len(sent):
        states = [state for state in _play(activity, "state") if isinstance(state, State)]
        rr_ms = np.array([rr for state in states for rr in state.rr_ms], float)
        t_s = np.array([beat_s for state in states for beat_s in state.beats_s], float)
    intervals, rates = Beats.of(rr_ms, t_s / 60), rates[rates["value"] > 0]
    pulses = Beats.of(60_000 / rates["value"], rates["t_s"] / 60)
    if not len(intervals) and not len(pulses):
        raise NoBout("no bout: it has no heart rate or beats")
    if 2 * len(np.unique(intervals.t_min // 1)) < len(np.unique(pulses.t_min // 1)):
        return replace(pulses, from_heart_rate=True)
    return intervals


def _play(activity: Activity, kind: str) -> Iterable[Message]:
    return Session(Start().of(activity), {kind}).play(activity)
