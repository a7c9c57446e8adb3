"""The queue of messages that must arrive: each stays until the broker has confirmed it."""

import itertools
import logging
from collections import deque
from collections.abc import Iterable, Iterator

from msgspec import Struct

log = logging.getLogger(__name__)

LIMIT = 100_000
RESULTS = ("session", "bout", "summary")  # the last to give way in a full outbox


class Event(Struct, array_like=True, frozen=True, gc=False):
    """A message of any kind but `state` and `training`."""

    number: int
    athlete: str
    kind: str
    payload: bytes


class Outbox:
    """Events in the order in which they were made."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.unsent = deque(events)
        self.last = self.unsent[-1].number if self.unsent else 0
        self.dropped = 0
        self._sent: dict[int, Event] = {}

    def __len__(self) -> int:
        return len(self._sent) + len(self.unsent)

    def __reversed__(self) -> Iterator[Event]:
        return itertools.chain(reversed(self.unsent), reversed(self._sent.values()))

    @property
    def done(self) -> int:
        """The number up to which no event is still owed."""
        owed = self._sent.values() or self.unsent
        return next((event.number - 1 for event in owed), self.last)

    def add(self, athlete: str, kind: str, payload: bytes) -> None:
        if len(self.unsent) >= LIMIT:
            self._make_room()
        self.last += 1
        self.unsent.append(Event(self.last, athlete, kind, payload))

    def take(self) -> Event:
        event = self.unsent.popleft()
        self._sent[event.number] = event
        return event

    def confirm(self, event: Event, accepted: bool) -> None:
        del self._sent[event.number]
        if not accepted:
            self.drop(1, "The broker's access rules refuse our messages")

    def rewind(self) -> None:
        """The connection is gone: what it left unconfirmed goes first on the next."""
        self.unsent.extendleft(reversed(self._sent.values()))
        self._sent.clear()

    def _make_room(self) -> None:
        least_first = sorted(self.unsent, key=lambda event: event.kind in RESULTS)
        self.unsent = deque(sorted(least_first[LIMIT // 10 :], key=lambda event: event.number))
        self.drop(LIMIT // 10, f"The outbox is full, at {LIMIT} messages")

    def drop(self, count: int, why: str) -> None:
        if not self.dropped:
            log.warning("%s: some are being lost.", why)
        self.dropped += count
