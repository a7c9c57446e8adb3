"""`stream-engine service`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from stream_engine.cli import options

Action = StrEnum("Action", ["install", "show", "remove"])
UnitDir = Annotated[
    Path | None,
    Option("--unit-dir", metavar="DIR", help="Only write or delete the unit's file, in DIR"),
]


def command(
    action: Annotated[Action, Argument(help="`show` prints what `install` would write")],
    config: options.ConfigFile = None,
    data_dir: options.DataDir = None,
    unit_dir: UnitDir = None,
) -> None:
    """Install, show or remove the systemd unit that runs a gateway."""
    from stream_engine.outputs.service import manage

    if action == Action.install:
        for line in manage.install(config, data_dir, unit_dir):
            print(line)
    elif action == Action.show:
        print(manage.show(config, data_dir), end="")
    else:
        print(manage.remove(unit_dir))
