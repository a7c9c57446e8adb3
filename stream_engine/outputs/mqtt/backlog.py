"""All that waits for the broker, and the order and manner in which it goes."""

import functools
from collections.abc import Sequence

import msgspec

from stream_engine.messages import KINDS, Message
from stream_engine.outputs.mqtt.connection import WINDOW, Connection, fixed_header, topic_field
from stream_engine.outputs.mqtt.outbox import Outbox
from stream_engine.outputs.mqtt.states import States
from stream_engine.settings.broker import BrokerSettings

PASSING = ("state", "training")  # QoS 0, as the next replaces it; all other kinds are QoS 1
RETAINED = ("session", "summary")
BATCH = 128  # states in one write
BATCHES_AT_ONCE = 8  # the client's own queue has no bound, so it never gets more than this

_KIND_OF = {message_type: kind for kind, message_type in KINDS.items()}
_encode = msgspec.json.Encoder().encode


class Backlog:
    """States, events, and notices: the latest status, health and discovery messages, by topic."""

    def __init__(self, settings: BrokerSettings, outbox: Outbox, retain_notices: bool) -> None:
        self.states = States()
        self.outbox = outbox
        self.notices: dict[str, bytes] = {}
        self.retain_notices = retain_notices
        self._prefix = settings.prefix
        self._topic_field = functools.cache(
            lambda athlete, kind: topic_field(self._topic(athlete, kind), settings)
        )

    @property
    def unsent(self) -> bool:
        return bool(self.states.queued or self.outbox.unsent)

    def add(self, messages: Sequence[Message]) -> None:
        self.states.drop_old()
        parts: list[bytes] = []  # three for each state
        for message in messages:
            kind = _KIND_OF[type(message)]
            try:
                payload = _encode(message)
            except (TypeError, ValueError) as error:  # such as a path that is not Unicode
                self.outbox.drop(1, f"A `{kind}` message cannot be written as JSON ({error})")
                continue
            if kind in PASSING:
                topic = self._topic_field(message.athlete, kind)
                parts += (fixed_header(len(topic) + len(payload)), topic, payload)
                if len(parts) == 3 * BATCH:
                    self._close_batch(parts)
            else:
                self._close_batch(parts)
                self.outbox.add(message.athlete, kind, payload)
        self._close_batch(parts)

    def send_some(self, connection: Connection) -> None:
        """Hand the connection what is next in order, as far as it has room."""
        states, outbox = self.states, self.outbox
        batches = 0 if connection.writing else BATCHES_AT_ONCE
        while batches and connection.unconfirmed < WINDOW:
            if self.notices:
                topic = next(iter(self.notices))
                connection.send(topic, self.notices.pop(topic), self.retain_notices)
            elif states.due_before(outbox.unsent[0].number if outbox.unsent else None):
                connection.write(states.take().packets)
                batches -= 1
            elif outbox.unsent:
                event = outbox.take()
                topic = self._topic(event.athlete, event.kind)
                confirm = functools.partial(outbox.confirm, event)
                connection.send(topic, event.payload, event.kind in RETAINED, confirm)
            else:
                break

    def _topic(self, athlete: str, kind: str) -> str:
        return f"{self._prefix}/{athlete}/{kind}"

    def _close_batch(self, parts: list[bytes]) -> None:
        if parts:
            self.states.add(b"".join(parts), len(parts) // 3, after=self.outbox.last)
            parts.clear()
