"""What the live loop asks of a set of sensors, real or simulated."""

import bisect
from operator import itemgetter
from typing import Literal, NamedTuple, Protocol

REST_S = 60.0  # the longest that `Rig.rest` keeps a sensor waiting

LinkStatus = Literal[
    "searching",
    "connected",
    "lost",  # the link dropped or stalled; it is being looked for again
    "released",  # let go on purpose
    "no_bluetooth",  # the adapter is off or gone, or BlueZ is not answering
    "controlled",  # a trainer that has accepted our control
    "control_lost",  # another app took the trainer, or it refused us
]
LINK_IS_UP = ("connected", "controlled", "control_lost")


class Packet(NamedTuple):
    """One notification, as it came."""

    arrival_s: float  # on the clock given to `Rig.drain`
    sensor: str  # the address, in upper case
    characteristic: str  # the UUID's first group without leading zeros: "2A37", "FB005C82"
    data: bytes


class Link(NamedTuple):
    """A change in a sensor's link."""

    arrival_s: float
    sensor: str
    status: LinkStatus
    name: str | None = None  # as the device gives it: untrusted text
    detail: str | None = None  # one line for the user


def take_arrived(events: list[Packet | Link], now_s: float) -> list[Packet | Link]:
    """Remove from `events` those that have arrived by `now_s`, and return them in order."""
    arrival_s = itemgetter(0)
    events.sort(key=arrival_s)
    arrived = events[: bisect.bisect_right(events, now_s, key=arrival_s)]
    del events[: len(arrived)]
    return arrived


class Rig(Protocol):
    """All the sensors of one process. Only `run` waits; the rest return at once."""

    async def run(self) -> None:
        """Keep the links up until cancelled; then free the trainers and disconnect."""

    def drain(self, now_s: float) -> list[Packet | Link]:
        """All that has arrived by `now_s`, in order.

        Real sensors are stamped with `time.monotonic()`; simulated ones are run up to `now_s`.
        """

    def set_power(self, sensor: str, power_w: float | None) -> None:
        """Hold a trainer at this power; `None` lets it go. Other sensors ignore it."""

    def set_ecg(self, sensor: str, on: bool) -> None:
        """Start or stop a strap's ECG stream, on this link and the ones after it."""

    def rest(self, sensor: str) -> None:
        """Disconnect for `REST_S` at most, so that an idle sensor can fall asleep."""

    def release(self, released: bool) -> None:
        """Let go of every sensor, for another app to use; or take them up again."""
