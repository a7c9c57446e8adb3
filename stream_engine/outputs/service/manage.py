"""Installs and removes the unit. Only the steps that need root go through `sudo`."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from stream_drivers.errors import UserError
from stream_engine.outputs.service import secrets, unit
from stream_engine.settings import config as configuration
from stream_engine.store.private import make_folder

RUNNING_SYSTEMD = Path("/run/systemd/system")


def show(config_file: Path | None, data_dir: Path | None) -> str:
    return unit.text(*_load(config_file), data_dir)


def install(config_file: Path | None, data_dir: Path | None, folder: Path | None) -> Iterator[str]:
    """Yields what was done. With `folder`, the unit is only written there."""
    config_file, config = _load(config_file)
    if not config.sensors():
        raise UserError(f"{config_file} names no sensor; `stream-engine scan` finds them")
    text, path = unit.text(config_file, config, data_dir), _unit_path(folder)
    try:
        for needed in unit.writable_folders(config, data_dir):
            make_folder(needed)  # the service could not: it sees a read-only system
        if kept := secrets.save(config_file):
            yield f"Secrets are in {kept}, which only you can read."
        if folder:
            path.write_text(text, "utf-8")
    except OSError as error:
        raise UserError(f"{error.filename}: {error.strerror}") from None
    if folder:
        yield f"Wrote {path}. It is neither enabled nor started."
        return
    _as_root("tee", str(path), stdin=text)
    _as_root("systemctl", "daemon-reload")
    _as_root("systemctl", "enable", unit.NAME)
    _as_root("systemctl", "restart", "--no-block", unit.NAME)
    yield f"Installed {path}. It is starting now, and will at every boot."
    yield "Follow it with: journalctl -fu stream-engine"


def remove(folder: Path | None) -> str:
    path = _unit_path(folder)
    if not path.exists():
        return f"There is no {path}."
    if folder:
        path.unlink()
    else:
        _as_root("systemctl", "disable", "--now", unit.NAME)
        _as_root("rm", str(path))
        _as_root("systemctl", "daemon-reload")
    return f"Removed {path}. Recordings, models, the config and its secrets are untouched."


def _load(config_file: Path | None) -> tuple[Path, configuration.Config]:
    if _is_root() and os.environ.get("SUDO_USER", "root") != "root":
        raise UserError("Run this without sudo, so that the service runs as you, on your folders")
    config_file = (config_file or configuration.default_path()).absolute()
    secrets.adopt(config_file)
    return config_file, configuration.load(config_file)


def _unit_path(folder: Path | None) -> Path:
    if not folder and not RUNNING_SYSTEMD.is_dir():
        raise UserError("systemd is not running here; `service show` prints the unit")
    path = (folder or unit.FOLDER) / unit.NAME
    if path.exists() and not path.read_bytes().startswith(unit.MARK.encode()):
        raise UserError(f"{path} was not written by this command; move it away first")
    return path


def _is_root() -> bool:
    return sys.platform != "win32" and os.geteuid() == 0


def _as_root(*words: str, stdin: str | None = None) -> None:
    command = words if _is_root() else ("sudo", *words)
    try:
        subprocess.run(command, input=stdin, encoding="utf-8", stdout=subprocess.PIPE, check=True)
    except (OSError, subprocess.CalledProcessError):
        raise UserError(f"`{shlex.join(command)}` failed") from None
