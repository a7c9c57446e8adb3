"""Messages as lines of JSON on standard output."""

import asyncio
import os
import sys
import threading
from collections.abc import Callable, Collection, Sequence

from msgspec import json

from stream_engine.messages import KINDS, Message
from stream_engine.outputs.base import Output
from stream_engine.outputs.queue import MessageQueue

_ENCODER = json.Encoder()


class JsonLines(Output):
    """Writes at once, and so waits for the reader: for a run that is faster than real time."""

    def __init__(self, kinds: Collection[str], on_closed: Callable[[], None]) -> None:
        self.kinds = kinds
        self._types = {KINDS[kind] for kind in kinds}
        self._on_closed = on_closed

    def put(self, messages: Sequence[Message]) -> None:
        wanted = [message for message in messages if type(message) in self._types]
        data = memoryview(_ENCODER.encode_lines(wanted))
        try:
            while data:  # unbuffered, so that a reader who has stalled holds no lock at exit
                data = data[os.write(sys.stdout.fileno(), data) :]
        except BrokenPipeError:
            self._on_closed()


class LiveJsonLines(MessageQueue):
    """Writes from a thread, so that a slow reader never holds up the tick."""

    def __init__(self, kinds: Collection[str], on_closed: Callable[[], None]) -> None:
        super().__init__(kinds)
        self._on_closed = on_closed
        self._written = asyncio.Event()
        self._written.set()

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        lines = JsonLines(self.kinds, lambda: tell(self._on_closed))

        def tell(callback: Callable[[], None]) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(callback)

        def write(messages: list[Message]) -> None:
            try:
                lines.put(messages)
            finally:
                tell(self._written.set)

        while True:
            messages = await self.take()
            self._written.clear()
            # A daemon, since an executor's thread would keep a stalled process from exiting.
            threading.Thread(target=write, args=(messages,), daemon=True).start()
            await self._written.wait()

    async def drain(self) -> None:
        await super().drain()
        await self._written.wait()
