import os
import shutil
import time

import pytest

from stream_drivers.ble import NoBluetooth
from stream_engine.cli import checks
from stream_engine.outputs.service import unit
from tests.mosquitto import Mosquitto, free_port

SENSOR = 'athletes: {me: {sensors: [{address: "AA:BB:CC:DD:EE:01"}]}}\n'


async def only_the_built_in_adapter(adapter):
    if adapter:
        raise NoBluetooth(f"There is no {adapter}")


@pytest.fixture
def examine(tmp_path, monkeypatch):
    """Examines a config on a machine whose system tools give the `answers`."""
    monkeypatch.setattr(unit, "FOLDER", tmp_path)
    monkeypatch.setattr(checks, "check_bluetooth", only_the_built_in_adapter)
    monkeypatch.setattr(os, "environ", {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")})

    def run(text, mode=0o600, **answers):
        monkeypatch.setattr(checks, "_ask", lambda program, *_: answers.get(program, ""))
        (path := tmp_path / "config.yaml").write_text(text)
        path.chmod(mode)
        found = checks.examine(path, tmp_path / "data", None)
        return {subject: f"{verdict} {text}" for subject, (verdict, text) in found}

    return run


def test_the_broker_is_asked_about_the_login_and_the_access_rules(examine, tmp_path, tool):
    (tmp_path / "acl").write_text("user pi\ntopic write stream-engine/#\n")
    (tmp_path / "secrets.env").write_text("WORD='hunter2'\n")
    rules = f"acl_file {tmp_path}/acl"
    with Mosquitto(tmp_path, tool("mosquitto"), users={"pi": "hunter2"}, config=rules) as broker:

        def with_broker(keys, **options):
            return examine(f"{SENSOR}broker: {{url: '{broker.url}', {keys}}}", **options)

        well = with_broker("username: pi, password: '${WORD}'", mode=0o644)
        assert all(finding.startswith("ok") for finding in well.values()), well
        assert "refusing" in with_broker("username: pi, password: wrong")["broker"]
        found = with_broker("username: pi, password: hunter2, prefix: other", mode=0o644)
    assert found["broker"].startswith("FAIL Its access rules")
    assert "chmod 600" in found["config"] and "hunter2" not in str(found)
    assert not (tmp_path / "data").exists()


def test_each_trouble_is_named(examine, tmp_path):
    (tmp_path / "data").write_text("a file in the way")
    (tmp_path / unit.NAME).write_text("an older unit")
    found = examine(f"broker: mqtt://127.0.0.1:{free_port()}", timedatectl="no")
    assert "names no sensor" in found["config"]
    assert "is down" in found["broker"]
    assert found["data"].startswith("FAIL Cannot write")
    assert "service install" in found["service"]
    assert "not synchronised" in found["clock"]


def test_each_adapter_in_use_is_checked(examine):
    found = examine(SENSOR + 'shared_sensors: [{address: "AA:BB:CC:DD:EE:02", adapter: hci1}]')
    assert found["bluetooth"].startswith("ok") and found["bluetooth hci1"].startswith("FAIL")


def test_a_bad_config_leaves_the_other_checks(examine):
    found = examine("athlets: {}")
    assert found["config"].startswith("FAIL") and "athletes" in found["config"]
    assert "clock" in found and "broker" not in found


def test_a_clock_in_the_past_and_a_disk_nearly_full(tmp_path, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 0)
    usage = shutil.disk_usage(tmp_path)._replace(free=5e6)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert checks.check_clock()[0] == "FAIL"
    assert "5 MB free" in checks.check_folder(tmp_path)[1]
