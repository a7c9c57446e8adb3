"""What the dashboard needs of the live loop."""

from pathlib import Path
from typing import Protocol

from stream_drivers.gatt.sensor import SensorChange
from stream_engine.messages.coaching import Command
from stream_engine.messages.gateway import SensorCommand
from stream_engine.settings.config import Config


class Engine(Protocol):
    config: Config
    data_dir: Path | None  # without it, nothing is stored
    released: bool

    def command(self, athlete: str, command: Command | SensorCommand) -> None:
        """Act on a user's word, or raise `UserError`."""

    def sensors(self) -> list[tuple[str | None, SensorChange]]:
        """Each sensor's athlete, if it has one, and its present state."""
