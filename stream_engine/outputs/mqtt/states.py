"""The queue of messages that are worth sending only while they are fresh."""

import time
from collections import deque
from typing import NamedTuple

FRESH_S = 5.0
LIMIT_BYTES = 32 << 20


class Batch(NamedTuple):
    """Packets that go out in one write."""

    packets: bytes
    messages: int
    after: int  # the number of the last event that came before them
    made_s: float


class States:
    """`state` and `training` messages on their way to the socket. The oldest give way."""

    def __init__(self) -> None:
        self.queued = 0
        self.dropped = 0
        self._batches: deque[Batch] = deque()
        self._bytes = 0

    def add(self, packets: bytes, messages: int, after: int) -> None:
        self._batches.append(Batch(packets, messages, after, time.monotonic()))
        self._bytes += len(packets)
        self.queued += messages

    def due_before(self, event: int | None) -> bool:
        """Whether the next batch goes ahead of the event with this number."""
        return bool(self._batches) and (event is None or self._batches[0].after < event)

    def take(self) -> Batch:
        batch = self._batches.popleft()
        self._bytes -= len(batch.packets)
        self.queued -= batch.messages
        return batch

    def drop_old(self) -> None:
        stale_s = time.monotonic() - FRESH_S
        while self._batches and (self._batches[0].made_s < stale_s or self._bytes > LIMIT_BYTES):
            self.dropped += self.take().messages
