"""The dashboard's options, for `demo` and `run`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from stream_engine.settings.dashboard import DashboardSettings

Enabled = Annotated[
    bool | None, Option("--dashboard/--no-dashboard", help="Serve the live page [default: yes]")
]
Port = Annotated[
    int | None,
    Option("--port", metavar="N", min=0, max=65535, help="The dashboard's port [default: 8765]"),
]
Network = Annotated[
    bool, Option("--network", help="Open the dashboard to other devices, with a token")
]


def settings(
    configured: "DashboardSettings", enabled: bool | None, port: int | None, network: bool
) -> "DashboardSettings":
    """The config's, after the command line's say."""
    from msgspec import structs

    given = {"enabled": enabled, "port": port, "network": network or None}
    return structs.replace(configured, **{k: v for k, v in given.items() if v is not None})
