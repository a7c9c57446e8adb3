"""What the page asks for and what it orders, over HTTP."""

import asyncio
import mimetypes
from pathlib import Path
from typing import Any, TypeVar

from msgspec import DecodeError, Struct, convert, json
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from stream_drivers.errors import UserError
from stream_engine.coaching import plans, workout
from stream_engine.dashboard import frames, recordings
from stream_engine.dashboard.board import Board
from stream_engine.dashboard.guard import Guard
from stream_engine.dashboard.library import Library
from stream_engine.messages.coaching import Command
from stream_engine.messages.gateway import SensorCommand
from stream_engine.messages.plan import Plan

T = TypeVar("T")
# A report runs its own scripts, so it gets an origin of its own and no network.
REPORT_POLICY = (
    "sandbox allow-scripts allow-modals allow-downloads; default-src 'none'; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:; "
    "font-src data:; frame-ancestors 'none'"
)


class Start(Struct, forbid_unknown_fields=True):
    athletes: list[str]


class Order(Struct, forbid_unknown_fields=True):
    command: Command
    athlete: str | None = None  # by default, all who are in a plan


class SensorOrder(Struct, forbid_unknown_fields=True):
    command: SensorCommand
    athlete: str = ""


class Api:
    def __init__(self, board: Board, library: Library, guard: Guard) -> None:
        self._board, self._engine = board, board.engine
        self._library, self._guard = library, guard
        self._reporting = asyncio.Lock()  # one at a time leaves the tick its share of a Pi

    def app(self) -> ASGIApp:
        mimetypes.add_type("text/javascript", ".js")  # the Windows registry may say otherwise
        routes = [
            Route("/api/roster", self.roster),
            Route("/api/wall", self.wall),
            Route("/api/riders/{athlete}", self.rider),
            Route("/api/riders/{athlete}/sessions", self.sessions),
            Route("/api/riders/{athlete}/sessions/{name}", self.report),
            Route("/api/coach", self.order, methods=["POST"]),
            Route("/api/sensors", self.sensors),
            Route("/api/sensors", self.order_sensors, methods=["POST"]),
            Route("/api/plans", self.plans),
            Route("/api/plans", self.upload, methods=["POST"]),
            Route("/api/plans/{key}", self.delete, methods=["DELETE"]),
            Route("/api/plans/{key}/start", self.start, methods=["POST"]),
            Route("/api/pairing", self.pairing),
            Route("/api/pairing.txt", self.pairing),
            Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
        ]
        faults = UserError, DecodeError, UnicodeDecodeError, RecursionError, ClientDisconnect
        handlers = dict.fromkeys((*faults, OSError), _refuse)
        return self._guard.around(Starlette(routes=routes, exception_handlers=handlers))

    async def roster(self, request: Request) -> Response:
        response = _json(frames.roster(self._board))
        self._guard.remember(request, response)
        return response

    async def wall(self, request: Request) -> Response:
        seen = await self._next_tick(request)
        return self._frame(frames.wall(self._board, seen))

    async def rider(self, request: Request) -> Response:
        athlete, seen = self._athlete(request), await self._next_tick(request)
        return self._frame(frames.rider(self._board, athlete, seen))

    async def sensors(self, request: Request) -> Response:
        await self._next_tick(request)
        return self._frame(frames.sensors(self._board))

    async def sessions(self, request: Request) -> Response:
        store = self._board.store(self._athlete(request))
        return _json({"sessions": store and await asyncio.to_thread(recordings.listing, store)})

    async def report(self, request: Request) -> Response:
        store = self._board.store(self._athlete(request))
        paths = await asyncio.to_thread(recordings.finished, store) if store else []
        path = next((path for path in paths if path.stem == request.path_params["name"]), None)
        if not path:
            raise HTTPException(404, "There is no such finished session")
        async with self._reporting:
            page = await asyncio.to_thread(_report, path)
        return HTMLResponse(page, headers={"Content-Security-Policy": REPORT_POLICY})

    async def order(self, request: Request) -> Response:
        order = await _decoded(request, Order)
        in_a_plan = [athlete for athlete, ride in self._board.riding().items() if ride.plan]
        for athlete in in_a_plan if order.athlete is None else [order.athlete]:
            self._engine.command(athlete, order.command)
        return _json({})

    async def order_sensors(self, request: Request) -> Response:
        order = await _decoded(request, SensorOrder)
        self._engine.command(order.athlete, order.command)
        return _json({})

    async def plans(self, request: Request) -> Response:
        kept = await asyncio.to_thread(self._library.all)
        rows = [
            {
                "key": key,
                "name": plan.name,
                "description": plan.description,
                "duration_s": plan.duration_s,
                "steps": len(plan.steps),
            }
            for key, plan in sorted(kept.items(), key=lambda item: item[1].name.casefold())
        ]
        return _json({"plans": rows, "suffixes": plans.SUFFIXES})

    async def upload(self, request: Request) -> Response:
        name, data = request.query_params.get("name", ""), await _body(request)
        return _json({"key": await asyncio.to_thread(self._library.add, name, data)})

    async def delete(self, request: Request) -> Response:
        await asyncio.to_thread(self._library.remove, request.path_params["key"])
        return _json({})

    async def start(self, request: Request) -> Response:
        """Start a plan for those who can ride it, and say why the others cannot."""
        athletes = {*(await _decoded(request, Start)).athletes}
        if unknown := athletes - {*self._engine.config.athletes}:
            raise UserError(f"there is no athlete {min(unknown)!r}")
        plan = await asyncio.to_thread(self._library.get, request.path_params["key"])
        refused = await asyncio.to_thread(self._refusals, plan, athletes)
        started = athletes - {*refused}
        for athlete in started:
            self._engine.command(athlete, Command("start", plan))
        return _json({"refused": refused, "waiting": sorted(started - {*self._board.riding()})})

    async def pairing(self, request: Request) -> Response:
        pairing, as_text = self._guard.pairing, request.url.path.endswith(".txt")
        if not pairing:
            raise HTTPException(404, "The dashboard is not open to the network")
        if not self._guard.is_local(request):
            raise HTTPException(403, "The code is shown only on the gateway itself")
        if as_text:
            return PlainTextResponse(await asyncio.to_thread(pairing.as_text))
        return _json({"link": pairing.link, "image": await asyncio.to_thread(pairing.as_image)})

    def _refusals(self, plan: Plan, athletes: set[str]) -> dict[str, str]:
        config = self._engine.config
        reasons = {a: workout.refusal(plan, config.athletes[a].thresholds) for a in athletes}
        return {athlete: reason for athlete, reason in sorted(reasons.items()) if reason}

    def _athlete(self, request: Request) -> str:
        athlete: str = request.path_params["athlete"]
        if athlete not in self._engine.config.athletes:
            raise HTTPException(404, "There is no such athlete")
        return athlete

    async def _next_tick(self, request: Request) -> frames.Seen:
        seen = convert(dict(request.query_params), frames.Seen, strict=False)
        await self._board.wait(seen.tick)
        return seen

    def _frame(self, frame: frames.Frame) -> Response:
        return _json(frame | {"tick": self._board.tick, "released": self._engine.released})


def _report(path: Path) -> str:
    from stream_engine.report import of_recording

    return of_recording(path)


def _json(content: Any) -> Response:
    return Response(json.encode(content), media_type="application/json")


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > plans.MAX_BYTES:
            raise HTTPException(413, f"A plan may take {plans.MAX_BYTES // 10**6} MB at most")
    return bytes(body)


async def _decoded(request: Request, kind: type[T]) -> T:
    return json.decode(await _body(request), type=kind)


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, OSError):
        return PlainTextResponse(f"The gateway cannot use its disk: {error.strerror}", 507)
    return PlainTextResponse(str(error), 400)
