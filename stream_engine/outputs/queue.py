"""A bounded queue between the tick and a reader in the same process."""

import asyncio
import heapq
import itertools
import logging
from collections import deque
from collections.abc import Collection, Sequence

from stream_engine.messages import KINDS, Message, State, Training
from stream_engine.outputs.base import Output

log = logging.getLogger(__name__)
MAX_STATES = 10_000
MAX_EVENTS = 100_000


class MessageQueue(Output):
    """Under pressure the oldest states are dropped, and counted. Other kinds wait, in order."""

    def __init__(self, kinds: Collection[str] = KINDS) -> None:
        self.kinds = kinds
        self.dropped = 0
        self._states: deque[tuple[int, Message]] = deque(maxlen=MAX_STATES)
        self._events: deque[tuple[int, Message]] = deque(maxlen=MAX_EVENTS)
        self._queues = {
            KINDS[kind]: self._states if KINDS[kind] in (State, Training) else self._events
            for kind in kinds
        }
        self._count = itertools.count()
        self._filled, self._emptied = asyncio.Event(), asyncio.Event()
        self._emptied.set()

    def put(self, messages: Sequence[Message]) -> None:
        for message in messages:
            if (queue := self._queues.get(type(message))) is not None:
                if len(queue) == queue.maxlen:
                    if not self.dropped:
                        log.warning("The reader has fallen behind: dropping the oldest messages")
                    self.dropped += 1
                queue.append((next(self._count), message))
        if self._states or self._events:
            self._emptied.clear()
            self._filled.set()

    async def take(self) -> list[Message]:
        """Wait for messages, and take them all."""
        await self._filled.wait()
        messages = [message for _, message in heapq.merge(self._states, self._events)]
        self._states.clear()
        self._events.clear()
        self._filled.clear()
        self._emptied.set()
        return messages

    async def wait_for_room(self) -> None:
        await self._emptied.wait()

    async def drain(self) -> None:
        await self._emptied.wait()
