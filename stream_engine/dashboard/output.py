"""The dashboard as an output of the live loop."""

import asyncio
import contextlib
import importlib
import socket
from collections.abc import Sequence

from stream_engine.dashboard.board import Board
from stream_engine.dashboard.engine import Engine
from stream_engine.dashboard.library import Library
from stream_engine.dashboard.pairing import Pairing
from stream_engine.messages import Message
from stream_engine.outputs.base import Output
from stream_engine.settings.dashboard import DashboardSettings

LOOPBACK = "127.0.0.1"
PORTS_TRIED = 10
LAST_LOOK_S = 0.5


def listen(settings: DashboardSettings) -> socket.socket:
    """On the port asked for, or soon after it: a bookmark then still finds it, or nearly."""
    host = "0.0.0.0" if settings.network else LOOPBACK
    for port in range(settings.port, min(settings.port + PORTS_TRIED, 65536)):
        with contextlib.suppress(OSError):
            return socket.create_server((host, port))
    return socket.create_server((host, 0))


class Dashboard(Output):
    """Serves on a listener from `listen`, which is the caller's to close."""

    def __init__(
        self, engine: Engine, settings: DashboardSettings, listener: socket.socket
    ) -> None:
        self.board = Board(engine)
        self.port: int = listener.getsockname()[1]
        self.url = f"http://{LOOPBACK}:{self.port}"
        folder = engine.data_dir and engine.data_dir / "_dashboard"
        is_open = settings.network or settings.url
        self.pairing = Pairing(settings, self.port, folder) if is_open else None
        self._library = Library(folder and folder / "plans")
        self._behind_proxy = bool(settings.url) and not settings.network
        self._listener = listener
        self._called = asyncio.Event()

    def put(self, messages: Sequence[Message]) -> None:
        self.board.put(messages)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self.board.keep_restoring())
            group.create_task(self._serve())

    async def drain(self) -> None:
        """Give open pages a moment to fetch the summary."""
        if self._called.is_set():
            await asyncio.sleep(LAST_LOOK_S)
            self.board.wake()

    async def _serve(self) -> None:
        """The web server is loaded at the first call, so it costs nothing until then."""
        loop = asyncio.get_running_loop()
        loop.add_reader(self._listener, self._called.set)
        try:
            await self._called.wait()
        finally:
            loop.remove_reader(self._listener)
        for module in ("api", "server"):
            await asyncio.to_thread(importlib.import_module, f"{__package__}.{module}")
        from stream_engine.dashboard import api, guard, server

        gate = guard.Guard(self.pairing, self.port, self._behind_proxy)
        await server.serve(api.Api(self.board, self._library, gate).app(), self._listener)
