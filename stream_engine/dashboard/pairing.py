"""The token that other devices need, and the QR code that hands it to them."""

import io
import logging
import secrets
import socket
from pathlib import Path
from typing import Annotated, Literal

from msgspec import DecodeError, Meta, Struct, json

from stream_engine.settings.dashboard import DashboardSettings
from stream_engine.store.private import write_atomically

log = logging.getLogger(__name__)


class _Stored(Struct):
    version: Literal[1]
    token: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]{22,}$")]


class Pairing:
    def __init__(self, settings: DashboardSettings, port: int, folder: Path | None) -> None:
        default = f"http://{socket.gethostname().split('.')[0].lower()}.local:{port}"
        self.url = (settings.url or default).rstrip("/")
        self.token = _kept_token(folder / "token.json") if folder else secrets.token_urlsafe(16)
        # A browser sends no fragment, so the token is in no proxy's log.
        self.link = f"{self.url}/#token={self.token}"

    def admits(self, token: str) -> bool:
        return token.isascii() and secrets.compare_digest(token, self.token)

    def as_image(self) -> str:
        import segno

        return segno.make_qr(self.link).svg_data_uri(light="#fff", omitsize=True)

    def as_text(self) -> str:
        import segno

        text = io.StringIO()
        segno.make_qr(self.link).terminal(text, compact=True)
        return f"{text.getvalue()}{self.link}\n"


def _kept_token(path: Path) -> str:
    try:
        return json.decode(path.read_bytes(), type=_Stored).token
    except FileNotFoundError:
        pass
    except (OSError, DecodeError, UnicodeDecodeError):
        log.warning("%s cannot be read, so devices must scan a new code.", path)
    token = secrets.token_urlsafe(16)
    try:
        write_atomically(path, json.encode(_Stored(1, token)))
    except OSError as error:
        log.warning("The dashboard's token will not outlast this run: %s", error.strerror)
    return token
