"""Faults that only the fake BlueZ can be made to show."""

import asyncio
import time

import psutil
import pytest

from stream_drivers.ble import BluetoothOff, NoBluetooth, check_bluetooth
from stream_drivers.ble.keeper import REFUSED, USELESS
from stream_drivers.ble.rig import BluetoothRig
from stream_drivers.gatt import uuids
from stream_drivers.gatt.sensor import PlainSensor
from stream_drivers.readings import Channel
from tests.drivers.bench import PERIOD_S, running, until
from tests.drivers.peripherals import Peripheral, Strap


async def test_descriptors_and_tasks_are_flat_over_20_reconnections(bluez, strap):
    counts = []
    async with running(strap) as bench:
        for _ in range(21):
            await bench.reads(Channel.HR_BPM)
            counts.append((psutil.Process().num_fds(), len(asyncio.all_tasks())))
            await bluez.drop(strap)
    assert strap.connections == 21
    descriptors, tasks = zip(*counts, strict=True)
    assert min(descriptors[-3:]) <= max(descriptors[:3])
    assert min(tasks[-3:]) <= max(tasks[:3])


async def test_one_scan_and_one_connection_at_a_time_and_no_scan_when_all_are_found(bluez):
    straps = [await bluez.add(Strap(f"C0:00:00:00:01:0{n}")) for n in range(6)]
    async with running(*straps, linger_s=0.1, deaf_s=60) as bench:
        await bench.reaches("connected", *straps)
        await until(lambda: not bluez.scanning)
    assert (bluez.most_connecting, bluez.scans_started) == (1, 1)


async def test_adapters_share_the_load_and_fail_apart(tool, monkeypatch):
    from tests.drivers.fake_bluez import FakeBlueZ

    async with FakeBlueZ(tool("dbus-daemon"), adapters=["hci0", "hci1"]) as bluez:
        monkeypatch.setenv(*bluez.env.copy().popitem())
        one, two = [await bluez.add(Strap(f"C0:00:00:00:01:0{n}")) for n in (1, 2)]
        async with running(one, PlainSensor(two.address.lower(), adapter="hci1")) as bench:
            await bench.reaches("connected", one, two)
            assert (bluez.adapter_of(one), bluez.adapter_of(two)) == ("hci0", "hci1")
            await bluez.power(False, "hci1")
            await bench.reaches("no_bluetooth", two)
            await bluez.power(True, "hci1")
            await bench.reaches("connected", two)
            assert one.connections == 1


async def test_a_scan_that_dies_in_silence_is_made_anew(bluez, strap):
    await bluez.leave(strap)
    async with running(strap) as bench:
        await until(lambda: bluez.scanning)
        bluez.kill_scans()
        await bluez.come_back(strap)
        await bench.reads(Channel.HR_BPM)


async def test_the_bus_restarted(bluez, strap):
    async with running(strap) as bench:
        await bench.reads(Channel.HR_BPM)
        await bluez.restart_bus()
        await until(lambda: strap.connections == 2)
        await bench.reads(Channel.HR_BPM)


async def test_a_hung_bluez_is_reported_waited_out_and_does_not_hold_up_the_exit(bluez, strap):
    async with running(strap, call_s=0.5, stall_s=0.5, connect_s=0.5, goodbye_s=0.2) as bench:
        await bench.reads(Channel.HR_BPM)
        bluez.answering.clear()
        await until(lambda: "does not answer" in (bench.state(strap).detail or ""))
        bluez.answering.set()
        await bench.reads(Channel.HR_BPM)
        bluez.answering.clear()
    assert bench.history(strap)[-1] == "released"


async def test_sensors_that_will_not_connect_or_offer_nothing_block_nobody(bluez, strap, trainer):
    lamp = await bluez.add(Peripheral("C0:00:00:00:00:07", "Lamp", {"1812": {}}, 1))
    bluez.unconnectable.add(trainer)
    async with running(trainer, lamp, strap, connect_s=0.5) as bench:
        await bench.reads(Channel.HR_BPM)
        await until(lambda: bench.state(trainer).detail == REFUSED)
        await until(lambda: bench.state(lamp).detail == USELESS)
        bluez.unconnectable.clear()
        await bench.reads(Channel.POWER_W)


async def test_a_rest_ends_by_itself(strap):
    async with running(strap, rest_s=0.3) as bench:
        await bench.reads(Channel.HR_BPM)
        bench.rig.rest(strap.address)
        await until(lambda: bench.history(strap).count("connected") == 2)
    assert bench.history(strap)[2] == "released"


async def test_a_sensor_that_wakes_ends_every_rest(bluez, strap, trainer):
    async with running(strap, trainer, rest_s=3600, asleep_s=1.5, deaf_s=60) as bench:
        await bench.reaches("connected", strap, trainer)
        bench.rig.rest(strap.address)
        bench.rig.rest(trainer.address)
        await bench.reaches("released", strap, trainer)
        await bluez.leave(strap)
        await asyncio.sleep(1.6)
        assert not trainer.connected
        await bluez.come_back(strap)
        await bench.reaches("connected", strap, trainer)


