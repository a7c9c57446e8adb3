"""The replay loop: recorded sessions through the engine, one after another."""

import asyncio
import contextlib
import dataclasses
import logging
import math
import os
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from stream_drivers.errors import UserError
from stream_drivers.files import NoWorkout, Source
from stream_drivers.readings import Activity
from stream_engine.kernels.rows import BLOCK_S
from stream_engine.messages import Message
from stream_engine.outputs.base import Output
from stream_engine.pipeline.running import delivering, sleep_until
from stream_engine.pipeline.take import Take, Terms, begin, read
from stream_engine.store.athlete import AthleteStore
from stream_engine.store.recording import Recording

log = logging.getLogger(__name__)
T = TypeVar("T")
Played = tuple[tuple[str, ...], list[Message]]  # a file's warnings and messages
CORES = os.cpu_count() or 1


def play_whole(source: Source, terms: Terms) -> Played:
    """One file from start to end, on any thread or machine."""
    take = begin(source, read(source, terms.hints), terms)
    messages = [message for block in take.blocks() for message in block]
    return take.warnings, messages + take.close()


@dataclasses.dataclass
class Replay:
    """Sends each file's messages to the outputs, in the order of the files."""

    terms: Terms
    outputs: Sequence[Output]
    data_dir: Path
    stop: asyncio.Event
    learn: bool = False
    speed: float | None = None
    cluster: Executor | None = None
    ahead: int = CORES  # files in hand at once
    on_file: Callable[[], None] = lambda: None
    refused: int = 0
    done: int = 0  # files that were not cut short by `stop`

    async def run(self, sources: Sequence[Source]) -> None:
        with contextlib.ExitStack() as self._held:
            self._stores: dict[str, AthleteStore] = {}
            threads = self._held.enter_context(ThreadPoolExecutor(CORES))
            async with delivering(self.outputs):
                # States are many, and Python's to make: they stream, and threads gain them nothing.
                if self.cluster or not (self.learn or self.speed or "state" in self.terms.kinds):
                    pool, terms = self.cluster or threads, self._terms_now(self.terms.athlete)
                    await self._each(sources, pool, play_whole, terms, self._send_whole)
                else:
                    await self._each(sources, threads, read, self.terms.hints, self._stream)

    async def _each(
        self,
        sources: Sequence[Source],
        pool: Executor,
        job: Callable[..., T],
        argument: object,
        finish: Callable[[Source, T], Awaitable[None]],
    ) -> None:
        futures = _ahead((pool.submit(job, source, argument) for source in sources), self.ahead)
        for source, future in zip(sources, futures, strict=True):
            if self.stop.is_set():
                return
            try:
                await finish(source, await asyncio.wrap_future(future))
            except UserError as error:
                if source.named or not isinstance(error, NoWorkout):
                    log.error("%s", error)
                    self.refused += 1
            except Exception as error:  # a fault of ours, which must not cost the other files
                log.error("%s", source.blamed(UserError(f"failed in the engine: {error!r}")))
                self.refused += 1
            self.done += not self.stop.is_set()
            self.on_file()

    async def _send_whole(self, source: Source, played: Played) -> None:
        warnings, messages = played
        source.warn(*warnings)
        for first in range(0, len(messages), BLOCK_S):
            await self._send(messages[first : first + BLOCK_S])

    async def _stream(self, source: Source, content: Activity | Recording) -> None:
        recorded = content.head.start.athlete if isinstance(content, Recording) else None
        take = begin(source, content, self._terms_now(self.terms.athlete or recorded))
        source.warn(*take.warnings)
        began_s = asyncio.get_running_loop().time()
        step_s = int(min((self.speed or math.inf) / 50 + 1, BLOCK_S))
        for messages in take.blocks(step_s):
            due_s = began_s + take.session.t_s / self.speed if self.speed else 0
            await sleep_until(due_s, self.stop)
            await self._send(messages)
            if self.stop.is_set():
                await self._send(take.close(whole=False))
                return
        await self._send(take.close())
        if self.learn:
            self._learn(source, take)

    async def _send(self, messages: list[Message]) -> None:
        for output in self.outputs:
            await output.wait_for_room()
            with self._needed_by_all():
                output.put(messages)

    @contextlib.contextmanager
    def _needed_by_all(self) -> Iterator[None]:
        """What fails here would fail for each later file too, so it ends the replay."""
        try:
            yield
        except UserError:
            self.stop.set()
            raise

    def _learn(self, source: Source, take: Take) -> None:
        store, past = self._store(take.session.start.athlete), take.past()
        if not past:
            source.warn("not learned: nobody rode, or wore the strap")
        elif store.disowned(past.key) and not source.named:
            source.warn("not learned: it was erased or given away. Name the file to learn it")
        else:
            with self._needed_by_all():
                try:
                    same = store.learn(past)
                except OSError as error:
                    raise source.blamed(UserError(f"cannot store it: {error.strerror}")) from None
            if same:
                other_name = f", as {same.source}" if same.source != past.source else ""
                source.warn(f"already learned{other_name}")

    def _terms_now(self, athlete: str | None) -> Terms:
        return dataclasses.replace(self.terms, memories=self._store(athlete or "me").memories())

    def _store(self, athlete: str) -> AthleteStore:
        if athlete not in self._stores:
            with self._needed_by_all():
                store = AthleteStore(self.data_dir, athlete)
                if self.learn:
                    self._held.enter_context(store.writing())
            self._stores[athlete] = store
        return self._stores[athlete]


def _ahead(futures: Iterator[Future[T]], count: int) -> Iterator[Future[T]]:
    """The same futures, each drawn `count` places early."""
    waiting: deque[Future[T]] = deque()
    for future in futures:
        waiting.append(future)
        if len(waiting) > count:
            yield waiting.popleft()
    yield from waiting
