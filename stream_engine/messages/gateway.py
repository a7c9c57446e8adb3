"""What a gateway can be told about its sensors."""

from typing import Annotated, Literal

from msgspec import Struct

from stream_engine.messages.base import doc


class SensorCommand(Struct, frozen=True, forbid_unknown_fields=True):
    """`take` or `give_back` a shared sensor; `release` all sensors, or `reconnect` them."""

    action: Annotated[Literal["take", "give_back", "release", "reconnect"], doc("What to do")]
    sensor: Annotated[str, doc("For `take` and `give_back`: its address")] = ""
