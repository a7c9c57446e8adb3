"""The plots of one full fit: its curves, its posterior and its residuals."""

import itertools
from statistics import NormalDist

import numpy as np

from stream_drivers.readings import Floats
from stream_engine.analysis.fit import Fit
from stream_engine.kernels import dual_logistic
from stream_engine.report import curve, plots
from stream_engine.report.curve import PARAMETERS, Parameter
from stream_engine.report.page import Figure, Json
from stream_engine.report.plots import (
    AMBER,
    BLUE,
    GREY,
    INK,
    PURPLE,
    RED,
    TEAL,
    axis,
    dots,
    faint,
    line,
)

SAMPLED = PARAMETERS | {"sigma_ms": Parameter("σ", "ms", 1, "The beats' scatter", 0, 100)}
PAIRED = ("alpha_ms", "beta_ms", "c", "phi_per_min")
CHAIN_COLOURS = (BLUE, AMBER, TEAL, PURPLE)
MOST_DOTS, MOST_DRAWS, MOST_CHAINS = 2000, 400, 8


def span_s(fit: Fit) -> tuple[float, float]:
    start_min, end_min = fit.beats.span_min
    return 60 * start_min, 60 * end_min


def beats(fit: Fit, most: int = MOST_DOTS) -> tuple[Json, Json]:
    """A trace of the beats, and axes to suit."""
    shown = plots.spread(len(fit.beats), most)
    name = "From the heart rate" if fit.beats.from_heart_rate else "Beats"
    trace = dots(
        60 * fit.beats.t_min[shown], fit.beats.rr_ms[shown].round(), name, faint(INK, 0.35)
    )
    return trace, curve.layout(span_s(fit), fit.curve(_grid_min(fit)), fit.beats.rr_ms)


def _grid_min(fit: Fit) -> Floats:
    return np.linspace(*fit.beats.span_min, 200)


