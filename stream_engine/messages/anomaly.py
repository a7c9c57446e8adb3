"""The message of an odd beat."""

from typing import Annotated, Literal

from stream_engine.messages.base import Message, doc

AnomalyType = Literal["premature", "ventricular", "pause", "missed", "extra"]


class Anomaly(Message, kw_only=True):
    """Within two beats of an odd beat. It describes the beat; it is no diagnosis."""

    beat_s: Annotated[float, doc("The time of that beat")]
    type: Annotated[AnomalyType, doc("`missed` and `extra` are the sensor's faults")]
    rr_ms: Annotated[float | None, doc("The interval that the beat ends")]
    score: Annotated[float, doc("How surprising the beat was")]
