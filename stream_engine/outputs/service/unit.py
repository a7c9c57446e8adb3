"""The text of the systemd unit."""

import os
import re
import sys
from pathlib import Path

import platformdirs

from stream_drivers.errors import UserError
from stream_engine.outputs.service.secrets import secrets_path
from stream_engine.settings.config import Config

NAME = "stream-engine.service"
FOLDER = Path("/etc/systemd/system")
MARK = "# Written by `stream-engine service install`."

_TEMPLATE = """\
{mark} Change it with `systemctl edit stream-engine`.
[Unit]
Description=stream-engine gateway
Wants=bluetooth.service
# Also stops before a local broker, so that the last summary reaches it.
After=bluetooth.service network.target mosquitto.service
RequiresMountsFor={data}
StartLimitIntervalSec=0

[Service]
Type=notify
ExecStart={command}
{account}
Environment={environment}
EnvironmentFile=-{secrets}
Restart=always
RestartSec=5
# The first start compiles the kernels.
TimeoutStartSec=20min
WatchdogSec=30
UMask=0077
# A core dump would hold health data and the broker's password.
LimitCORE=0

ProtectSystem=strict
ProtectHome=read-only
ReadWritePaths={writable}
PrivateTmp={private_tmp}
PrivateDevices=yes
ProtectClock=yes
ProtectControlGroups=yes
ProtectHostname=yes
ProtectKernelLogs=yes
ProtectKernelModules=yes
ProtectKernelTunables=yes
ProtectProc=invisible
CapabilityBoundingSet=
NoNewPrivileges=yes
LockPersonality=yes
RestrictNamespaces=yes
RestrictRealtime=yes
RestrictSUIDSGID=yes
# BlueZ is reached over D-Bus, a Unix socket. Looking up a host name takes netlink.
RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK
SystemCallArchitectures=native
SystemCallFilter=@system-service
SystemCallErrorNumber=EPERM
# No MemoryDenyWriteExecute or ProcSubset: numba makes machine code, and reads /proc/cpuinfo.

[Install]
WantedBy=multi-user.target
"""


def cache_folder() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("stream-engine"))


def writable_folders(config: Config, data_dir: Path | None) -> list[Path]:
    """All that the gateway writes to; the data folder comes first."""
    folders = [config.data_path(data_dir), cache_folder(), config.export_dir]
    return [Path(folder).resolve() for folder in folders if folder]


def text(config_file: Path, config: Config, data_dir: Path | None) -> str:
    """A unit that runs this installation, as this user, on these folders."""
    data, cache, *_ = folders = writable_folders(config, data_dir)
    command = [sys.executable, "-m", "stream_engine", "run", "--config", str(config_file)]
    command += ["--data-dir", str(data)] if data_dir or not config.data_dir else []
    needed = [*folders, config_file, Path(sys.executable), Path(__file__)]
    in_tmp = any(path.is_relative_to(tmp) for path in needed for tmp in ("/tmp", "/var/tmp"))
    return _TEMPLATE.format(
        mark=MARK,
        data=quoted(data),
        command=" ".join(map(quoted, command)),
        account=_account(),
        environment=quoted(f"NUMBA_CACHE_DIR={cache}"),
        secrets=_escaped(secrets_path(config_file)),
        # With "-", an export drive that is missing does not keep the gateway from starting.
        writable=" ".join([quoted(data), *(quoted(f"-{folder}") for folder in folders[1:])]),
        private_tmp="no" if in_tmp else "yes",
    )


def quoted(word: str | Path) -> str:
    return f'"{_escaped(word)}"'


def _escaped(word: str | Path) -> str:
    word = str(word)
    if not word.isprintable() or re.search(r'["\\$*?[]', word):
        raise UserError(f'A unit cannot name {word!r}: use a path without any of " \\ $ * ? [')
    return word.replace("%", "%%")


def _account() -> str:
    if sys.platform != "linux":
        raise UserError("`service` needs Linux with systemd")
    import grp
    import pwd

    lines = [f"User={pwd.getpwuid(os.getuid()).pw_name}"]
    if any(group.gr_name == "bluetooth" for group in grp.getgrall()):
        lines.append("SupplementaryGroups=bluetooth")  # some systems keep BlueZ for this group
    return "\n".join(lines)
