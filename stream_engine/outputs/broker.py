"""The demo's own broker, on loopback only. A deployment uses Mosquitto."""

import asyncio
import contextlib
import logging
import socket
from collections.abc import AsyncIterator
from typing import Any

HOST = "127.0.0.1"
SETTLE_S = 3
MOST_TURNS = 20  # of the event loop; a client that was cut off may leave a backlog for good


class _Paced:
    """Reads on only once amqtt has passed on what it read before.

    Left alone it reads ahead without limit, and drops that backlog when the client disconnects.
    """

    def __init__(self, reader: asyncio.StreamReader, broker: Any) -> None:
        self._reader, self._sessions = reader, broker.sessions
        self.read, self.feed_eof = reader.read, reader.feed_eof

    async def readexactly(self, size: int) -> bytes:
        for _ in range(MOST_TURNS):
            await asyncio.sleep(0)
            if all(s.delivered_message_queue.empty() for s, _ in self._sessions.values()):
                break
        return await self._reader.readexactly(size)


@contextlib.asynccontextmanager
async def embedded_broker(port: int = 1883) -> AsyncIterator[str]:
    """Run a broker, on a free port if `port` is taken, and give its URL."""
    from amqtt.broker import Broker

    for name in ("amqtt", "transitions"):  # they log each client's comings and goings as faults
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    broker = Broker(
        {
            "listeners": {"default": {"type": "external", "bind": HOST}},
            "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {}},
        }
    )
    await broker.start()
    clients: dict[asyncio.Task[Any] | None, asyncio.StreamWriter] = {}

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        clients[task := asyncio.current_task()] = writer
        try:
            with contextlib.suppress(Exception):  # one client's fault is no concern of the demo
                await broker.stream_connected(_Paced(reader, broker), writer, "default")
        finally:
            writer.transport.abort()
            del clients[task]

    listener = _listen(port)
    # amqtt is slow: with a small buffer, a fast demo waits for it instead of running far ahead.
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 128 << 10)
    server = await asyncio.start_server(serve, sock=listener)
    try:
        yield f"mqtt://{HOST}:{listener.getsockname()[1]}"
    finally:
        server.close()
        await _settle(broker)
        for writer in clients.values():
            writer.transport.abort()
        if clients:
            await asyncio.wait(filter(None, clients), timeout=1)
        await broker.shutdown()


async def _settle(broker: Any) -> None:
    """Give subscribers a moment to take the last messages: amqtt's shutdown drops them."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(SETTLE_S):
            while True:
                await asyncio.sleep(0.01)
                sending = any(not task.done() for task in broker._tasks_queue)
                if not sending and broker._broadcast_queue.empty():
                    return


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError:
        return socket.create_server((HOST, 0))
