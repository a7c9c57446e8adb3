"""Each effort and its recovery, as the live tracker fitted it."""

import numpy as np

from stream_drivers.readings import Floats
from stream_engine.analysis.course import Course
from stream_engine.kernels import dual_logistic
from stream_engine.messages import Bout
from stream_engine.outputs.words import clock, whole
from stream_engine.report import curve, plots
from stream_engine.report.curve import PARAMETERS
from stream_engine.report.page import Figure, Json, Section, Table, counted
from stream_engine.report.plots import GREY, RED, faint

MOST_DOTS = 12_000  # over all the efforts
FEWEST_DOTS, MOST_DOTS_EACH = 100, 2000


def fitted(course: Course) -> list[Bout]:
    return [bout for bout in course.bouts if bout.status == "ok"]


def peak_bpm(bout: Bout) -> float:
    return float(60_000 / _curve(bout)[1].min())


def efforts(course: Course) -> Section | None:
    bouts = fitted(course)
    if not bouts:
        return None
    text = (
        "An effort shortens the time between beats (the RR interval, in ms), and recovery "
        "lengthens it again. The line is the fitted curve, the band is twice the beats' scatter "
        "about it, and the dashes mark the middle of the drop and of the recovery."
    )
    if others := len(course.bouts) - len(bouts):
        text += f" The curve did not suit {counted(others, 'other rise')} in heart rate."
    most = int(np.clip(MOST_DOTS // len(bouts), FEWEST_DOTS, MOST_DOTS_EACH))
    figures = [_figure(course, bout, most, len(bouts)) for bout in bouts]
    parts: list[Figure | Table] = [_comparison(course, bouts), *figures, _parameters(bouts)]
    return Section("Efforts and recoveries", text, parts)


def sliders(course: Course) -> Section | None:
    bouts = fitted(course)
    if not bouts:
        return None
    deepest = max(bouts, key=lambda bout: bout.depth_ms or 0)
    beats, axes = _beats(course, deepest, MOST_DOTS_EACH // 2)
    span_s, which = (deepest.start_s, deepest.end_s), f"effort {deepest.bout}"
    return curve.sliders(deepest.params or {}, span_s, beats, axes, which)


def _curve(bout: Bout) -> tuple[Floats, Floats]:
    t_s = np.linspace(bout.start_s, bout.end_s, 160)
    return t_s, dual_logistic.curve(t_s / 60, np.array([*(bout.params or {}).values()]))


def _within(t_s: Floats, start_s: float, end_s: float) -> slice:
    return slice(*t_s.searchsorted([start_s, end_s]))


def _beats(course: Course, bout: Bout, most: int) -> tuple[Json, Json]:
    """A trace of the bout's beats, or of its heart rates for want of them, and axes to suit."""
    span_s = bout.start_s, bout.end_s
    beats = course.beats[_within(course.beats["beat_s"], *span_s)]
    t_s, rr_ms, name = beats["beat_s"], beats["rr_ms"], "Beats"
    if np.nansum(rr_ms) / 1000 < (bout.end_s - bout.start_s) / 2:
        seconds = _within(course.seconds["t_s"], *span_s)
        t_s, rr_ms = course.seconds["t_s"][seconds], 60_000 / course.seconds["hr_bpm"][seconds]
        name = "From the heart rate"
    known = np.flatnonzero(np.isfinite(rr_ms))
    shown = known[plots.spread(len(known), most)]
    trace = plots.dots(t_s[shown], rr_ms[shown].round(), name, faint(GREY, 0.75))
    return trace, curve.layout(span_s, _curve(bout)[1], rr_ms[known])


def _figure(course: Course, bout: Bout, most: int, of: int) -> Figure:
    beats, layout = _beats(course, bout, most)
    t_s, rr_ms = _curve(bout)
    reach_ms = 2 * (bout.rmse_ms or 0)
    traces = [
        plots.band(t_s, rr_ms - reach_ms, rr_ms + reach_ms, "Scatter", faint(RED, 0.12)),
        beats,
        plots.line(t_s, rr_ms, "Curve", RED, 2.2),
    ]
    return curve.one_of_many(f"Effort {bout.bout}", traces, layout, bout.params or {}, of)


def _comparison(course: Course, bouts: list[Bout]) -> Table:
    columns = {
        "Effort": [str(bout.bout) for bout in bouts],
        "Began": [clock(bout.onset_s or 0) for bout in bouts],
        "Lasted": [clock((bout.trough_s or 0) - (bout.onset_s or 0)) for bout in bouts],
        "Power\nW": [whole(_power_w(course, bout)) for bout in bouts],
        "Before\nbpm": [whole(bout.rest_ms and 60_000 / bout.rest_ms) for bout in bouts],
        "Peak\nbpm": [whole(peak_bpm(bout)) for bout in bouts],
        "After\nbpm": [whole(60_000 / _curve(bout)[1][-1]) for bout in bouts],
        "Half recovery\ns": [whole(bout.half_recovery_s) for bout in bouts],
        "Scatter\nms": [whole(bout.rmse_ms) for bout in bouts],
    }
    known = {name: cells for name, cells in columns.items() if set(cells) != {whole(None)}}
    caption = "All are read from the curve but the power, which is the mean while it lasted."
    rows = [*zip(*known.values(), strict=True)]
    return Table("", [*known], rows, caption if course.has("power_w") else "")


def _power_w(course: Course, bout: Bout) -> float | None:
    seconds = _within(course.seconds["t_s"], bout.onset_s or 0, bout.trough_s or 0)
    power_w = course.seconds["power_w"][seconds]
    return float(np.nanmean(power_w)) if np.isfinite(power_w).any() else None


def _parameters(bouts: list[Bout]) -> Table:
    rows = [
        [str(bout.bout)]
        + [
            f"{each.show(bout.params[name])}\n{each.show_interval(*bout.ci95[name])}"
            for name, each in PARAMETERS.items()
        ]
        for bout in bouts
        if bout.params and bout.ci95
    ]
    head = ["Effort", *(parameter.label for parameter in PARAMETERS.values())]
    return Table("The curve's parameters, with 95% intervals", head, rows)
