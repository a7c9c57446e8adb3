"""Power and heart rate: through the session, in sum, and in answer to a step."""

from collections.abc import Sequence

import numpy as np

from stream_drivers.readings import Floats
from stream_engine.analysis.course import Course
from stream_engine.coaching.zones import hr_zone_starts_bpm, power_zone_starts_w
from stream_engine.messages.coaching import Totals
from stream_engine.models.heart_rate import HeartRateModel
from stream_engine.outputs.words import clock, whole
from stream_engine.report import plots
from stream_engine.report.bouts import fitted
from stream_engine.report.page import Figure, Json, Section, Table
from stream_engine.report.plots import BLUE, GREY, INK, RED, TEAL, axis, faint, line

STEP_S = 300
MOST_MARKED_BOUTS = 40


def timeline(course: Course) -> Section | None:
    has_power, has_hr = course.has("power_w"), course.has("hr_bpm")
    if not has_power and not has_hr:
        return None
    t_s = course.seconds["t_s"]
    step_s = plots.step_for(t_s)

    def trace(column: str, name: str, colour: str, width: float, **more: str) -> list[Json]:
        x, y = plots.means(t_s, course.seconds[column], step_s)
        return [line(x, y.round(), name, colour, width, **more)] if len(x) else []

    traces = [
        *trace("hr_bpm", "Heart rate", RED, 1.5),
        *(trace("hr_expected_bpm", "Expected from power", faint(INK, 0.7), 1.1) if has_hr else []),
        *trace("power_w", "Power", BLUE, 0.8, yaxis="y2"),
    ]
    layout = {
        "xaxis": plots.clock_axis(0, t_s[-1]) | {"anchor": "y2" if has_power else "y"},
        "yaxis": axis("Heart rate, bpm", domain=[0.42 if has_power else 0, 1], visible=has_hr),
        "yaxis2": axis("Power, W", domain=[0, 0.37 if has_hr else 1], rangemode="tozero"),
        "shapes": _effort_shades(course),
        "showlegend": len(traces) > 1,
        "legend": {"y": 1.05},  # above the efforts' numbers
        "margin": {"t": 18},
        "hovermode": "x unified",
        "hoversubplots": "axis",
    }
    captions = (
        f"Each point is the mean of {step_s} s." if step_s > 1 else "",
        "The numbered stripes are the efforts." if layout["shapes"] else "",
    )
    both = has_power and has_hr
    figure = Figure("", traces, layout, " ".join(captions), height_px=400 if both else 260)
    if not both:
        return Section("Heart rate" if has_hr else "Power", "", [figure])
    text = (
        "The expected heart rate comes from the power and the athlete's stored model alone, never "
        "from the day's own heart rate. Heat, thirst and tiredness can all open a gap between them."
    )
    return Section("Power and heart rate", text, [figure])


def _effort_shades(course: Course) -> list[Json]:
    bouts = fitted(course)
    style: Json = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    style |= {"fillcolor": faint(TEAL, 0.1), "line": {"width": 0}}
    label: Json = {"textposition": "top center", "yanchor": "bottom", "padding": 1}
    label["font"] = {"color": TEAL, "size": 10}
    return [
        style | {"x0": b.onset_s, "x1": b.trough_s, "label": label | {"text": str(b.bout)}}
        for b in (bouts if len(bouts) <= MOST_MARKED_BOUTS else [])
    ]


def training(course: Course, totals: Totals) -> Section | None:
    thresholds = course.session.start.settings.thresholds
    parts = (
        _zones("power", totals.power_zones_s, power_zone_starts_w(thresholds), "W", BLUE),
        _zones("heart-rate", totals.hr_zones_s, hr_zone_starts_bpm(thresholds), "bpm", RED),
        _best_efforts(totals) if course.has("power_w") else None,
    )
    shown = [part for part in parts if part]
    return Section("How hard it was", "", shown) if shown else None


def _zones(
    name: str, times_s: Sequence[int] | None, starts: Sequence[float] | None, unit: str, colour: str
) -> Figure | None:
    if not starts or not times_s or not any(times_s):
        return None
    zones = [f"Z{zone}<br>{start:.0f}+" for zone, start in enumerate(starts, 1)]
    labels = {"text": [*map(clock, times_s)], "textposition": "outside", "cliponaxis": False}
    trace = plots.bars(zones, np.array(times_s), "", faint(colour, 0.8), hoverinfo="skip", **labels)
    layout: Json = {"xaxis": axis(f"Zone, and its start in {unit}"), "yaxis": {"visible": False}}
    layout["margin"] = {"l": 0, "t": 20}
    return Figure(f"Time in {name} zones", [trace], layout, width="half", height_px=190)


def _best_efforts(totals: Totals) -> Table | None:
    bests = totals.best_efforts
    if not bests:
        return None
    lengths = [f"{s} s" if s < 60 else f"{s // 60} min" for s in (b.duration_s for b in bests)]
    rows = [["Power, W", *(whole(best.power_w) for best in bests)]]
    if any(best.hr_bpm for best in bests):
        rows.append(["Heart rate, bpm", *(whole(best.hr_bpm) for best in bests)])
    return Table("The highest mean over each length of time", ["", *lengths], rows)


def step_response(course: Course) -> Section | None:
    """It is shown only if this session says something about it."""
    lesson, memory = course.session.lesson(), course.session.start.memory
    if not lesson.heart_rate:
        return None
    # The step is between powers that were held for a minute: beyond them, the model only guesses.
    _, held_w = plots.means(course.seconds["t_s"], course.seconds["power_w"], 60)
    low_w, high_w = np.quantile(held_w[held_w > 0], [0.15, 0.9]).round(-1)
    high_w = max(high_w, low_w + 50)
    before, after = (HeartRateModel(each.heart_rate) for each in (memory, memory.learn(lesson)))
    name = "The stored model" if memory.sessions else "A typical athlete"
    figures = [_step(before, name, after, *step) for step in ((low_w, high_w), (high_w, low_w))]
    up_bpm = after.step_response(low_w, high_w, STEP_S)
    text = (
        f"A step from {low_w:.0f} to {high_w:.0f} W should take the heart rate from "
        f"{up_bpm[0]:.0f} to {up_bpm[-1]:.0f} bpm in five minutes, and half of the way in "
        f"{_halfway_s(up_bpm)} s. That is the model's answer once it has taken in this session, "
        "for a step after 20 steady minutes."
    )
    return Section("Response to a step in power", text, figures)


def _step(
    before: HeartRateModel, name: str, after: HeartRateModel, from_w: float, to_w: float
) -> Figure:
    t_s = np.arange(STEP_S + 1)
    old_bpm, new_bpm = (model.step_response(from_w, to_w, STEP_S) for model in (before, after))
    traces = [
        line(t_s, new_bpm, "With this session", RED, 2.2),
        line(t_s, old_bpm, name, GREY, dash="dash"),
    ]
    layout = {"xaxis": plots.clock_axis(0, STEP_S), "yaxis": axis("Heart rate, bpm")}
    title = f"{'Up' if to_w > from_w else 'Down'} from {from_w:.0f} to {to_w:.0f} W"
    return Figure(title, traces, layout, width="half", height_px=230)


def _halfway_s(path_bpm: Floats) -> int:
    moved = np.abs(path_bpm - path_bpm[0])
    return int(np.argmax(moved >= moved[-1] / 2))
