"""What happened, in plain words. They describe the session, and never diagnose."""

from collections import Counter
from datetime import datetime

import numpy as np

from stream_drivers.readings import Activity
from stream_engine.analysis.course import Course
from stream_engine.kernels.rows import IRREGULAR, REGULAR
from stream_engine.messages import Summary
from stream_engine.outputs.words import clock, printable
from stream_engine.report.bouts import fitted, peak_bpm
from stream_engine.report.odd_beats import FAULTS, KINDS
from stream_engine.report.page import Lead, Tile, counted, file_name
from stream_engine.report.rhythm import is_smoothed

AS_EXPECTED_BPM = 3  # a mean nearer than this is within a day's usual variation
LEAST_PAUSE_S = 120
STEADY = 1.15  # weighted over mean power; above it, the halves differ by their surges


def lead(course: Course, summary: Summary, activity: Activity) -> Lead:
    start = course.session.start
    noun = _noun(course)
    who = printable(start.settings.name or start.athlete)
    story = (
        _work(course, summary, noun),
        _against_expected(course, summary),
        _recovery(course),
        _beats(course, summary),
    )
    return Lead(
        title=f"{noun[0].upper()}{noun[1:]}{_date(activity.start_unix_s)}",
        byline=[*([] if who == "me" else [who]), file_name(activity.source)],
        story=[paragraph for paragraph in story if paragraph],
        tiles=_tiles(summary),
        warnings=[f"About this file: {printable(warning)}." for warning in activity.warnings],
    )


def _noun(course: Course) -> str:
    """A file that names no sport counts as cycling, but beats alone are no sign of a ride."""
    start = course.session.start
    if start.sport == "running":
        return "run"
    if start.sport == "cycling" and any(map(course.has, ("power_w", "cadence_rpm", "speed_m_s"))):
        return "ride"
    return "ECG recording" if start.ecg_hz else "session"


def _date(unix_s: float | None) -> str:
    if unix_s is None or not 86400 < unix_s < 2**32:  # a device whose clock was never set
        return ""
    when = datetime.fromtimestamp(unix_s)
    return f" on {when:%A} {when.day} {when:%B %Y, %H:%M}"


def span(seconds: float) -> str:
    if seconds < 100:
        return counted(round(seconds), "second")
    hours, minutes = divmod(round(seconds / 60), 60)
    parts = (hours, "hour"), (minutes, "minute")
    return " ".join(counted(count, unit) for count, unit in parts if count)


def _work(course: Course, summary: Summary, noun: str) -> str:
    words = f"This {noun} lasted {span(summary.duration_s)}"
    if (silent_s := summary.duration_s - len(course.seconds["t_s"])) >= LEAST_PAUSE_S:
        words += f", with no readings for {span(silent_s)} of that"
    words += "."
    if summary.power_mean_w is not None:
        words += f" Power averaged {summary.power_mean_w:.0f} W"
        if intensity := summary.training.intensity:
            words += f"; weighted for its surges, it was {intensity:.0%} of FTP"
        words += "."
    if summary.hr_mean_bpm is not None:
        words += f" Heart rate averaged {summary.hr_mean_bpm:.0f} bpm"
        words += f" and peaked at {peak:.0f}, over 5 s." if (peak := _highest_bpm(summary)) else "."
    return words


def _highest_bpm(summary: Summary) -> float | None:
    """Over a few seconds, so that one bad reading is not the peak."""
    return next((best.hr_bpm for best in summary.training.best_efforts), None)


