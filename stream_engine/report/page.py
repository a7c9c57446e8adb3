"""The parts of a page, and the page made from them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from msgspec import json

from stream_engine.outputs.words import printable

Json = dict[str, Any]


@dataclass(frozen=True)
class Figure:
    """A plotly figure. Plotly reads markup in its labels, so users' text goes in the caption."""

    title: str
    traces: Sequence[Json]
    layout: Json
    caption: str = ""
    width: Literal["whole", "wide", "half", "third", "quarter"] = "whole"
    height_px: int = 280


@dataclass(frozen=True)
class Table:
    """In a cell, what follows a newline is set small, under the rest."""

    title: str
    head: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""


@dataclass(frozen=True)
class Widget:
    """The template `assets/NAME.html`, brought to life by `assets/NAME.js` with this data."""

    name: str
    data: Json


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    parts: Sequence[Figure | Table | Widget]


class Tile(NamedTuple):
    label: str
    value: str
    unit: str = ""


@dataclass(frozen=True)
class Lead:
    """The top of a page."""

    title: str
    byline: Sequence[str]
    story: Sequence[str]
    tiles: Sequence[Tile] = field(default_factory=list)
    warnings: Sequence[str] = field(default_factory=list)


def render(lead: Lead, sections: Iterable[Section | None]) -> str:
    """One HTML document that needs no other file. The template escapes all text."""
    templates = Environment(
        loader=PackageLoader(__package__, "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(as_json=_as_json, kind=lambda part: type(part).__name__)
    return templates.get_template("page.html").render(
        lead=lead,
        sections=[section for section in sections if section],
        asset=_asset,
        plotly_script=_plotly_script(),
    )


def file_name(source: str) -> str:
    """Without its folders, which a page that is sent to others should not give away."""
    return printable(Path(source).name)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _as_json(value: object) -> str:
    """JSON that cannot end its script element. NaN becomes null, which plotly draws as a gap."""
    return json.encode(value, enc_hook=_plain).decode().replace("<", "\\u003c")


def _plain(array: Any) -> Any:
    """Rounded to far less than a pixel, which makes the page much smaller."""
    values = np.asarray(array)
    known = values[np.isfinite(values)]
    reach = float(np.ptp(known)) if known.size else 0
    return values.round(max(4 - int(np.log10(reach or 1)), 1)).tolist()


def _asset(name: str) -> str:
    return (resources.files(__package__) / "assets" / name).read_text("utf-8")


def _plotly_script() -> str:
    return (resources.files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8")
