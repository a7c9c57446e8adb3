import configparser
import os
import shlex
import subprocess
import sys

import pytest

from stream_drivers.errors import UserError
from stream_engine.outputs.service import manage, secrets, unit

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="systemd is Linux's")

CONFIG = """
athletes: {me: {sensors: [{address: "AA:BB:CC:DD:EE:01"}]}}
broker: {url: "mqtt://127.0.0.1:9", username: pi, password: "${MQTT_WORD}"}
export_dir: Zoë's rides
"""
WORD = 'it\'s $a #1 \\ "secret"'


@pytest.fixture
def config(tmp_path, monkeypatch):
    home = tmp_path / "my 100% home"
    home.mkdir()
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("SUDO_", "STREAM_"))}
    environment |= {"MQTT_WORD": WORD, "XDG_DATA_HOME": f"{home}", "NUMBA_CACHE_DIR": f"{home}/c"}
    monkeypatch.setattr(os, "environ", environment)
    (home / "config.yaml").write_text(CONFIG)
    return home / "config.yaml"


def service(*words):
    command = [sys.executable, "-m", "stream_engine", "service", *words]
    return subprocess.run(
        command, capture_output=True, text=True, check=True, env=os.environ
    ).stdout


def test_the_unit_verifies_and_may_write_just_its_folders(config, tmp_path, tool):
    service("install", "--config", config, "--unit-dir", tmp_path)
    path = tmp_path / unit.NAME
    verify = [tool("systemd-analyze", "systemd"), "verify", "--man=no", path]
    result = subprocess.run(verify, capture_output=True, text=True)
    assert result.returncode == 0 and unit.NAME not in result.stderr, result.stderr

    parser = configparser.ConfigParser()  # which also reads %% as %
    parser.read(path)
    writable = [word.lstrip("-") for word in shlex.split(parser["Service"]["ReadWritePaths"])]
    assert writable == [str(config.parent / name) for name in ("stream-engine", "c", "Zoë's rides")]
    assert all(map(os.path.isdir, writable))
    assert str(config) in shlex.split(parser["Service"]["ExecStart"])
    assert manage.show(config, None) == path.read_text()
    manage.remove(tmp_path)
    assert not path.exists() and config.exists()


def test_secrets_go_to_a_private_file_and_come_back(config, tmp_path):
    list(manage.install(config, None, tmp_path))
    assert "#1" not in (tmp_path / unit.NAME).read_text()
    assert secrets.secrets_path(config).stat().st_mode & 0o777 == 0o600
    del os.environ["MQTT_WORD"]
    list(manage.install(config, None, tmp_path))
    assert os.environ["MQTT_WORD"] == WORD


def test_install_and_remove_drive_systemctl_through_sudo(config, tmp_path, monkeypatch):
    calls, sudo = tmp_path / "calls", tmp_path / "sudo"
    sudo.write_text(f'#!/bin/sh\nif [ $1 = systemctl ]; then echo $2 >> "{calls}"; else "$@"; fi\n')
    sudo.chmod(0o700)
    os.environ["PATH"] = f"{tmp_path}:{os.environ['PATH']}"
    run = subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda *a, **k: run(*a, **k, env=os.environ))
    monkeypatch.setattr(manage, "_is_root", lambda: False)
    monkeypatch.setattr(manage, "RUNNING_SYSTEMD", tmp_path)
    monkeypatch.setattr(unit, "FOLDER", tmp_path)
    list(manage.install(config, None, None))
    assert (tmp_path / unit.NAME).read_text() == manage.show(config, None)
    manage.remove(None)
    assert not (tmp_path / unit.NAME).exists()
    steps = ["daemon-reload", "enable", "restart", "disable", "daemon-reload"]
    assert calls.read_text().split() == steps


def test_a_unit_of_the_users_own_is_left_alone(config, tmp_path):
    (tmp_path / unit.NAME).write_text("[Unit]\n")
    for act in (
        lambda: list(manage.install(config, None, tmp_path)),
        lambda: manage.remove(tmp_path),
    ):
        with pytest.raises(UserError, match="not written by this command"):
            act()
    assert (tmp_path / unit.NAME).read_text() == "[Unit]\n"


def test_a_path_cannot_add_a_line_to_the_unit(config, tmp_path):
    with pytest.raises(UserError, match="cannot name"):
        manage.show(config, tmp_path / "data\nUser=root")
