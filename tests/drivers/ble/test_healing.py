"""The scenarios that run on the fake BlueZ, and on a real one in benchmarks/real_bluez.py."""

import asyncio
import math
import sys

import pytest

from stream_drivers.ble import BluetoothOff, check_bluetooth
from stream_drivers.ble.discovery import discover
from stream_drivers.gatt import uuids
from stream_drivers.readings import Channel
from tests.drivers.bench import PERIOD_S, running, until
from tests.drivers.peripherals import PowerMeter, Strap


async def test_reads_its_own_sensors_and_leaves_a_neighbours_alone(bluez, strap, trainer):
    pedals = await bluez.add(PowerMeter(period_s=PERIOD_S))
    neighbour = await bluez.add(Strap("C0:00:00:00:00:09", period_s=PERIOD_S))
    async with running(strap, pedals, trainer) as bench:
        await bench.reaches("connected", strap, pedals, trainer)
        await bench.reads(Channel.HR_BPM, 120)
        await bench.reads(Channel.RR_MS)
        await bench.reads(Channel.POWER_W, 200)
        await bench.reads(Channel.SPEED_M_S)
        assert bench.state(strap)[1:5] == ("connected", "Strap", ("hr_bpm", "rr_ms"), 80)
    await until(lambda: not (strap.connected or pedals.connected or trainer.connected))
    assert neighbour.connections == 0
    assert strap.writes == trainer.writes == []
    assert bench.history(strap) == ["searching", "connected", "released"]


async def test_a_sensor_that_leaves_is_withdrawn_and_comes_back(bluez, strap, trainer):
    async with running(strap, trainer) as bench:
        await bench.reads(Channel.HR_BPM)
        await bluez.leave(strap)
        await bench.reaches("lost", strap)
        assert math.isnan([r for r in bench.readings if r.channel == Channel.HR_BPM][-1].value)
        await bench.reads(Channel.POWER_W)
        await bluez.come_back(strap)
        await bench.reads(Channel.RR_BREAK)
    assert (strap.connections, trainer.connections) == (2, 1)


async def test_a_link_that_stalls_is_made_anew(strap):
    async with running(strap, stall_s=0.5) as bench:
        await bench.reads(Channel.HR_BPM)
        before, strap.stalled = strap.connections, True
        await until(lambda: strap.connections > before)
        await bench.reads(Channel.HR_BPM)
    assert "It stopped sending." in [link.detail for link in bench.links]


HOLD_A_SENSOR = """
import asyncio, sys
from stream_drivers.ble.rig import BluetoothRig
from stream_drivers.gatt.sensor import PlainSensor
asyncio.run(BluetoothRig([PlainSensor(sys.argv[1])]).run())
"""


async def test_a_sensor_left_connected_by_a_killed_process_is_adopted(strap):
    other = await asyncio.create_subprocess_exec(sys.executable, "-c", HOLD_A_SENSOR, strap.address)
    try:
        await until(lambda: uuids.HEART_RATE in strap.subscribed)
    finally:
        other.kill()
        await other.wait()
    assert [(found.address, found.kinds) for found in await discover(0.1)] == [
        (strap.address, ("heart rate",))
    ]
    async with running(strap) as bench:
        await bench.reads(Channel.HR_BPM)
        assert strap.connections == 1


async def test_an_adapter_switched_off_and_on(bluez, strap):
    async with running(strap) as bench:
        await bench.reads(Channel.HR_BPM)
        await bluez.power(False)
        await bench.reaches("no_bluetooth", strap)
        assert "switched off" in bench.state(strap).detail
        with pytest.raises(BluetoothOff):
            await check_bluetooth()
        await bluez.power(True)
        await bench.reads(Channel.HR_BPM)


@pytest.mark.parametrize("crash", [False, True])
async def test_bluez_restarted(bluez, strap, crash):
    absent = Strap("C0:00:00:00:00:09")  # so that a scan is running when BlueZ goes
    async with running(strap, absent, stall_s=0.5) as bench:
        await bench.reads(Channel.HR_BPM)
        await bluez.stop(crash)
        await bench.reaches("no_bluetooth", strap, absent)
        await bluez.start()
        await bench.reads(Channel.HR_BPM)
        await bench.reaches("searching", absent)


async def test_release_lets_go_of_everything_until_taken_up(strap, trainer):
    async with running(strap, trainer) as bench:
        bench.rig.set_power(trainer.address, 150)
        await bench.reads(Channel.POWER_W, 150)
        await bench.reaches("connected", strap)
        bench.rig.release(True)
        await bench.reaches("released", strap, trainer)
        await asyncio.sleep(10 * PERIOD_S)
        assert (strap.connected, trainer.connected, trainer.target_w) == (False, False, None)
        bench.rig.release(False)
        await bench.reads(Channel.HR_BPM)


async def test_a_trainer_is_held_across_links_and_freed_on_exit(bluez, trainer):
    async with running(trainer) as bench:
        await bench.reads(Channel.POWER_W, 190)
        assert (trainer.writes, trainer.subscribed) == ([], {uuids.INDOOR_BIKE})
        bench.rig.set_power(trainer.address, 250)
        await bench.reads(Channel.POWER_W, 250)
        assert trainer.writes == [b"\x00", b"\x07", b"\x05\xfa\x00"]
        await bluez.drop(trainer)
        bench.rig.set_power(trainer.address, 5000)
        await bench.reads(Channel.POWER_W, 800)
        assert bench.state(trainer).status == "controlled"
    assert [write[0] for write in trainer.writes[-3:]] == [0x05, 0x11, 0x01]
    assert (trainer.target_w, trainer.control_point.granted) == (None, False)


async def test_a_trainer_let_go_while_away_is_freed_when_it_returns(bluez, trainer):
    async with running(trainer) as bench:
        bench.rig.set_power(trainer.address, 300)
        await bench.reads(Channel.POWER_W, 300)
        await bluez.leave(trainer)
        await bench.reaches("lost", trainer)
        bench.rig.set_power(trainer.address, None)
        await bluez.come_back(trainer)
        await until(lambda: trainer.writes[-1] == b"\x01")
        assert trainer.target_w is None


async def test_lost_control_is_never_seized_back(bluez, trainer):
    async with running(trainer) as bench:
        bench.rig.set_power(trainer.address, 150)
        await bench.reads(Channel.POWER_W, 150)
        trainer.give_to_another_app()
        await bench.reaches("control_lost", trainer)
        trainer.writes.clear()
        bench.rig.set_power(trainer.address, 160)
        await bluez.drop(trainer)
        await until(lambda: bench.history(trainer).count("control_lost") == 2)
        bench.rig.release(True)
        await bench.reaches("released", trainer)
        bench.rig.release(False)
        await bench.reads(Channel.POWER_W)
        assert trainer.writes == []
        bench.rig.set_power(trainer.address, None)
        bench.rig.set_power(trainer.address, 170)
        await bench.reads(Channel.POWER_W, 170)


async def test_the_ecg_follows_the_wish_across_links_and_is_stopped_on_exit(bluez, strap):
    async with running(strap) as bench:
        bench.rig.set_ecg(strap.address, True)
        await bench.reads(Channel.ECG_MV, 0.9)
        await bluez.leave(strap)
        await bench.reaches("lost", strap)
        bench.rig.set_ecg(strap.address, False)
        await bluez.come_back(strap)
        await until(lambda: not strap.streaming)
        bench.rig.set_ecg(strap.address, True)
        await bench.reads(Channel.ECG_MV, 0.9)
    assert not strap.streaming
