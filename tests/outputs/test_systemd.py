import os
import socket
import sys

import pytest

from stream_engine.outputs import systemd

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="systemd is Linux's")


@pytest.mark.parametrize("abstract", [False, True])
def test_ready_and_watchdog_reach_the_socket(abstract, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = f"@stream-engine-test-{os.getpid()}" if abstract else "notify"
    monkeypatch.setenv("NOTIFY_SOCKET", name)
    monkeypatch.setenv("WATCHDOG_USEC", "30000000")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(name.replace("@", "\0"))
        monkeypatch.setenv("WATCHDOG_PID", "1")
        systemd.watchdog()  # another process's
        monkeypatch.setenv("WATCHDOG_PID", str(os.getpid()))
        systemd.ready()
        for _ in range(2000):  # more than the socket holds: it must not block
            systemd.watchdog()
        assert [manager.recv(64), manager.recv(64)] == [b"READY=1", b"WATCHDOG=1"]
    systemd.watchdog()  # nor raise when nobody listens
