"""What `doctor` checks. It stores nothing, and can run beside a running gateway."""

import asyncio
import contextlib
import ipaddress
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import aiomqtt
import msgspec

from stream_drivers.ble import check_bluetooth
from stream_drivers.errors import UserError
from stream_engine.outputs.mqtt.connection import ANSWER_S, Connection, diagnose, tls_context
from stream_engine.outputs.service import unit
from stream_engine.outputs.service.secrets import adopt
from stream_engine.settings.broker import BrokerSettings
from stream_engine.settings.config import Config, default_path, load

Finding = tuple[Literal["ok", "warn", "FAIL"], str]

LITTLE_ROOM_BYTES = 200e6


def examine(
    config_file: Path | None, data_dir: Path | None, url: str | None
) -> Iterator[tuple[str, Finding]]:
    """Each subject with its finding. What rests on a config that cannot be read is left out."""
    path, config = config_file or default_path(), Config()
    try:
        adopt(path)
        config = load(config_file)
    except UserError as error:
        yield "config", ("FAIL", str(error))
    else:
        yield "config", check_config(config, path)
        try:
            yield "broker", check_broker(config.broker_settings(url))
        except UserError as error:
            yield "broker", ("FAIL", str(error))
        yield "data", check_folder(config.data_path(data_dir))
        if config.export_dir:
            yield "exports", check_folder(Path(config.export_dir))
        if (unit.FOLDER / unit.NAME).exists():
            yield "service", check_service(config, data_dir)
    for adapter in sorted({sensor.adapter or "" for sensor in config.sensors()} or {""}):
        yield f"bluetooth {adapter}".strip(), check_adapter(adapter or None)
    yield "kernels", check_folder(unit.cache_folder())
    yield "clock", check_clock()


def check_config(config: Config, path: Path) -> Finding:
    if not path.exists():
        return "FAIL", f"There is no {path}. `stream-engine scan` finds sensors and can write it."
    if not config.sensors():
        return "FAIL", f"{path} names no sensor. `stream-engine scan` finds them."
    broker = config.broker_settings()
    password = broker.credentials()[1] if broker else None
    open_to_others = sys.platform != "win32" and path.stat().st_mode & 0o044
    if password and open_to_others and password.encode() in path.read_bytes():
        return "warn", f"Others can read the password in {path}. Run chmod 600 on it."
    return "ok", f"{path}: athletes {len(config.athletes)}, sensors {len(config.sensors())}"


def check_adapter(adapter: str | None) -> Finding:
    try:
        asyncio.run(check_bluetooth(adapter))
    except UserError as error:
        return "FAIL", str(error)
    return "ok", "It is on, and this user may scan"


def check_broker(settings: BrokerSettings | None) -> Finding:
    if settings is None:
        return "warn", "None is set, so `run` records but publishes nothing. Set `broker`."
    selector_loop = asyncio.SelectorEventLoop  # aiomqtt needs it on Windows
    with asyncio.Runner(loop_factory=selector_loop) as runner:
        try:
            runner.run(_probe(settings))
        except (aiomqtt.MqttError, TimeoutError) as error:
            trouble, detail = diagnose(error)
            advice = " Is it running, at this host and port?" if trouble == "is down" else ""
            return "FAIL", f"{settings.address} {trouble}: {detail}.{advice}"
        # Only MQTT 5 tells a publisher that it was refused. An older broker is not asked.
        with contextlib.suppress(aiomqtt.MqttError, TimeoutError):
            if not runner.run(_probe(msgspec.structs.replace(settings, commands=True))):
                return "FAIL", f"Its access rules must let this user write {settings.prefix}/#."
    if settings.credentials()[1] and not settings.tls and not _is_loopback(settings.host):
        return "warn", f"{settings.address} gets the password and the data unencrypted. Use mqtts."
    return "ok", f"{settings.address} accepts us"


async def _probe(settings: BrokerSettings) -> bool:
    """Whether the broker takes a message. A name of its own displaces no running gateway."""
    name = f"doctor-{secrets.token_hex(4)}"
    connection = Connection(settings, tls_context(settings), name)
    taken: asyncio.Queue[bool] = asyncio.Queue()
    try:
        await connection.open()
        topic = settings.gateway_topic(name, "status")
        connection.send(topic, b"offline", retain=False, then=taken.put_nowait)
        return await asyncio.wait_for(taken.get(), ANSWER_S)
    finally:
        await connection.close()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def check_folder(folder: Path) -> Finding:
    folder = folder.absolute()
    try:
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        with tempfile.TemporaryFile(dir=nearest, buffering=0) as file:
            file.write(b"0")
        free = shutil.disk_usage(nearest).free
    except OSError as error:
        return "FAIL", f"Cannot write to {folder}: {error.strerror}. Mend that, or choose another."
    if free < LITTLE_ROOM_BYTES:
        return "warn", f"{folder} has {free / 1e6:.0f} MB free. Make room, or set `retention_days`."
    return "ok", f"{folder}: {free / 1e9:.1f} GB free"


def check_service(config: Config, data_dir: Path | None) -> Finding:
    installed = (unit.FOLDER / unit.NAME).read_text("utf-8")
    for folder in unit.writable_folders(config, data_dir):
        if f'{folder}"'.replace("%", "%%") not in installed:
            return "warn", f"It may not write to {folder}. Run `stream-engine service install`."
    state = _ask("systemctl", "is-active", unit.NAME) or "unknown"
    if state not in ("active", "activating"):
        return "FAIL", f"It is {state}. See why with: journalctl -eu stream-engine"
    return "ok" if state == "active" else "warn", f"It is {state}"


def check_clock() -> Finding:
    now = time.strftime("%Y-%m-%d %H:%M %Z")
    advice = "Sessions will be misdated, and TLS may fail. Run: sudo timedatectl set-ntp true"
    if time.time() < Path(__file__).stat().st_mtime - 86400:
        return "FAIL", f"{now} is before this program was installed. {advice}"
    synchronised = _ask("timedatectl", "show", "--property=NTPSynchronized", "--value")
    if synchronised == "no":
        return "warn", f"{now} is not synchronised. {advice}"
    return "ok", f"{now}, {'synchronised' if synchronised else 'not checked against a server'}"


def _ask(*command: str) -> str:
    """What a system tool prints; nothing if it is not there."""
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=10).stdout.strip()
    except (OSError, subprocess.TimeoutExpired):
        return ""
