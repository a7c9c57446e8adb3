"""The dual-logistic curve on a page: its parameters' names, its axes and its sliders."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from stream_drivers.readings import Floats
from stream_engine.report import plots
from stream_engine.report.page import Figure, Json, Section, Widget


def number(value: float, digits: int = 0) -> str:
    return f"{value:z.{digits}f}".replace("-", "−")


class Parameter(NamedTuple):
    symbol: str
    unit: str
    digits: int
    meaning: str
    low: float  # the usual reach of its slider
    high: float

    @property
    def label(self) -> str:
        return f"{self.symbol}, {self.unit}" if self.unit else self.symbol

    def show(self, value: float) -> str:
        return number(value, self.digits)

    def show_interval(self, low: float, high: float) -> str:
        return f"{self.show(low)} to {self.show(high)}"


PARAMETERS = {
    "alpha_ms": Parameter("α", "ms", 0, "The interval before the effort", 400, 1400),
    "beta_ms": Parameter("β", "ms", 0, "How far the effort shortens it", -700, -20),
    "c": Parameter("c", "", 2, "The share of that which comes back", 0, 1.5),
    "lambda_per_min": Parameter("λ", "/min", 2, "How sharply the effort sets in", -10, -0.3),
    "phi_per_min": Parameter("φ", "/min", 2, "How sharply it recovers", -10, -0.3),
    "tau_min": Parameter("τ", "min", 2, "When the drop is half made", 0, 20),
    "delta_min": Parameter("δ", "min", 2, "From then to mid-recovery", 0.1, 20),
}


def layout(span_s: tuple[float, float], curve_ms: Floats, rr_ms: Floats) -> Json:
    """Intervals on the left and their heart rates on the right. Stray beats fall outside."""
    low, high = np.quantile(rr_ms, [0.005, 0.995]) if len(rr_ms) else curve_ms[:2]
    low, high = min(low, curve_ms.min()), max(high, curve_ms.max())
    limits = [low - 0.12 * (high - low), high + 0.12 * (high - low)]
    rates_bpm = np.unique((12_000 / np.linspace(max(low, 100), high, 5)).round() * 5).clip(5)
    rates = {"tickvals": 60_000 / rates_bpm, "ticktext": rates_bpm, "showgrid": False}
    right = {"overlaying": "y", "matches": "y", "side": "right", "range": limits}
    return {
        "xaxis": plots.clock_axis(*span_s),
        "yaxis": plots.axis("RR interval, ms", range=limits),
        "yaxis2": plots.axis("bpm", **rates, **right),
    }


RATE_AXIS_TRACE = plots.dots([], [], "", plots.GREY, yaxis="y2")  # an unused axis is not drawn


def one_of_many(
    title: str, traces: list[Json], axes: Json, params: Mapping[str, float], count: int
) -> Figure:
    """A curve's figure, with its midpoints. The more there are, the smaller and plainer it is."""
    tau_s, delta_s = 60 * params["tau_min"], 60 * params["delta_min"]
    if count > 4:
        bare = {"xaxis": axes["xaxis"] | {"nticks": 3}, "yaxis": axes["yaxis"] | {"title": None}}
        bare |= {"showlegend": False, "shapes": [plots.rule(tau_s), plots.rule(tau_s + delta_s)]}
        if count > 9:
            return Figure(title, traces, bare, width="quarter", height_px=125)
        return Figure(title, traces, bare, width="third", height_px=170)
    rules = [plots.rule(tau_s, "τ"), plots.rule(tau_s + delta_s, "τ + δ")]
    traces, axes = [*traces, RATE_AXIS_TRACE], axes | {"shapes": rules, "showlegend": count == 1}
    if count > 1:
        return Figure(title, traces, axes, width="half", height_px=200)
    return Figure("", traces, axes, height_px=340)


def sliders(
    params: Mapping[str, float], span_s: tuple[float, float], beats: Json, axes: Json, which: str
) -> Section:
    """The curve of `params` over a trace of its `beats`, with a slider for each parameter."""
    start_min, end_min = span_s[0] / 60, span_s[1] / 60
    reaches = {"tau_min": (start_min, end_min), "delta_min": (0.1, end_min - start_min)}
    controls = []
    for name, parameter in PARAMETERS.items():
        low, high = reaches.get(name, (parameter.low, parameter.high))
        reach = {"low": min(low, params[name]), "high": max(high, params[name])}
        controls.append(parameter._asdict() | reach | {"name": name, "value": params[name]})
    data = {"controls": controls, "span_s": span_s, "traces": [beats, RATE_AXIS_TRACE]}
    text = f"Seven numbers set the shape of the curve. The sliders start at the fit of {which}."
    colours = {"moved": plots.RED, "fitted": plots.INK}
    widget = Widget("sliders", data | {"layout": axes, "colours": colours})
    return Section("What each parameter does", text, [widget])
