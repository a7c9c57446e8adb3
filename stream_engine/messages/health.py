"""How a gateway is doing. It belongs to no session, so it is not a `Message`."""

from typing import Annotated

from msgspec import Struct

from stream_engine.messages.base import doc


class Link(Struct, kw_only=True):
    """One configured sensor."""

    athlete: Annotated[str, doc("Whose it is")]
    sensor: Annotated[str, doc("Its address")]
    status: Annotated[str, doc("As in its latest `sensor` message")]
    battery_percent: Annotated[int | None, doc("Its last battery level")] = None


class Delivery(Struct, kw_only=True):
    """The publisher's drops and queue depths."""

    states_queued: Annotated[int, doc("`state` and `training` messages that wait")] = 0
    states_dropped: Annotated[int, doc("Those that grew too old to send")] = 0
    events_queued: Annotated[int, doc("Other messages that the broker has yet to confirm")] = 0
    events_dropped: Annotated[int, doc("Those lost to a full outbox, or refused")] = 0
    reconnections: Annotated[int, doc("Connections to the broker after the first")] = 0
    outbox_trouble: Annotated[str | None, doc("Why the outbox cannot be written")] = None


class Health(Struct, kw_only=True, tag_field="kind", tag="health"):
    """Retained, one for each gateway. Counts run from the start of the process."""

    time_unix_s: Annotated[float | None, doc("When it was made")] = None
    uptime_s: Annotated[float, doc("Since the first tick")] = 0.0
    sessions: Annotated[int, doc("Sessions under way")] = 0
    links: Annotated[tuple[Link, ...], doc("The state of each sensor")] = ()
    bad_packets: Annotated[int, doc("Packets that could not be decoded")] = 0
    missed_ticks: Annotated[int, doc("Ticks that came a whole second late")] = 0
    tick_lateness_ms: Annotated[float, doc("The worst since the last health message")] = 0.0
    recording_trouble: Annotated[str | None, doc("Why recordings cannot be written")] = None
    delivery: Annotated[Delivery | None, doc("Filled in by the publisher")] = None
