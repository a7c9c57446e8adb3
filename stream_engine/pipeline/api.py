"""The three loops as iterators, for Python programs."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Collection, Iterator
from pathlib import Path

from stream_drivers.errors import UserError
from stream_drivers.files import Hints, find
from stream_engine.messages import KINDS, Message
from stream_engine.outputs.queue import MessageQueue
from stream_engine.pipeline.live import Live
from stream_engine.pipeline.take import AnyPath, Terms, begin, read
from stream_engine.settings.config import default_path, load


def replay(
    path: AnyPath,
    *,
    kinds: Collection[str] = KINDS,
    athlete: str | None = None,
    data_dir: AnyPath | None = None,
    config: AnyPath | None = None,
    hints: Hints | None = None,
) -> Iterator[Message]:
    """The messages of one session, as `stream-engine replay` gives them. It stores nothing."""
    source, *others = find(path)
    if others:
        raise UserError(f"{path}: holds {len(others) + 1:,} sessions; `tables` reads many")
    terms = Terms.of(load(_path(config)), athlete, _path(data_dir), hints or Hints(), kinds)
    take = begin(source, read(source, terms.hints), terms)
    for messages in take.blocks():
        yield from messages
    yield from take.close()


def demo(
    athletes: int = 1, *, seed: int = 0, speed: float = 1, duration_s: float | None = None
) -> AsyncGenerator[Message, None]:
    """`async for` over the messages of simulated athletes."""
    from stream_engine.pipeline.demo import simulate

    return _messages(simulate(athletes, seed, speed), duration_s)


async def live(
    config: AnyPath | None = None, *, duration_s: float | None = None
) -> AsyncGenerator[Message, None]:
    """`async for` over the messages of the sensors in a config. It records and learns, too."""
    from stream_engine.pipeline.gateway import gateway

    settings = load(_path(config))
    loop = await gateway(settings, str(config or default_path()), settings.data_path())
    async with contextlib.aclosing(_messages(loop, duration_s)) as messages:
        async for message in messages:
            yield message


async def _messages(loop: Live, duration_s: float | None) -> AsyncGenerator[Message, None]:
    stop, queue = asyncio.Event(), MessageQueue()
    loop.outputs.append(queue)
    with loop.ready():
        running = asyncio.create_task(loop.run(stop, duration_s))
        running.add_done_callback(lambda _: queue.close())
        try:
            while messages := await queue.take():
                for message in messages:
                    yield message
        finally:
            stop.set()
            queue.close()
            await running


def _path(path: AnyPath | None) -> Path | None:
    return None if path is None else Path(path)
