"""Typed messages, each defined once. MQTT, `--jsonl` and Python all carry these."""

from typing import get_args

from stream_engine.messages.anomaly import Anomaly
from stream_engine.messages.base import Message
from stream_engine.messages.bout import Bout
from stream_engine.messages.coaching import Cue, Step, Training
from stream_engine.messages.lifecycle import Opening, Sensor, Summary
from stream_engine.messages.state import State

AnyMessage = Opening | State | Bout | Anomaly | Cue | Step | Training | Sensor | Summary
KINDS: dict[str, type[Message]] = {str(t.__struct_config__.tag): t for t in get_args(AnyMessage)}

__all__ = [
    "KINDS",
    "Anomaly",
    "AnyMessage",
    "Bout",
    "Cue",
    "Message",
    "Opening",
    "Sensor",
    "State",
    "Step",
    "Summary",
    "Training",
]
