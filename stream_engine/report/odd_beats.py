"""Each odd beat with its surroundings."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_drivers.readings import Activity, Channel, Floats
from stream_engine.analysis.course import Course
from stream_engine.messages.anomaly import AnomalyType
from stream_engine.outputs.words import clock
from stream_engine.report import plots
from stream_engine.report.page import Figure, Json, Section, Widget
from stream_engine.report.plots import AMBER, BLUE, GREY, PURPLE, RED, TEAL, faint

AROUND = 8  # intervals on each side
STRIP_S, STRIP_STEPS = 4.0, 200
MOST_CARDS, MOST_STRIPS, MOST_MARKS = 10_000, 1000, 800


class Kind(NamedTuple):
    one: str
    many: str
    colour: str
    symbol: str

    def counted(self, count: int) -> str:
        return f"{count:,} {self.one if count == 1 else self.many}"


KINDS: dict[AnomalyType, Kind] = {
    "premature": Kind("early beat", "early beats", AMBER, "triangle-down"),
    "ventricular": Kind("beat of another shape", "beats of another shape", RED, "diamond"),
    "pause": Kind("pause", "pauses", PURPLE, "triangle-up"),
    "missed": Kind("missed by the sensor", "missed by the sensor", BLUE, "circle-open"),
    "extra": Kind("added by the sensor", "added by the sensor", TEAL, "x-thin-open"),
}
FAULTS: tuple[AnomalyType, ...] = ("missed", "extra")


def positions(course: Course) -> NDArray[np.intp]:
    """Where each anomaly is among the beats."""
    beats_s = course.beats["beat_s"]
    order = np.argsort(beats_s, kind="stable")  # a strap's clock can be set back
    return order[beats_s[order].searchsorted([anomaly.beat_s for anomaly in course.anomalies])]


def gallery(course: Course, activity: Activity) -> Section | None:
    if not course.anomalies:
        return None
    text = (
        "These beats broke the pattern of those around them. A detector marked them, and it can be "
        "wrong: movement or poor contact can look like an odd beat, and real ones can be missed. "
        "Nor can it always tell the sensor's faults from the heart's own beats."
    )
    present = {anomaly.type for anomaly in course.anomalies}
    kinds = {name: kind._asdict() for name, kind in KINDS.items() if name in present}
    data = {"kinds": kinds, "cards": _cards(course, activity), "count": len(course.anomalies)}
    data |= {"strip_s": STRIP_S if activity.ecg_hz else None, "most_strips": MOST_STRIPS}
    return Section("Odd beats", text, [_overview(course), Widget("odd_beats", data)])


def _overview(course: Course) -> Figure:
    t_s, rr_ms = course.beats["beat_s"], course.beats["rr_ms"]
    at, types = positions(course), np.array([anomaly.type for anomaly in course.anomalies])
    others = np.delete(np.arange(len(t_s)), at)
    shown = others[plots.spread(len(others), plots.MOST_STEPS)]
    traces = [plots.dots(t_s[shown], rr_ms[shown].round(), "Other beats", faint(GREY, 0.5))]
    thinned = len(shown) < len(others)
    for name, kind in KINDS.items():
        if len(marked := at[types == name]):
            label, thinned = kind.counted(len(marked)), thinned or len(marked) > MOST_MARKS
            marked = marked[plots.spread(len(marked), MOST_MARKS)]
            x, y, size = t_s[marked], rr_ms[marked].round(), 8 if len(at) < 100 else 5
            traces.append(plots.dots(x, y, label, kind.colour, size, symbol=kind.symbol))
    drawn_ms = np.nan_to_num(np.concatenate([trace["y"] for trace in traces]), nan=800)
    limits = [0.85 * drawn_ms.min(), min(1.08 * drawn_ms.max(), 3 * np.median(drawn_ms))]
    layout = {
        "xaxis": plots.clock_axis(0, t_s[-1] + 1),
        "yaxis": plots.axis("RR interval, ms", range=limits),
    }
    return Figure("", traces, layout, "An even sample of the beats is drawn." if thinned else "")


def _cards(course: Course, activity: Activity) -> list[Json]:
    """In order of time. Past the limits, the most surprising beats are the ones kept."""
    anomalies, at = course.anomalies, positions(course)
    ranked = np.argsort([-anomaly.score for anomaly in anomalies], kind="stable")
    padded_ms = np.nan_to_num(np.pad(course.beats["rr_ms"], AROUND)).round().astype(int)
    ecg = activity.readings[activity.readings["channel"] == Channel.ECG_MV]
    ecg_s = ecg["t_s"] - ecg["age_s"]
    cards = {}
    for rank, k in enumerate(ranked[:MOST_CARDS].tolist()):
        beat_s = anomalies[k].beat_s
        cards[k] = {
            "type": anomalies[k].type,
            "time": clock(beat_s),
            "rr_ms": padded_ms[at[k] : at[k] + 2 * AROUND + 1].tolist(),
            "ecg": _strip(ecg_s, ecg["value"], beat_s) if rank < MOST_STRIPS else None,
        }
    return [cards[k] for k in sorted(cards)]


def _strip(t_s: Floats, ecg_mv: Floats, beat_s: float) -> list[int | None] | None:
    """The lowest and highest of each step, from 0 to 99, so that no peak is lost between steps."""
    edges = t_s.searchsorted(beat_s + STRIP_S * np.linspace(-0.5, 0.5, STRIP_STEPS + 1))
    values = np.nan_to_num(ecg_mv[edges[0] : edges[-1]])
    if not len(values) or not np.ptp(values):
        return None
    heights = 99 * (values - values.min()) / np.ptp(values)
    firsts = np.minimum(edges[:-1] - edges[0], len(values) - 1)
    ends = np.column_stack([each.reduceat(heights, firsts) for each in (np.minimum, np.maximum)])
    falling = heights[firsts] > ends.mean(axis=1)
    ends[falling] = ends[falling, ::-1]
    sampled = np.repeat(np.diff(edges) > 0, 2)
    return [round(y) if known else None for y, known in zip(ends.flat, sampled, strict=True)]
