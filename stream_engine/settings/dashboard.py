"""The live page."""

import re
from typing import Annotated

from msgspec import Meta

from stream_engine.messages.base import doc
from stream_engine.settings.base import Group


class DashboardSettings(Group, frozen=True):
    """Where the dashboard listens."""

    enabled: Annotated[bool, doc("Serve the page")] = True
    port: Annotated[
        int, Meta(ge=0, le=65535), doc("If it is taken, the next free one; 0 is any")
    ] = 8765
    network: Annotated[bool, doc("Open it to other devices, which need its token")] = False
    url: Annotated[
        str | None, doc("How they reach it, for the QR code; by default `http://HOST.local:PORT`")
    ] = None

    def __post_init__(self) -> None:
        if self.url is not None and not re.fullmatch(r"https?://[\w.:\[\]-]{1,260}/?", self.url):
            raise ValueError("expected a url like http://192.168.1.20:8765, with no path")