async def test_a_trainer_that_stops_answering_is_let_go(trainer):
    async with running(trainer, answer_s=0.3) as bench:
        bench.rig.set_power(trainer.address, 150)
        await bench.reads(Channel.POWER_W, 150)
        trainer.answers = False
        bench.rig.set_power(trainer.address, 160)
        await bench.reaches("control_lost", trainer)
        await until(lambda: trainer.writes[-1] == b"\x01")
        await bench.reads(Channel.POWER_W, 190)


async def test_a_trainer_that_stops_answering_is_still_freed_on_exit(trainer):
    async with running(trainer, answer_s=60, goodbye_s=2) as bench:
        bench.rig.set_power(trainer.address, 150)
        await bench.reads(Channel.POWER_W, 150)
        trainer.answers = False
        bench.rig.set_power(trainer.address, 160)
        await bench.reads(Channel.POWER_W, 160)
    assert trainer.writes[-1] == b"\x01"


async def test_a_trainer_that_was_away_for_long_is_left_to_whoever_has_it(bluez, trainer):
    async with running(trainer, rest_s=0.1) as bench:
        bench.rig.set_power(trainer.address, 300)
        await bench.reads(Channel.POWER_W, 300)
        await bluez.leave(trainer)
        await bench.reaches("lost", trainer)
        bench.rig.set_power(trainer.address, None)
        trainer.writes.clear()
        await asyncio.sleep(0.2)
        await bluez.come_back(trainer)
        await bench.reads(Channel.POWER_W)
    assert trainer.writes == []


async def test_other_sensors_ignore_a_power_and_an_ecg(strap, trainer):
    async with running(strap, trainer) as bench:
        bench.rig.set_power(strap.address, 150)
        bench.rig.set_ecg(trainer.address, True)
        await bench.reads(Channel.HR_BPM)
        await bench.reads(Channel.POWER_W)
    assert strap.writes == trainer.writes == []


@pytest.mark.parametrize("pairing_works", [True, False])
async def test_a_strap_is_paired_only_when_it_refuses_its_ecg(bluez, strap, pairing_works):
    bluez.needs_pairing.add(strap)
    if not pairing_works:
        bluez.errors["Pair"] = "org.bluez.Error.AuthenticationFailed"
    async with running(strap) as bench:
        await bench.reads(Channel.HR_BPM)
        assert strap in bluez.needs_pairing
        bench.rig.set_ecg(strap.address, True)
        if pairing_works:
            await bench.reads(Channel.ECG_MV)
        else:
            await until(lambda: "refused" in (bench.state(strap).detail or ""))
            await bench.reads(Channel.RR_MS)
    assert strap.connections == 1


async def test_a_flood_is_bounded_and_names_lose_their_control_characters(bluez):
    strap = await bluez.add(Strap(name="\x1b[2J\nHRM", period_s=PERIOD_S))
    async with running(strap) as bench:
        await bench.reads(Channel.HR_BPM)
        assert bench.state(strap).name == "[2JHRM"
        began_s, strap.bpm = time.monotonic(), 60
        for _ in range(500):
            strap.notify(uuids.HEART_RATE, b"\x10\x78" + b"\x00\x02" * 250)
        await asyncio.sleep(0.3)
        kept = sum(len(event[3]) for event in bench.rig.drain(time.monotonic()))
        assert 0 < kept <= 8192 * (time.monotonic() - began_s + 2)
        await bench.reads(Channel.HR_BPM, 60)


@pytest.mark.parametrize(
    ("method", "error", "advice"),
    [
        ("GetManagedObjects", "org.freedesktop.DBus.Error.AccessDenied", "No permission"),
        ("StartDiscovery", "org.bluez.Error.InProgress", "stuck in a scan"),
        ("StartDiscovery", "org.bluez.Error.Novel", "cannot be used: .*Novel"),
    ],
)
async def test_the_check_says_what_to_do(bluez, method, error, advice):
    bluez.errors[method] = error
    with pytest.raises(NoBluetooth, match=advice) as raised:
        await check_bluetooth()
    assert not isinstance(raised.value, BluetoothOff)
    assert "\n" not in str(raised.value)


async def test_the_check_tells_no_bus_from_no_bluez_from_no_adapter(bluez, monkeypatch, tmp_path):
    with monkeypatch.context() as patch, pytest.raises(NoBluetooth, match="No Bluetooth service"):
        patch.setenv("DBUS_SYSTEM_BUS_ADDRESS", f"unix:path={tmp_path}/none")
        await check_bluetooth()
    await bluez.stop()
    with pytest.raises(NoBluetooth, match="No Bluetooth service"):
        await check_bluetooth()
    await bluez.start()
    await check_bluetooth()
    with pytest.raises(NoBluetooth, match="hci7"):
        await check_bluetooth("hci7")
    await bluez.stop()
    with pytest.raises(NoBluetooth, match="adapter was found"):
        await check_bluetooth()


async def test_a_stop_is_not_lost_to_a_connection_that_fails_as_it_is_cancelled(strap, monkeypatch):
    connecting = asyncio.Event()

    async def connect(_):
        try:
            connecting.set()
            await asyncio.Event().wait()
        finally:
            raise OSError("BlueZ has gone")

    monkeypatch.setattr("bleak.BleakClient.connect", connect)
    run = asyncio.create_task(BluetoothRig([PlainSensor(strap.address)]).run())
    await connecting.wait()
    run.cancel()
    assert (await asyncio.wait([run], timeout=30))[0]
