"""The gateway as a process: bleak on a fake BlueZ at one end, and Mosquitto at the other."""

import asyncio
import contextlib
import json
import os
import random
import sys

import pytest

from tests.mosquitto import Mosquitto, until
from tests.support import COMMAND, cli, complaints, lines, of_kind

if sys.platform != "linux":
    pytest.skip("BlueZ is Linux's", allow_module_level=True)

from tests.drivers.fake_bluez import FakeBlueZ
from tests.drivers.peripherals import Strap, Trainer

ZWO = '<workout_file><workout><SteadyState Duration="600" Power="0.5"/></workout></workout_file>'


@pytest.fixture
def config(tmp_path):
    sensors = [{"address": Strap().address}, {"address": Trainer().address}]
    athlete = {"sensors": sensors, "thresholds": {"ftp_w": 200}}
    path = tmp_path / "config.yaml"
    path.write_text(json.dumps({"athletes": {"me": athlete}, "data_dir": "data"}))
    return path


@contextlib.asynccontextmanager
async def running(bluez, *arguments):
    process = await asyncio.create_subprocess_exec(
        *COMMAND,
        *("run", "--jsonl", *map(str, arguments)),
        env=os.environ | bluez.env,
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        await process.wait()


async def read_states(process, count):
    """The messages up to that many states with both heart rate and power."""
    messages = []
    while count:
        messages.append(message := json.loads(await process.stdout.readline()))
        count -= bool(message.get("hr_bpm") and message.get("power_w"))
    return messages


async def test_a_ride_outlives_kills_and_an_absent_broker(tmp_path, config, tool):
    chance, printed, reached_s = random.Random(0), [], []
    async with FakeBlueZ(tool("dbus-daemon")) as bluez:
        await bluez.add(Strap())
        await bluez.add(Trainer())
        with Mosquitto(tmp_path, tool("mosquitto")) as broker, broker.subscriber() as heard:
            broker.kill()
            arguments = "--config", config, "--broker", broker.url
            for _ in range(2):
                async with running(bluez, *arguments) as gateway:
                    printed += await read_states(gateway, 3)
                    await asyncio.sleep(chance.random())
                    reached_s.append(printed[-1]["t_s"])
            broker.start()
            await until(heard.client.is_connected)
            async with running(bluez, *arguments) as gateway:
                printed += await read_states(gateway, 2)
                gateway.terminate()
                printed += lines(await gateway.stdout.read())
                assert await gateway.wait() == 0
            await until(lambda: heard.of("summary"))

    assert len({message["session_id"] for message in printed}) == 1
    assert heard.of("session")[0] == printed[0]
    assert heard.of("summary") == [printed[-1]]
    (recording,) = (tmp_path / "data/me/recordings").iterdir()
    replayed = lines(cli("replay", "--jsonl", recording).stdout)
    assert replayed[-1] == printed[-1]
    lost = [state for state in of_kind(printed, "state") if state not in replayed]
    assert all(any(0 <= t_s - state["t_s"] < 5 for t_s in reached_s) for state in lost)
    assert len(json.loads(cli("history", "--json", "--config", config).stdout)) == 1


async def test_a_plan_drives_the_trainer_which_is_let_go_at_the_end(tmp_path, config, tool):
    (plan := tmp_path / "easy.zwo").write_text(ZWO)
    async with FakeBlueZ(tool("dbus-daemon")) as bluez:
        await bluez.add(Strap())
        trainer = await bluez.add(Trainer())
        async with running(bluez, "--config", config, "--plan", plan, "--only", "step") as gateway:
            await until(lambda: trainer.target_w == 100, 240)
            other = await asyncio.to_thread(
                cli, "run", "--config", config, status=1, env=os.environ | bluez.env
            )
            assert "in use by another stream-engine" in other.stderr
            gateway.terminate()
            assert await gateway.wait() == 0
        assert not trainer.connected
        assert not trainer.target_w


def test_with_no_bluetooth_it_says_so_in_one_line(tmp_path, config):
    env = os.environ | {"DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={tmp_path}/none"}
    (line,) = complaints(cli("run", "--config", config, status=1, env=env))
    assert "Bluetooth" in line


async def test_a_plan_that_needs_a_missing_threshold_is_refused_at_once(tmp_path, config, tool):
    (plan := tmp_path / "plan.yaml").write_text("steps: [{duration: 90 s, heart_rate: 70% of max}]")
    async with FakeBlueZ(tool("dbus-daemon")) as bluez:
        arguments = "run", "--config", config, "--plan", plan, "--duration", 1
        done = await asyncio.to_thread(cli, *arguments, status=1, env=os.environ | bluez.env)
    assert complaints(done) == [f"{plan}: This plan needs hr_max_bpm among your thresholds"]
