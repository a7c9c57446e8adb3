"""A bounded queue between the tick and a reader in the same process."""

import asyncio
import contextlib
import heapq
import itertools
import logging
import threading
from collections import deque
from collections.abc import Collection, Sequence

from stream_drivers.errors import UserError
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
        self._closed = False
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
        if (self._states or self._events) and not self._closed:
            self._emptied.clear()
            self._filled.set()

    async def take(self) -> list[Message]:
        """Wait for messages, and take them all. Once closed, an empty list is the end."""
        if not self._closed:
            await self._filled.wait()
        messages = [message for _, message in heapq.merge(self._states, self._events)]
        self._states.clear()
        self._events.clear()
        self._filled.clear()
        self._emptied.set()
        return messages

    def close(self) -> None:
        """One end has gone, so neither waits for the other any more."""
        self._closed = True
        self._filled.set()
        self._emptied.set()

    async def wait_for_room(self) -> None:
        await self._emptied.wait()

    async def drain(self) -> None:
        await self._emptied.wait()


class Threaded(MessageQueue):
    """Feeds an output that may wait from a thread, so that it never holds up the tick."""

    def __init__(self, output: Output) -> None:
        super().__init__(output.kinds)
        self._output, self._failed = output, False
        self._idle = asyncio.Event()
        self._idle.set()

    async def run(self) -> None:
        loop = asyncio.get_running_loop()

        def put(messages: list[Message]) -> None:
            try:
                self._output.put(messages)
            except UserError as error:  # such as a full disk, which must not end a ride
                if not self._failed:
                    log.error("%s", error)
                self._failed = True
            finally:
                with contextlib.suppress(RuntimeError):  # the loop has closed meanwhile
                    loop.call_soon_threadsafe(self._idle.set)

        while True:
            messages = await self.take()
            self._idle.clear()
            # A daemon, since an executor's thread would keep a stalled process from exiting.
            threading.Thread(target=put, args=(messages,), daemon=True).start()
            await self._idle.wait()

    async def drain(self) -> None:
        await super().drain()
        await self._idle.wait()
