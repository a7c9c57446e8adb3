"""Tells systemd that the gateway is ready, and that it still ticks. Elsewhere it does nothing."""

import contextlib
import os
import socket
import sys


def ready() -> None:
    """Call once the kernels are loaded: the watchdog runs from here on."""
    _notify(b"READY=1")


def watchdog() -> None:
    """Call from the tick itself, so that a hung loop is seen and restarted."""
    ours = str(os.getpid())
    if "WATCHDOG_USEC" in os.environ and os.environ.get("WATCHDOG_PID", ours) == ours:
        _notify(b"WATCHDOG=1")


def _notify(state: bytes) -> None:
    if sys.platform != "win32" and (path := os.environ.get("NOTIFY_SOCKET")):
        address = "\0" + path[1:] if path.startswith("@") else path
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sock:
            sock.sendto(state, socket.MSG_DONTWAIT, address)
