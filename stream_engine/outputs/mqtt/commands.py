"""Decides which commands that come over MQTT are passed on."""

import logging
import time
from collections.abc import Callable, Iterable

import aiomqtt

log = logging.getLogger(__name__)

LIMIT_BYTES = 256 << 10  # `start` carries a whole plan
LIMIT_PER_S = 10  # for each athlete


class Commands:
    """Passes on what is fresh, small and not part of a flood."""

    def __init__(
        self, prefix: str, athletes: Iterable[str], obey: Callable[[str, bytes], None]
    ) -> None:
        self.topics = {f"{prefix}/{athlete}/command": athlete for athlete in athletes}
        self._obey = obey
        self._second = 0
        self._counts: dict[str, int] = {}
        self._told: set[tuple[str, str]] = set()

    def take(self, message: aiomqtt.Message) -> None:
        if (athlete := self.topics.get(message.topic.value)) is None or not message.payload:
            return  # an empty message clears a retained one
        if message.retain:
            self._ignore(athlete, "it is retained")
        elif len(message.payload) > LIMIT_BYTES:
            self._ignore(athlete, f"it is over {LIMIT_BYTES} bytes")
        elif self._count(athlete) > LIMIT_PER_S:
            self._ignore(athlete, f"more than {LIMIT_PER_S} came in a second")
        else:
            try:
                self._obey(athlete, message.payload)
            except Exception as error:  # a bad command must not end the publishing
                log.warning("Ignored a command for %s: %r", athlete, str(error))

    def _count(self, athlete: str) -> int:
        if (second := int(time.monotonic())) != self._second:
            self._second, self._counts = second, {}
        self._counts[athlete] = self._counts.get(athlete, 0) + 1
        return self._counts[athlete]

    def _ignore(self, athlete: str, reason: str) -> None:
        if (athlete, reason) not in self._told:
            self._told.add((athlete, reason))
            log.warning("Ignored a command for %s: %s.", athlete, reason)
