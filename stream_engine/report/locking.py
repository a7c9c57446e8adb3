"""Locking between rhythms: the heart and the pedals, or two leads of an ECG."""

import contextlib

import numpy as np

from stream_drivers.files.wfdb import Record
from stream_drivers.readings import Activity, Channel, Floats
from stream_engine import circular
from stream_engine.analysis.course import Course
from stream_engine.kernels.phase import TURN_RAD
from stream_engine.outputs.words import printable
from stream_engine.report import plots
from stream_engine.report.page import Figure, Json, Section
from stream_engine.report.plots import BLUE, GREY, PURPLE, TEAL, axis, faint, line

WINDOW_S, MOST_WINDOWS = 10, 180
BINS = 30
LOCKING_AXIS = axis("Phase-locking value", range=[0, 1.02])


def with_pedals(course: Course, activity: Activity) -> Section | None:
    if not course.has("pedal_locking"):
        return None
    t_s, value, chance = (
        course.seconds[name] for name in ("t_s", "pedal_locking", "pedal_locking_chance")
    )
    step_s = plots.step_for(t_s)
    traces = [
        line(*plots.means(t_s, value, step_s), "Heart and pedals", TEAL, 1.4),
        line(*plots.means(t_s, chance, step_s), "What chance passes one time in 20", GREY, 1),
    ]
    layout = {"xaxis": plots.clock_axis(0, t_s[-1]), "yaxis": LOCKING_AXIS}
    share = (value > chance).sum() / np.isfinite(value).sum()
    text = (
        "The heart can fall into step with the legs. The phase-locking value is 1 if every turn of "
        "the cranks meets the same point of the heartbeat, and near 0 if they drift freely. It was "
        f"above the level of chance {share:.0%} of the time; chance alone would give about 5%."
    )
    petals = [plots.rose(_heart_at_cranks_rad(course, activity), "", faint(TEAL, 0.8), 24)]
    dial, caption = plots.dial("beat", "¼", "½", "¾"), "An even ring means no favoured point."
    figures = (
        Figure("Through the session", traces, layout, width="wide", height_px=250),
        Figure("The heart's phase at each turn", petals, dial, caption, "third", 250),
    )
    return Section("Heart and pedals", text, figures)


def _heart_at_cranks_rad(course: Course, activity: Activity) -> Floats:
    readings = activity.readings
    cranks = readings[(readings["channel"] == Channel.CRANK) & (readings["value"] > 0)]
    crank_s = cranks["t_s"] - cranks["age_s"]
    following = course.beats["beat_s"].searchsorted(crank_s)
    beats = course.beats[np.minimum(following, len(course.beats) - 1)]
    turns = 1 - 1000 * (beats["beat_s"] - crank_s) / np.maximum(beats["rr_ms"], 1)
    return np.asarray(TURN_RAD * turns[(turns >= 0) & (turns <= 1)])


def between_leads(record: Record | None) -> Section | None:
    windows = _windows(record) if record and len(record.leads_mv) > 1 else {}
    if not record or not windows:
        return None
    a, b = np.concatenate([*windows.values()], axis=1)
    first, second = (printable(record.names[k]) or f"lead {k + 1}" for k in range(2))
    ahead_deg = np.degrees(circular.dpsi(a, b))
    text = (
        f"Leads {first} and {second} are two views of one heart. Their Hilbert phases have a "
        f"phase-locking value of {circular.plv(a, b):.2f}, where 1 is perfect step, and share "
        f"{circular.mutual_information(a, b, BINS):.2f} nats of information. On average {first} is "
        f"{abs(ahead_deg):.0f}° {'ahead' if ahead_deg > 0 else 'behind'}. A sudden change often "
        "comes from noise or a loose electrode."
    )
    quarters = plots.dial("0°", "90°", "180°", "270°")
    roses = [
        Figure(title, [plots.rose(angles, "", faint(colour, 0.8))], quarters, "", "third", 220)
        for title, angles, colour in (
            (f"Phase of {first}", a, BLUE),
            (f"Phase of {second}", b, TEAL),
            ("Their difference", a - b, PURPLE),
        )
    ]
    figures = [_over_time(windows), _joint(a, b, f"{first} across, and {second} up."), *roses]
    return Section("The two leads", text, figures)


def _windows(record: Record) -> dict[float, Floats]:
    """Both leads' phases, by the middle of each window. Of a long record, it takes a sample."""
    size, windows = round(WINDOW_S * record.rate_hz), {}
    count = min(map(len, record.leads_mv[:2])) // size
    for first in size * plots.spread(count, MOST_WINDOWS):
        leads = np.array([lead[first : first + size] for lead in record.leads_mv[:2]])
        if np.isfinite(leads).all():
            with contextlib.suppress(circular.BadData):  # a flat lead has no phase
                phases = np.array([circular.hilbert_phase(lead) for lead in leads])
                windows[float(first + size / 2) / record.rate_hz] = phases
    return windows


def _over_time(windows: dict[float, Floats]) -> Figure:
    t_s = np.array([*windows])
    values = np.array([circular.plv(*phases) for phases in windows.values()])
    trace = line(t_s, values, "", PURPLE) | {"mode": "lines+markers", "marker": {"size": 4}}
    layout = {"xaxis": plots.clock_axis(0, t_s[-1] + WINDOW_S / 2), "yaxis": LOCKING_AXIS}
    caption = f"Each point is a window of {WINDOW_S} s."
    return Figure("Through the recording", [trace], layout, caption, "wide", 260)


def _joint(a: Floats, b: Floats, caption: str) -> Figure:
    counts = np.histogram2d(b, a, BINS, [(0, TURN_RAD)] * 2)[0]
    middles_deg = (np.arange(BINS) + 0.5) * 360 / BINS
    trace: Json = {"type": "heatmap", "x": middles_deg, "y": middles_deg, "z": np.sqrt(counts)}
    trace |= {"colorscale": [[0, "white"], [1, PURPLE]], "showscale": False, "hoverinfo": "skip"}
    degrees = {"dtick": 90, "ticksuffix": "°", "showgrid": False}
    layout = {"xaxis": degrees, "yaxis": degrees}
    return Figure("Both phases together", [trace], layout, caption, "third", 260)
