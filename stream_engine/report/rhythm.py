"""How each beat follows the last: the phase rose, its Q-Q plot and the Poincaré plot."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from stream_drivers.readings import Floats
from stream_engine.analysis.course import Course
from stream_engine.circular import VonMises, fit_von_mises
from stream_engine.kernels.odd_beats import LONGEST_MS, SHORTEST_MS
from stream_engine.kernels.phase import TURN_RAD
from stream_engine.kernels.rows import IRREGULAR, REGULAR, SMOOTHED
from stream_engine.report import plots
from stream_engine.report.odd_beats import FAULTS, positions
from stream_engine.report.page import Figure, Section
from stream_engine.report.plots import AMBER, BLUE, GREY, INK, axis, dots, faint, line

Mask = NDArray[np.bool_]

LEAST_BEATS = 50
PACE_BEATS = 3  # the normal intervals that say when the next beat is due
MOST_DOTS = 2500


def beat_to_beat(course: Course) -> Section | None:
    rr_ms = course.beats["rr_ms"]
    normal, odd = _sort(course)
    if normal.sum() < LEAST_BEATS or is_smoothed(course):
        return None
    phase_rad = _phases_rad(rr_ms, normal)
    # A beat over half a turn late would come round to look early.
    on_dial = np.abs(phase_rad) < TURN_RAD / 2
    normal_rad, odd_rad = phase_rad[normal & on_dial], phase_rad[odd & on_dial]
    if len(normal_rad) < LEAST_BEATS or not np.ptp(normal_rad):
        return None
    law = fit_von_mises(normal_rad)
    reach = np.quantile(np.abs(normal_rad), 0.95) / TURN_RAD
    text = (
        "Picture each heartbeat as one turn of a dial, with the beat due at the top. Of those not "
        f"marked as odd, 95% came within {reach:.0%} of a "
        "turn of that. Breathing widens that spread at rest, and effort narrows it."
    )
    figures = (
        _rose(normal_rad, odd_rad),
        _quantiles(normal_rad, law),
        _poincare(course, normal, odd),
    )
    return Section("From beat to beat", text, figures)


def is_smoothed(course: Course) -> bool:
    """Whether the sensor mostly sent averages in place of the intervals themselves."""
    rhythm = course.seconds["rhythm"]
    return bool((rhythm == SMOOTHED).sum() > np.isin(rhythm, (REGULAR, IRREGULAR)).sum())


def _sort(course: Course) -> tuple[Mask, Mask]:
    """Which intervals are normal, and which end in an odd beat. The one after that is neither."""
    rr_ms, at = course.beats["rr_ms"], positions(course)
    normal = (rr_ms >= SHORTEST_MS) & (rr_ms <= LONGEST_MS)
    normal[at] = normal[np.minimum(at + 1, len(rr_ms) - 1)] = False
    odd = np.zeros_like(normal)
    odd[at] = [anomaly.type not in FAULTS for anomaly in course.anomalies]
    return normal, odd


def _phases_rad(rr_ms: Floats, normal: Mask) -> Floats:
    """The phase by which each beat missed the pace of the normal beats before it."""
    paces_ms = sliding_window_view(rr_ms[normal], PACE_BEATS).mean(axis=1)
    normals_before = np.flatnonzero(normal).searchsorted(np.arange(len(normal)))
    due_ms = np.append(np.full(PACE_BEATS, np.nan), paces_ms)[normals_before]
    return np.asarray(TURN_RAD * (rr_ms / due_ms - 1))


def _rose(normal_rad: Floats, odd_rad: Floats) -> Figure:
    petals = [plots.rose(normal_rad, "", faint(BLUE, 0.85)), plots.rose(odd_rad, "", AMBER)]
    caption = "A petal's area is its share of the beats."
    caption += " Odd beats, if many, show in amber." if len(odd_rad) else ""
    layout = plots.dial("on time", "¼ late", "½ turn", "¼ early")
    return Figure("Phase rose", petals, layout, caption, "third")


def _quantiles(phase_rad: Floats, law: VonMises) -> Figure:
    shares = (np.arange(count := min(len(phase_rad), 300)) + 0.5) / count
    mean_rad = (law.mu + np.pi) % TURN_RAD - np.pi
    expected_deg = np.degrees(law.quantile(shares) - law.mu + mean_rad)
    seen_deg, ends = np.degrees(np.quantile(phase_rad, shares)), expected_deg[[0, -1]]
    traces = [line(ends, ends, "", INK, 1), dots(expected_deg, seen_deg, "", BLUE, 4)]
    layout = {"xaxis": axis("Von Mises law, degrees"), "yaxis": axis("Unmarked beats, degrees")}
    caption = f"On the line, the phases follow the fitted von Mises law (κ = {law.kappa:,.0f})."
    return Figure("Q-Q plot", traces, layout, caption, "third")


def _poincare(course: Course, normal: Mask, odd: Mask) -> Figure:
    rr_ms, follows = course.beats["rr_ms"], course.beats["follows"][1:]
    first, second = rr_ms[:-1], rr_ms[1:]
    plain = follows & normal[:-1] & normal[1:]
    beside_odd = follows & (odd[:-1] | odd[1:]) & (np.maximum(first, second) <= LONGEST_MS)
    traces = []
    for pairs, colour, size in ((plain, faint(BLUE, 0.35), 3), (beside_odd, faint(AMBER, 0.7), 4)):
        shown = np.flatnonzero(pairs)[plots.spread(int(pairs.sum()), MOST_DOTS)]
        traces.append(dots(first[shown].round(), second[shown].round(), "", colour, size))
    drawn = np.concatenate([rr_ms[normal], *(trace[side] for trace in traces for side in "xy")])
    ends = [0.95 * drawn.min(), 1.03 * drawn.max()]
    layout = {
        "xaxis": axis("Interval, ms", range=ends),
        "yaxis": axis("The next, ms", range=ends),
    }
    caption = "Each interval against the next."
    if plain.any():
        across, along = (np.std(first[plain] + sign * second[plain]) / 2**0.5 for sign in (-1, 1))
        caption += f" Unmarked pairs spread {across:.0f} ms across the line (SD1) "
        caption += f"and {along:.0f} ms along it (SD2)."
    traces.append(line(ends, ends, "", GREY, 1))
    return Figure("Poincaré plot", traces, layout, caption, "third")
