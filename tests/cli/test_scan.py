import asyncio
import os
import subprocess
import sys

import pytest

from stream_engine.settings import config
from tests.drivers.peripherals import Peripheral, Strap, Trainer

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="BlueZ is Linux's")


@pytest.fixture
async def bluez(tool):
    from tests.drivers.fake_bluez import FakeBlueZ

    async with FakeBlueZ(tool("dbus-daemon")) as bluez:
        yield bluez


@pytest.fixture
def scan(bluez, tmp_path):
    async def run(*arguments, **streams):
        command = [sys.executable, "-m", "stream_engine", "scan", "--duration", "1", *arguments]
        env = os.environ | bluez.env | {"XDG_CONFIG_HOME": str(tmp_path)}
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return await asyncio.to_thread(
            subprocess.run, command, env=env, text=True, **pipes | streams
        )

    return run


async def test_lists_sensors_only_and_saves_those_named(bluez, scan, tmp_path):
    strap = await bluez.add(Strap(name="[red]HRM\x1b[2J :smile:"))
    trainer = await bluez.add(Trainer())
    await bluez.add(Peripheral("C0:00:00:00:00:07", "Lamp", {"1812": {}}, 1))
    listed = await scan()
    rows = [row.split() for row in listed.stdout.splitlines()]
    assert [row[:-2] for row in rows[1:]] == [
        ["1", "[red]HRM[2J", ":smile:", strap.address, "heart", "rate"],
        ["2", "Trainer", trainer.address, "trainer"],
    ]
    path = tmp_path / "stream-engine" / "config.yaml"
    assert not path.exists()

    await scan("--save", f"trainer, {strap.address.lower()}")
    saved = config.load(path).athletes["me"].sensors
    assert [sensor.address for sensor in saved] == [trainer.address, strap.address]
    assert path.stat().st_mode & 0o777 == 0o600
    assert strap.connections == trainer.connections == 0


async def test_asks_at_a_terminal_and_adds_to_the_file_behind_a_link(bluez, scan, tmp_path):
    await bluez.add(Strap())
    trainer = await bluez.add(Trainer())
    real, link = tmp_path / "real.yaml", tmp_path / "link.yaml"
    real.write_text("idle_limit_s: 600  # ours\n")
    link.symlink_to(real)
    ours, terminal = os.openpty()
    os.write(ours, b"7\n2\n")
    await scan("--config", str(link), "--athlete", "ada", stdin=terminal, stdout=terminal)
    assert b"from 1 to 2" in os.read(ours, 10_000)
    os.close(ours)
    os.close(terminal)
    assert real.read_text().startswith("idle_limit_s: 600  # ours\n")
    assert config.load(real).athletes["ada"].sensors[0].address == trainer.address


async def test_each_failure_is_one_line(bluez, scan):
    failures = {"No sensor was heard": await scan()}
    await bluez.add(Strap())
    await bluez.add(Strap("C0:00:00:00:00:09"))
    failures["2 sensors are called"] = await scan("--save", "strap")
    await bluez.stop()
    failures["No Bluetooth service"] = await scan()
    for cause, failed in failures.items():
        assert (failed.returncode, failed.stderr.count("\n")) == (1, 1)
        assert cause in failed.stderr
