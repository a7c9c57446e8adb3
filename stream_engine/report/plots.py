"""Plotly's traces and axes as plain dicts, and ways to keep their data small."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stream_drivers.readings import Floats
from stream_engine.report.page import Json

# They differ in lightness too, for grey print and for colour-blind readers.
INK, GREY, RED, BLUE = "#1c2733", "#8a96a3", "#d1384a", "#2b6cb0"
TEAL, AMBER, PURPLE = "#12866f", "#e08a00", "#6b3fa0"

MOST_STEPS = 2400  # along a line: over two for each pixel


def faint(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def line(
    x: ArrayLike, y: ArrayLike, name: str, colour: str, width: float = 1.8, **more: Any
) -> Json:
    style = {"color": colour, "width": width, "dash": more.pop("dash", "solid")}
    return _trace(name, x=x, y=y, mode="lines", line=style, **more)


def dots(x: ArrayLike, y: ArrayLike, name: str, colour: str, size: float = 3, **more: Any) -> Json:
    style = {"color": colour, "size": size, "symbol": more.pop("symbol", "circle")}
    return _trace(name, x=x, y=y, mode="markers", marker=style, **more)


def bars(x: ArrayLike, y: ArrayLike, name: str, colour: str, **more: Any) -> Json:
    return _trace(name, type="bar", x=x, y=y, marker={"color": colour}, **more)


def band(x: Floats, low: Floats, high: Floats, name: str, colour: str) -> Json:
    outline = np.append(x, x[::-1]), np.append(low, high[::-1])
    return line(*outline, name, colour, 0, fill="toself", fillcolor=colour, hoverinfo="skip")


def _trace(name: str, **fields: Any) -> Json:
    """One with no name stays out of the legend."""
    return {"name": name, "showlegend": bool(name), **fields}


def rule(x: float, label: str = "") -> Json:
    """A dashed upright, for a layout's `shapes`."""
    text = {"text": label, "textposition": "end", "textangle": 0, "xanchor": "left"}
    style = {"color": GREY, "width": 1, "dash": "dash"}
    place = {"x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper"}
    return {"type": "line", "line": style, "label": text | {"yanchor": "top"}, **place}


def axis(title: str, **more: Any) -> Json:
    return {"title": {"text": title}, **more}


def clock_axis(start_s: float, end_s: float) -> Json:
    """Session time. The page turns the seconds on such an axis into the dates that plotly wants."""
    form = "%-M:%S" if end_s < 3600 else "%-H:%M:%S" if end_s < 86400 else "day %-j, %H:%M"
    return {"type": "date", "range": [start_s, end_s], "tickformat": form, "hoverformat": form}


def rose(angles_rad: Floats, name: str, colour: str, petals: int = 36) -> Json:
    """A petal's area, not its length, is its share of the angles."""
    width_deg = 360 / petals
    petal = np.round(np.degrees(angles_rad[np.isfinite(angles_rad)]) / width_deg).astype(int)
    counts = np.bincount(petal % petals, minlength=petals)
    return _trace(
        name,
        type="barpolar",
        theta=np.arange(petals) * width_deg,
        r=np.sqrt(counts),
        customdata=counts,
        hovertemplate="%{customdata:,} at %{theta}<extra></extra>",
        marker={"color": colour, "line": {"color": "white", "width": 0.3}},
    )


def dial(*labels: str) -> Json:
    """The layout of a rose: clockwise from the top, with the labels evenly spaced."""
    ticks = {"tickvals": np.arange(len(labels)) * 360 / len(labels), "ticktext": labels}
    return {"polar": {"angularaxis": ticks}, "margin": {"l": 52, "r": 52, "t": 24, "b": 24}}


def spread(count: int, most: int) -> NDArray[np.intp]:
    """Up to `most` indices, spread evenly over `count`."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def step_for(t_s: Floats) -> int:
    """The shortest step, in seconds, that draws these times in `MOST_STEPS`."""
    return int(t_s[-1] // MOST_STEPS) + 1


def means(t_s: Floats, values: Floats, step_s: float) -> tuple[Floats, Floats]:
    """The middle of each step of time, and the mean of its values: NaN if it has none."""
    known = np.isfinite(values)
    steps = (t_s[known] // step_s).astype(int)
    counts = np.bincount(steps)
    totals = np.bincount(steps, values[known])
    middles_s = np.arange(len(counts)) * step_s + (step_s - 1) / 2
    return middles_s, totals / np.where(counts, counts, np.nan)
