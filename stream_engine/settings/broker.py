"""Where and how to publish."""

from stream_engine.settings.base import Group


class BrokerSettings(Group, frozen=True):
    """The MQTT broker."""

    url: str
    prefix: str = "stream-engine"
