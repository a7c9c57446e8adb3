"""The live page: rides in memory, a small web server on the live loop, and static files."""

from stream_engine.dashboard.output import Dashboard, listen

__all__ = ["Dashboard", "listen"]
