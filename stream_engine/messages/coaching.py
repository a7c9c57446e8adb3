"""What the coach says, and what it can be told."""

from typing import Annotated

from msgspec import Struct

from stream_engine.messages.base import Message, doc


class Totals(Struct, kw_only=True):
    """The training numbers of a session so far."""


class PlanState(Struct, kw_only=True):
    """Where an athlete is in a plan."""


class Command(Struct, kw_only=True):
    """Something that a user asks of the coach."""

    action: str


class Cue(Message, kw_only=True):
    """When the coach has something to say."""

    cue: Annotated[str, doc("A stable name")]
    text: Annotated[str, doc("Short enough to be spoken")]


class Step(Message, kw_only=True):
    """When a step of a plan begins."""

    step: Annotated[int, doc("Its number, from 1")]
    duration_s: Annotated[float | None, doc("Null if it ends on a condition")]
    target_power_w: Annotated[float | None, doc("The power to ride at")]
    target_hr_bpm: Annotated[float | None, doc("The heart rate to hold")]


class Training(Message, kw_only=True):
    """Every 10 s of a coached session."""

    totals: Annotated[Totals, doc("The training numbers so far")]