def fitted_curve(fit: Fit, title: str = "", of: int = 1) -> Figure:
    t_min, (trace, axes) = _grid_min(fit), beats(fit, max(MOST_DOTS // of, 150))
    t_s, rr_ms, reach_ms = 60 * t_min, fit.curve(t_min), 2 * fit.sigma_ms
    traces = [
        plots.band(t_s, rr_ms - reach_ms, rr_ms + reach_ms, "±2σ", faint(RED, 0.09)),
        plots.band(t_s, *fit.band(t_min), "95% band of the curve", faint(RED, 0.22)),
        trace,
        line(t_s, rr_ms, "Most probable curve", RED),
    ]
    return curve.one_of_many(title, traces, axes, fit.params, of)


def sampled_curves(fit: Fit) -> Figure:
    t_min, (trace, axes) = _grid_min(fit)[::2], beats(fit, MOST_DOTS // 3)
    curves = fit.sampled_curves(t_min, 100).round(1)
    # One trace, with a gap after each curve.
    x = np.tile(np.append(60 * t_min, 0).round(1), len(curves))
    y = np.pad(curves, ((0, 0), (0, 1)), constant_values=np.nan).ravel()
    traces = [trace, line(x, y, "", faint(RED, 0.12), 1, hoverinfo="skip")]
    layout = axes | {"showlegend": False}
    return Figure("100 curves from the posterior", traces, layout, width="half", height_px=250)


def terms(fit: Fit) -> Figure:
    t_min, params = _grid_min(fit), fit.params
    whole_ms, alpha_ms = fit.curve(t_min), params["alpha_ms"]
    dropped_ms = dual_logistic.curve(t_min, np.array([*(params | {"c": 0}).values()]))
    traces = [
        line(60 * t_min, values, name, colour, dash=dash)
        for values, name, colour, dash in (
            (np.full(len(t_min), alpha_ms), "α", GREY, "dash"),
            (dropped_ms - alpha_ms, "Drop", BLUE, "solid"),
            (whole_ms - dropped_ms, "Recovery", TEAL, "solid"),
            (whole_ms, "Their sum", RED, "solid"),
        )
    ]
    layout = {"xaxis": plots.clock_axis(*span_s(fit)), "yaxis": axis("ms")}
    return Figure("Its three terms", traces, layout, width="half", height_px=250)


def density(fit: Fit, name: str) -> Figure:
    draws = fit.posterior.draws[name].ravel()
    x = np.linspace(*fit.posterior.interval(name, 0.998), 100)
    low, high = fit.posterior.interval(name, 0.9)
    inside = np.linspace(low, high, 80)
    # A Gaussian kernel, whose width is Silverman's rule for the middle 90%.
    width = max((high - low) / 3.29 * len(draws) ** -0.2, 1e-9)
    some = draws[plots.spread(len(draws), 10_000)]
    y = np.exp(-0.5 * ((x[:, None] - some) / width) ** 2).sum(axis=1)
    shade = {"fill": "tozeroy", "fillcolor": faint(BLUE, 0.25)}
    traces = [
        line(inside, np.interp(inside, x, y), "", BLUE, 0, hoverinfo="skip", **shade),
        line(x, y, "", BLUE, hoverinfo="x"),
    ]
    layout = {"xaxis": {"nticks": 4}, "yaxis": {"visible": False, "rangemode": "tozero"}}
    return Figure(SAMPLED[name].label, traces, layout, width="quarter", height_px=120)


def chains(fit: Fit, name: str) -> Figure:
    draws = fit.posterior.draws[name][:MOST_CHAINS]
    shown = plots.spread(draws.shape[1], MOST_DRAWS)
    traces = [
        line(shown, chain[shown], "", faint(colour, 0.6), 0.7, hoverinfo="skip")
        for chain, colour in zip(draws, itertools.cycle(CHAIN_COLOURS))
    ]
    layout = {"xaxis": {"nticks": 4}, "yaxis": {"nticks": 4}}
    return Figure(SAMPLED[name].label, traces, layout, width="quarter", height_px=120)


def pairs(fit: Fit) -> list[Figure]:
    figures = []
    for across, up in itertools.combinations(PAIRED, 2):
        x, y = (fit.posterior.draws[name].ravel() for name in (across, up))
        shown = plots.spread(len(x), 2 * MOST_DRAWS)
        trace = dots(x[shown], y[shown], "", faint(BLUE, 0.35), hoverinfo="skip")
        layout = {"xaxis": axis(SAMPLED[across].label), "yaxis": axis(SAMPLED[up].label)}
        title = f"{SAMPLED[up].symbol} and {SAMPLED[across].symbol}: correlation "
        title += curve.number(np.corrcoef(x, y)[0, 1], 2)
        figures.append(Figure(title, [trace], layout, width="third", height_px=190))
    return figures


def residuals(fit: Fit) -> list[Figure]:
    errors_ms, limits = fit.residuals_ms, span_s(fit)
    shown = plots.spread(len(errors_ms), MOST_DOTS)
    traces = [
        dots(60 * fit.beats.t_min[shown], errors_ms[shown], "", faint(GREY, 0.7)),
        line(limits, (0, 0), "", INK, 1),
    ]
    layout = {"xaxis": plots.clock_axis(*limits), "yaxis": axis("Beat less curve, ms")}
    over_time = Figure("Over time", traces, layout, height_px=200)
    return [over_time, _histogram(errors_ms), _partial_autocorrelation(fit)]


def _histogram(errors_ms: Floats) -> Figure:
    law = NormalDist(float(errors_ms.mean()), max(float(errors_ms.std()), 0.01))
    counts, edges = np.histogram(errors_ms, law.mean + law.stdev * np.linspace(-5, 5, 51))
    middles = (edges[1:] + edges[:-1]) / 2
    normal = len(errors_ms) * np.diff([law.cdf(edge) for edge in edges])
    traces = [
        plots.bars(middles, counts, "", faint(BLUE, 0.6)),
        line(middles, normal, "", INK, 1.2),
    ]
    layout = {"xaxis": axis("Residual, ms"), "yaxis": axis("Beats"), "bargap": 0.08}
    return Figure("Histogram", traces, layout, "The line is a normal law.", "half", 200)


def _partial_autocorrelation(fit: Fit) -> Figure:
    values = np.array(fit.checks.partial_autocorrelation)
    ends, chance = np.array([0.5, len(values) + 0.5]), np.full(2, 1.96 / len(fit.beats) ** 0.5)
    traces = [
        plots.bars(np.arange(1, len(values) + 1), values, "", faint(BLUE, 0.8), width=0.4),
        plots.band(ends, -chance, chance, "", faint(GREY, 0.25)),
    ]
    layout = {"xaxis": axis("Lag, beats", dtick=1)}
    caption = "White noise would stay within the grey band 95% of the time."
    return Figure("Partial autocorrelation", traces, layout, caption, "half", 200)
