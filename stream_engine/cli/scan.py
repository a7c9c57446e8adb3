"""`stream-engine scan`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, prompt

from stream_drivers.errors import UserError
from stream_engine.cli import options

if TYPE_CHECKING:
    from stream_drivers.ble.discovery import Found

NOTHING_FOUND = (
    "No sensor was heard. Put the strap on or turn the cranks, "
    "close other apps that may be connected to it, and scan again."
)


def command(
    save: Annotated[
        str | None,
        Option(metavar="SENSOR,SENSOR", help="Add these, by address or name, to the config"),
    ] = None,
    athlete: Annotated[str, Option(metavar="ID", help="Whose sensors they are")] = "me",
    config: options.ConfigFile = None,
    duration: Annotated[
        float, Option(metavar="SECONDS", min=0.1, max=600, help="How long to listen")
    ] = 8,
    adapter: Annotated[str | None, Option(metavar="hciN", help="The radio to use")] = None,
) -> None:
    """List the sensors in range, and add yours to the config."""
    import asyncio

    from stream_drivers.ble.discovery import discover
    from stream_engine.settings.config import check_athlete_id, default_path

    check_athlete_id(athlete)
    at_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    if at_terminal:
        print(f"Listening for {duration:g} s. Put the strap on and turn the cranks.")
    found = asyncio.run(discover(duration, adapter))
    if not found:
        raise UserError(NOTHING_FOUND)
    _show(found)
    if save is not None:
        chosen = [_named(found, word.strip()) for word in save.split(",") if word.strip()]
    else:
        chosen = _ask(found, athlete) if at_terminal else []
    if chosen:
        _save(config or default_path(), athlete, list(dict.fromkeys(chosen)), adapter)


def _show(found: "list[Found]") -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table("", "name", "address", "kind", "signal", box=None, pad_edge=False)
    for number, (address, name, kinds, signal_dbm) in enumerate(found, 1):
        signal = "connected" if signal_dbm is None else f"{signal_dbm} dBm"
        table.add_row(str(number), Text(name or "(no name)"), address, ", ".join(kinds), signal)
    Console(width=200, emoji=False).print(table)  # wide, so that no address is cut short


def _named(found: "list[Found]", word: str) -> "Found":
    """Numbers are not taken here: they follow the signal, so they differ from scan to scan."""
    matches = [s for s in found if word.upper() in (s.address, (s.name or "").upper())]
    if not matches:
        raise UserError(f"--save: no sensor in range has the address or the name {word!r}")
    if len(matches) > 1:
        raise UserError(f"--save: {len(matches)} sensors are called {word!r}; give the address")
    return matches[0]


def _ask(found: "list[Found]", athlete: str) -> "list[Found]":
    numbered = {str(number): sensor for number, sensor in enumerate(found, 1)}
    question = f"\nWhich belong to {athlete}? Give their numbers, or just Enter to save nothing"
    while True:
        words = prompt(question, default="", show_default=False).replace(",", " ").split()
        if numbered.keys() >= set(words):
            return [numbered[word] for word in words]
        print(f"Use numbers from 1 to {len(found)}.")


def _save(path: Path, athlete: str, chosen: "list[Found]", adapter: str | None) -> None:
    from stream_engine.settings.athlete import SensorSettings
    from stream_engine.settings.new_sensors import add_sensors
    from stream_engine.store.private import write_atomically

    sensors = [
        (SensorSettings(s.address, adapter), f"{s.name or '(no name)'}: {', '.join(s.kinds)}")
        for s in chosen
    ]
    try:
        old, mode = (path.read_bytes(), path.stat().st_mode) if path.exists() else (b"", 0o600)
        new = add_sensors(str(path), old, athlete, sensors)
        if new != old:
            write_atomically(path.resolve(), new)
            path.chmod(mode)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    print(f"{'Saved in' if new != old else 'Already in'} {path}")
