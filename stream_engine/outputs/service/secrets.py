"""The private file from which systemd gives the gateway its secrets."""

import os
import re
import shlex
from pathlib import Path

from stream_drivers.errors import UserError
from stream_engine.settings.broker import PASSWORD_VARIABLE, USERNAME_VARIABLE
from stream_engine.store.private import write_atomically


def secrets_path(config_file: Path) -> Path:
    return config_file.with_name("secrets.env")


def adopt(config_file: Path) -> None:
    """Take from the file what the environment lacks, to read the config as the service does."""
    for name, value in _read(secrets_path(config_file)).items():
        os.environ.setdefault(name, value)


def save(config_file: Path) -> Path | None:
    """Keep the variables that the config uses. Returns the file, if it holds any."""
    path = secrets_path(config_file)
    used = re.findall(r"\$\{(\w+)\}", config_file.read_text("utf-8", "ignore").replace("\0", ""))
    names = [*used, USERNAME_VARIABLE, PASSWORD_VARIABLE]
    values = _read(path) | {name: os.environ[name] for name in names if name in os.environ}
    if not values:
        return None
    lines = (f"{name}={shlex.quote(value)}\n" for name, value in values.items())
    write_atomically(path, "".join(lines).encode())
    return path


def _read(path: Path) -> dict[str, str]:
    try:
        content = path.read_text("utf-8-sig") if path.exists() else ""
        pairs = re.findall(r"^[ \t]*(\w+)[ \t]*=[ \t]*(.*?)[ \t]*$", content, re.MULTILINE)
        return {name: _unquoted(value) for name, value in pairs}
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    except ValueError:
        raise UserError(
            f"{path}: expected UTF-8 lines of NAME='value', and nothing after"
        ) from None


def _unquoted(value: str) -> str:
    """As in systemd, a value that starts with no quote is taken whole."""
    if value.startswith(("'", '"')):
        (value,) = shlex.split(value)
    return value
