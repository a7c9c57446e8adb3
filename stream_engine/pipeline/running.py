"""What both loops need: an event loop that ends on a signal, and outputs that drain."""

import asyncio
import contextlib
import os
import signal
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from typing import Any, TypeVar

from numba.core import event

from stream_engine.outputs.base import Output

DRAIN_S = 5
MOST_STOPPING_S = 30  # what is not learned by then is learned at the next start
T = TypeVar("T")


class _Compilations(event.Listener):  # type: ignore[misc]
    under_way = 0

    def on_start(self, _: object) -> None:
        self.under_way += 1

    def on_end(self, _: object) -> None:
        self.under_way -= 1


def run_until_stopped(main: Callable[[asyncio.Event], Coroutine[Any, Any, T]]) -> T:
    """Run `main(stop)`. Ctrl-C or SIGTERM sets `stop`, and allows it `MOST_STOPPING_S`.

    A second one ends the process at once, and so does one during the first start's compilation.
    """
    # aiomqtt needs the selector loop, which is not the default on Windows.
    with (
        asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner,
        event.install_listener("numba:compile", compilations := _Compilations()),
    ):
        loop, stop = runner.get_loop(), asyncio.Event()
        signals = signal.SIGINT, signal.SIGTERM
        asked_s: list[float] = []
        deadline = threading.Timer(MOST_STOPPING_S, os._exit, [1])  # for a reader that has stalled

        def ask_to_stop(number: int, _: object) -> None:
            asked_s.append(loop.time())
            again = asked_s[-1] - asked_s[0] > 1  # `uv run` and the terminal both send the first
            if again or compilations.under_way:
                signal.signal(number, signal.SIG_DFL)
                signal.raise_signal(number)
            if len(asked_s) == 1:
                deadline.start()
            loop.call_soon_threadsafe(stop.set)

        before = {number: signal.signal(number, ask_to_stop) for number in signals}
        try:
            return runner.run(main(stop))
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
            deadline.cancel()


@contextlib.asynccontextmanager
async def background(*jobs: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    """Run the jobs beside the block, and cancel them after it. One that fails ends the block."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job) for job in jobs]
            yield
            for task in tasks:
                task.cancel()
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


@contextlib.asynccontextmanager
async def delivering(outputs: Sequence[Output]) -> AsyncIterator[None]:
    """Run the outputs, and at the end give them `DRAIN_S` to deliver what they hold."""
    async with background(*(output.run() for output in outputs)):
        yield
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(DRAIN_S):
                await asyncio.gather(*(output.drain() for output in outputs))


async def sleep_until(when_s: float, stop: asyncio.Event) -> None:
    """Sleep until the loop's clock says `when_s`, or `stop` is set. Others always get a turn."""
    if when_s <= asyncio.get_running_loop().time():
        await asyncio.sleep(0)
        return
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout_at(when_s):
            await stop.wait()
