"""Who may ask what, and the headers that keep other sites' pages out."""

import re

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stream_engine.dashboard.pairing import Pairing

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
COOKIE_S = 400 * 86400  # the most that a browser allows; each visit renews it
_LOOPBACK_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-real-ip")


class Guard:
    """The page's own files hold no data. All data is under `/api/`.

    With no `pairing`, the dashboard is closed to other devices.
    """

    def __init__(self, pairing: Pairing | None, port: int, behind_proxy: bool) -> None:
        self.pairing = pairing
        self._behind_proxy = behind_proxy  # then even a request from loopback may be anybody's
        self._cookie = f"stream-engine-{port}"  # a host's ports share their cookies

    def around(self, app: ASGIApp) -> ASGIApp:
        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            async def send_with_headers(message: Message) -> None:
                if message["type"] == "http.response.start":
                    headers = MutableHeaders(scope=message)
                    headers["Cache-Control"] = "no-store" if _is_data(scope) else "no-cache"
                    for name, value in HEADERS.items():
                        headers.setdefault(name, value)
                await send(message)

            await (self._refusal(Request(scope)) or app)(scope, receive, send_with_headers)

        return guarded

    def is_local(self, request: Request) -> bool:
        """`Host` counts too: another site can point its own name at this machine."""
        return bool(
            not self._behind_proxy
            and request.client
            and request.client.host == "127.0.0.1"
            and _LOOPBACK_HOST.fullmatch(request.headers.get("host", ""))
            and not any(name in request.headers for name in _PROXY_HEADERS)
        )

    def has_token(self, request: Request) -> bool:
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        token = bearer or request.cookies.get(self._cookie, "")
        return self.pairing is not None and self.pairing.admits(token)

    def remember(self, request: Request, response: Response) -> None:
        """Let a browser that has shown the token come back without it."""
        if self.pairing and self.has_token(request):
            secure = request.headers.get("x-forwarded-proto") == "https"
            token = self.pairing.token
            response.set_cookie(
                self._cookie, token, COOKIE_S, secure=secure, httponly=True, samesite="strict"
            )

    def _refusal(self, request: Request) -> Response | None:
        local = self.is_local(request)
        if not local and not self.pairing:
            return PlainTextResponse("This dashboard is open to its own machine only", 403)
        if not _is_data(request.scope):
            return None
        if self._is_from_another_site(request):
            return PlainTextResponse("Other sites' pages may not use the dashboard", 403)
        if not local and not self.has_token(request):
            return PlainTextResponse("This needs the token", 401, {"WWW-Authenticate": "Bearer"})
        return None

    def _is_from_another_site(self, request: Request) -> bool:
        host, origin = request.headers.get("host"), request.headers.get("origin")
        ours = f"http://{host}", f"https://{host}", self.pairing and self.pairing.url
        site = request.headers.get("sec-fetch-site", "none")
        return site not in ("none", "same-origin") or (origin is not None and origin not in ours)


def _is_data(scope: Scope) -> bool:
    return bool(scope["path"].startswith("/api/"))
