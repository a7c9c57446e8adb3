"""A real-time engine for heart-rate straps and power meters.

The names here are loaded when first used, so that importing the package costs nothing.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stream_drivers.errors import UserError
    from stream_drivers.readings import Channel, Reading
    from stream_engine.pipeline.api import demo, live, replay
    from stream_engine.pipeline.tables import tables
    from stream_engine.session import Session, Start

__all__ = [
    "Channel",
    "Reading",
    "Session",
    "Start",
    "UserError",
    "demo",
    "live",
    "replay",
    "tables",
]

_HOMES = {
    "stream_drivers.errors": ("UserError",),
    "stream_drivers.readings": ("Channel", "Reading"),
    "stream_engine.pipeline.api": ("demo", "live", "replay"),
    "stream_engine.pipeline.tables": ("tables",),
    "stream_engine.session": ("Session", "Start"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(module), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
