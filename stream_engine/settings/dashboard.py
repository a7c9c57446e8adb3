"""The live page."""

from stream_engine.settings.base import Group


class DashboardSettings(Group, frozen=True):
    """Where the dashboard listens."""