def _against_expected(course: Course, summary: Summary) -> str:
    if not course.session.heart_rate.lesson():  # too short, or a meter that reads nothing
        return ""
    excess_bpm, words = summary.training.hr_excess_bpm, []
    if excess_bpm is not None:
        side = f"{abs(excess_bpm):.0f} bpm {'above' if excess_bpm > 0 else 'below'}"
        side = "close to" if abs(excess_bpm) < AS_EXPECTED_BPM else side
        if sessions := course.session.start.memory.sessions:
            basis = f"what {counted(sessions, 'learned session')} would suggest."
        else:
            basis = "a typical athlete's; no session of this athlete's has been learned yet."
        words.append(f"For the power, heart rate ran {side} {basis}")
    steady = (summary.training.weighted_power_w or 0) <= STEADY * (summary.power_mean_w or 0)
    if steady and (loss := summary.training.decoupling_percent) is not None:
        change = f"{abs(loss):.0f}% {'less' if loss > 0 else 'more'}"
        change = "about the same" if abs(loss) < 1 else change
        words.append(f"Against the first half, the second gave {change} power for each beat.")
    return " ".join(words)


def _recovery(course: Course) -> str:
    bouts = fitted(course)
    if not bouts:
        return ""
    hardest = max(bouts, key=peak_bpm)
    peak = f"took the heart rate to about {peak_bpm(hardest):.0f} bpm"
    peak += f", and eased at {clock(hardest.trough_s or 0)}."
    if len(bouts) == 1:
        words = f"One effort with a recovery stands out. It {peak}"
    else:
        words = f"{len(bouts)} efforts with a recovery stand out. The hardest {peak}"
    halves_s = [bout.half_recovery_s for bout in bouts if bout.half_recovery_s]
    if len(halves_s) > 1:
        words += f" Half of a recovery typically took {np.median(halves_s):.0f} s"
        words += f" ({min(halves_s):.0f} s at the quickest, {max(halves_s):.0f} s at the slowest)."
    elif halves_s:
        words += f" Half of the recovery took {halves_s[0]:.0f} s."
    return words


def _beats(course: Course, summary: Summary) -> str:
    """That nothing was marked is said only where the detector could have marked it."""
    rhythm, marks = course.seconds["rhythm"], _marks(course, summary)
    if is_smoothed(course):
        return "The sensor seems to smooth its intervals, so they say little about single beats."
    if irregular_s := int((rhythm == IRREGULAR).sum()):
        share = irregular_s / (irregular_s + (rhythm == REGULAR).sum())
        return (
            f"The beats were irregularly spaced for {span(irregular_s)}, which is "
            f"{max(share, 0.01):.0%} of the time that could be judged. In such a stretch, timing "
            f"cannot single out an early beat. {marks}"
        )
    if summary.odd_beats == 0:
        return f"None of the {summary.beats:,} beats was marked as odd. {marks}"
    return marks


def _marks(course: Course, summary: Summary) -> str:
    counts, words = Counter(anomaly.type for anomaly in course.anomalies), []
    if odd := [KINDS[k].counted(counts[k]) for k in KINDS if counts[k] and k not in FAULTS]:
        listed = " and ".join(filter(None, (", ".join(odd[:-1]), odd[-1])))
        words.append(f"Among {summary.beats:,} beats, the detector marked {listed}.")
    if faults := sum(counts[kind] for kind in FAULTS):
        words.append(f"In {counted(faults, 'place')}, the sensor may have missed or added a beat.")
    return " ".join(words)


def _tiles(summary: Summary) -> list[Tile]:
    totals = summary.training
    numbers = (
        ("Mean power", summary.power_mean_w, "W"),
        ("Weighted power", totals.weighted_power_w, "W"),
        ("Work", totals.work_kj, "kJ"),
        ("Load", totals.load, ""),
        ("Mean heart rate", summary.hr_mean_bpm, "bpm"),
        ("Peak over 5 s", _highest_bpm(summary), "bpm"),
        ("Efforts", summary.bouts or None, ""),
        ("Odd beats", summary.odd_beats, ""),
    )
    known = [
        Tile(name, f"{value:,.0f}", unit) for name, value, unit in numbers if value is not None
    ]
    return [Tile("Duration", clock(summary.duration_s)), *known]
