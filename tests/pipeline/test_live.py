import asyncio
import errno
import gzip
import math
import os
import random

import pytest
from msgspec import structs

import stream_engine
from stream_drivers.errors import UserError
from stream_drivers.gatt import uuids
from stream_drivers.gatt.ftms import STATUS_CONTROL_LOST
from stream_drivers.gatt.measurements import INDOOR_BIKE, HeartRate
from stream_drivers.readings import Channel, Reading
from stream_drivers.rig import Packet
from stream_drivers.simulated.rig import Faults, Scenario, SimulatedRig
from stream_engine.coaching import plans
from stream_engine.messages.coaching import Command
from stream_engine.messages.gateway import SensorCommand
from stream_engine.outputs.base import Output
from stream_engine.pipeline.clock import SimulatedClock
from stream_engine.pipeline.demo import config_for
from stream_engine.pipeline.live import Live
from stream_engine.pipeline.presence import Presence
from stream_engine.settings.athlete import SensorSettings
from stream_engine.store.athlete import AthleteStore
from stream_engine.store.log import Log
from stream_engine.store.recording import Recording

ZWO = b'<workout_file><workout><SteadyState Duration="3000" Power="0.7"/></workout></workout_file>'
PLAN = Command("start", plans.parse("steady.zwo", ZWO))


class Killed(Exception):
    """Stands in for the death of the process: nothing is closed."""


class Bench(Output):
    """A live loop, flat out, that does what `at` says at each tick."""

    def __init__(self, folder, rig=None, clock=None, at=None, **settings):
        self.rig, self.at, self.messages = rig or SimulatedRig(), at or {}, []
        config = structs.replace(config_for(self.rig), **settings)
        self.live = Live(config, self.rig, clock or SimulatedClock(math.inf), folder)
        self.live.outputs.append(self)
        self.store = AthleteStore(folder, "demo-1") if folder else None

    def put(self, messages):
        self.messages += messages
        self.at.pop(self.live.clock.tick_s, lambda _: None)(self)

    async def go(self, duration_s):
        with self.live.ready():
            await self.live.run(asyncio.Event(), duration_s)
        return self

    def of(self, kind, athlete="demo-1"):
        return [m for m in self.messages if m.kind == kind and m.athlete == athlete]

    def recordings(self):
        return sorted(self.store.recordings.glob("*.rec"))


def die(_):
    raise Killed


async def test_the_replay_of_a_recording_gives_the_live_messages(tmp_path):
    rig = SimulatedRig(scenario=Scenario(Faults().times(20), calm_s=0))
    at = {600: lambda b: b.live.command("demo-1", PLAN)}
    at[700] = lambda b: b.live.command_json("demo-1", b'{"action": "harder"}')
    bench = await Bench(tmp_path, rig, at=at).go(1000)
    (path,) = bench.recordings()
    replayed = list(stream_engine.replay(path))
    assert replayed[1:] == bench.messages[1:]
    assert {m.kind for m in replayed} >= {"sensor", "step", "cue", "bout", "anomaly", "training"}
    assert bench.store.memory("cycling").sessions == 1
    assert not list(bench.store.recordings.glob("*.open"))


async def test_sessions_start_and_end_by_themselves_and_a_strap_on_the_table_starts_none(tmp_path):
    rides = (100, 500), (680, 300), (1600, 600)  # a coffee stop, and then a second ride
    rig = SimulatedRig(scenario=Scenario(daily_rides=rides))
    bench = Bench(tmp_path / "data", rig, idle_limit_s=200, export_dir=str(tmp_path / "fit"))
    await bench.go(6000)
    first, second = bench.of("summary")
    assert first.duration_s == pytest.approx(980, abs=15)
    assert second.duration_s == pytest.approx(600, abs=15)
    assert second.t_s == pytest.approx(800, abs=15)
    assert [m.sessions_learned for m in bench.of("session")] == [0, 1]
    learned = [past.summary for past in bench.store.sessions()]
    assert [s.power_mean_w for s in learned] == [first.power_mean_w, second.power_mean_w]
    assert len(bench.recordings()) == len(list((tmp_path / "fit").glob("*.fit"))) == 2


@pytest.mark.parametrize(
    ("rr_ms", "there"), [((700, 760), True), ((300, 2000), False), ((800, 800), False)]
)
def test_only_credible_beats_show_that_somebody_is_there(rr_ms, there):
    presence, chance = Presence(), random.Random(0)
    for t_s in range(20_000):
        presence.take([Reading(t_s, Channel.RR_MS, chance.uniform(*rr_ms))], t_s)
    assert (presence.seen_s > 0) == there


def test_an_irregular_heart_is_somebody():
    presence = Presence()
    for t_s, rr_ms in enumerate([480, 1010, 740, 470, 1030, 760] * 20):  # trigeminy
        presence.take([Reading(t_s, Channel.RR_MS, rr_ms)], t_s)
    assert presence.seen_s == t_s


class Scripted(SimulatedRig):
    """A strap and a trainer that send what `script(second)` says: (interval, watts)."""

    def __init__(self, script):
        super().__init__()
        self.script, self.rests_s, self.now_s = script, [], 0

    def drain(self, now_s):
        (strap, _, trainer), (rr_ms, power_w) = self.athletes[0].addresses, self.script(now_s)
        self.now_s, packets = now_s, []
        if rr_ms is not None:
            data = HeartRate(60, (rr_ms,), True).encode()
            packets.append(Packet(now_s, strap, uuids.HEART_RATE, data))
        if power_w is not None:
            data = INDOOR_BIKE.encode({"speed_m_s": 0, "power_w": power_w})
            packets.append(Packet(now_s, trainer, uuids.INDOOR_BIKE, data))
        return packets

    def rest(self, sensor):
        self.rests_s.append(self.now_s)


async def test_a_sensor_that_hangs_at_a_power_keeps_no_session_going():
    rig = Scripted(lambda t_s: (None, 100 + min(t_s, 50)))
    bench = await Bench(None, rig, idle_limit_s=60).go(1500)
    (summary,) = bench.of("summary")
    assert summary.t_s < 720


async def test_a_session_that_never_idles_is_split(monkeypatch):
    monkeypatch.setattr("stream_engine.pipeline.lane.MAX_SESSION_S", 100)
    bench = await Bench(None).go(150)
    assert [summary.duration_s for summary in bench.of("summary")] == [100, 48]
    assert len(bench.of("state")) == 150


async def test_a_strap_put_on_for_a_second_ride_is_not_sent_to_sleep():
    rig = Scripted(lambda t_s: (None if 100 < t_s < 600 else 990 + t_s % 3 * 10, None))
    bench = await Bench(None, rig, idle_limit_s=100).go(700)
    assert len(bench.of("session")) == 2
    assert max(rig.rests_s) < 210


@pytest.mark.parametrize("back_s", range(78, 85))
async def test_a_rider_who_starts_as_the_idle_limit_falls_loses_no_second(back_s):
    rig = Scripted(lambda t_s: (None, 0 if 20 < t_s < back_s else 100 + t_s))
    bench = await Bench(None, rig, idle_limit_s=60).go(100)
    assert sum(bool(state.power_w) for state in bench.of("state")) == 20 + 101 - back_s
    assert all(rest_s < back_s for rest_s in rig.rests_s)


def stall(bench):
    bench.live.clock.tick_s += 500


def sleep(bench):
    slept_s = bench.live.clock.slept_s() + 500
    bench.live.clock.slept_s = lambda: slept_s


@pytest.mark.parametrize(("gap", "last_s"), [(stall, 600), (sleep, 100)])
async def test_a_gap_past_the_idle_limit_parts_two_rides(gap, last_s):
    rig = Scripted(lambda t_s: (None, 100 + t_s % 7))
    bench = await Bench(None, rig, at={50: gap}, idle_limit_s=60).go(last_s)
    assert [summary.duration_s for summary in bench.of("summary")] == [49, 49]


async def test_a_trainer_that_another_app_took_is_left_alone_until_a_new_plan():
    rig, held = SimulatedRig(), {}
    trainer = rig.athletes[0].trainer

    def take_over(_):
        trainer.control_point.granted = False
        trainer.control.hear(uuids.MACHINE_STATUS, STATUS_CONTROL_LOST)

    def obey(command):
        return lambda bench: bench.live.command("demo-1", command)

    def look(bench):
        held[bench.live.clock.tick_s] = trainer.control_point.granted

    at = {5: obey(PLAN), 19: look, 20: take_over, 30: obey(Command("pause"))}
    at |= {35: obey(Command("resume")), 50: look, 60: obey(PLAN), 70: look}
    await Bench(None, rig, at=at).go(80)
    assert held == {19: True, 50: False, 70: True}


async def killed_in_a_plan(folder):
    at = {5: lambda b: b.live.command("demo-1", PLAN), 400: die}
    bench = Bench(folder, at=at, idle_limit_s=100)
    with pytest.raises(Killed):
        await bench.go(1000)
    return bench


async def test_a_restart_carries_on_with_the_same_session_and_its_plan_paused(tmp_path):
    first = await killed_in_a_plan(tmp_path)
    first.rig.drain(420)
    first.live.clock.tick_s = 420
    second = await Bench(tmp_path, first.rig, first.live.clock, idle_limit_s=100).go(200)
    assert not second.of("session")
    assert {m.session_id for m in second.messages} == {first.messages[0].session_id}
    assert second.of("state")[-1].plan.paused
    assert second.of("summary")[0].duration_s == 619
    replayed = list(stream_engine.replay(*second.recordings(), kinds=["state"]))
    assert replayed[-200:] == second.of("state")[-200:]


@pytest.mark.parametrize(("boot", "tick_s"), [("another", 420), (None, 600)])
async def test_after_a_reboot_or_too_long_the_old_session_is_closed_and_learned(
    tmp_path, boot, tick_s
):
    first = await killed_in_a_plan(tmp_path)
    clock = first.live.clock
    clock.boot, clock.tick_s = boot or clock.boot, tick_s
    first.rig.drain(tick_s)
    second = await Bench(tmp_path, first.rig, clock, idle_limit_s=100).go(60)
    old, new = second.of("summary")
    assert old.session_id == first.messages[0].session_id != new.session_id
    assert 395 <= old.duration_s <= 400
    assert len(second.store.sessions()) == 2


def refuse(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


async def test_a_full_disk_is_reported_and_loses_nothing_once_there_is_room(
    tmp_path, monkeypatch, caplog
):
    troubles = []
    at = {
        100: lambda _: monkeypatch.setattr(Log, "append", refuse),
        200: lambda _: monkeypatch.undo(),
    }
    at[150] = lambda bench: troubles.append(bench.live.health().recording_trouble)
    bench = await Bench(tmp_path, at=at).go(300)
    assert troubles == ["No space left on device"]
    assert caplog.text.count("Cannot record") == 1
    assert len(bench.of("state")) == 300
    assert list(stream_engine.replay(*bench.recordings()))[1:] == bench.messages[1:]


async def test_a_disk_that_stays_full_fails_the_run_and_leaves_no_empty_file(tmp_path, monkeypatch):
    monkeypatch.setattr(Log, "append", refuse)
    with pytest.raises(UserError, match="Not all was recorded"):
        await (bench := Bench(tmp_path)).go(20)
    assert bench.of("summary")
    monkeypatch.undo()
    assert len((await Bench(tmp_path).go(20)).recordings()) == 1


async def test_a_step_of_the_wall_clock_changes_only_the_dates(tmp_path):
    def step(bench):
        offset_s = bench.live.clock.unix_offset_s() + 86400
        bench.live.clock.unix_offset_s = lambda: offset_s

    steady, stepped = await Bench(None).go(300), await Bench(tmp_path, at={100: step}).go(300)
    undated = [
        [structs.replace(m, time_unix_s=None, session_id="") for m in bench.messages]
        for bench in (steady, stepped)
    ]
    assert undated[0] == undated[1]
    states = stepped.of("state")
    assert states[-1].time_unix_s - states[0].time_unix_s == pytest.approx(86400 + 299)
    assert stepped.store.sessions()[0].start_unix_s == pytest.approx(states[0].time_unix_s + 86400)


async def test_a_shared_bike_counts_only_for_the_rider_who_has_it():
    rig = SimulatedRig(2)
    bike = rig.athletes[0].addresses.trainer
    athletes = {
        name: structs.replace(athlete, sensors=athlete.sensors[:1])
        for name, athlete in config_for(rig).athletes.items()
    }
    take = SensorCommand("take", bike)
    at = {
        20: lambda b: b.live.command("demo-1", take),
        40: lambda b: b.live.command("demo-2", take),
    }
    at[60] = lambda b: b.live.command("demo-2", SensorCommand("give_back", bike))
    bench = Bench(None, rig, at=at, athletes=athletes, shared_sensors=(SensorSettings(bike),))
    await bench.go(80)
    for athlete, first_s in (("demo-1", 20), ("demo-2", 40)):
        dates = [m.time_unix_s for m in bench.of("state", athlete) if m.power_w is not None]
        ticks_s = [round(date - bench.live.clock.unix_offset_s()) for date in dates]
        assert ticks_s == [*range(first_s + 1, first_s + 21)]
    with pytest.raises(UserError, match="not under shared_sensors"):
        bench.live.command("demo-1", SensorCommand("take", rig.athletes[1].addresses.strap))


async def test_old_recordings_go_only_where_a_retention_is_set(tmp_path):
    (old,) = (await Bench(tmp_path).go(30)).recordings()
    os.utime(old, (0, 0))
    assert old in (await Bench(tmp_path).go(30)).recordings()
    kept = (await Bench(tmp_path, retention_days=30).go(30)).recordings()
    assert len(kept) == 2
    assert old not in kept


async def test_a_retention_needs_no_session_to_end(tmp_path):
    (old,) = (await Bench(tmp_path).go(30)).recordings()
    os.utime(old, (0, 0))
    nobody = Scripted(lambda _: (None, None))
    assert not (await Bench(tmp_path, nobody, retention_days=30).go(5)).recordings()


async def test_an_export_that_fails_is_made_at_the_next_start(tmp_path):
    (folder := tmp_path / "fit").touch()
    await Bench(tmp_path, export_dir=str(folder)).go(30)
    folder.unlink()
    await Bench(tmp_path, Scripted(lambda _: (None, None)), export_dir=str(folder)).go(1)
    assert len([*folder.iterdir()]) == 1


async def test_damage_in_the_middle_of_a_recording_costs_only_its_own_seconds(tmp_path):
    (path,) = (await Bench(tmp_path).go(200)).recordings()
    data = bytearray(path.read_bytes())
    data[10_000:10_512] = random.Random(0).randbytes(512)
    (zipped := tmp_path / "ride.rec.gz").write_bytes(gzip.compress(data))
    assert "damaged" in Recording.read(zipped).warnings[0]
    assert [*stream_engine.replay(zipped)][-1].duration_s == 199
    assert 195 <= len(Recording.read(zipped).ticks) < 200


async def test_a_wild_tick_is_refused(tmp_path):
    (path,) = (await Bench(tmp_path).go(3)).recordings()
    recording = Recording.read(path)
    recording.ticks.append(structs.replace(recording.ticks[-1], t_s=2_000_000))
    path.write_bytes(recording.encode())
    with pytest.raises(UserError, match="limit for one session"):
        Recording.read(path)


async def test_a_recording_cut_at_any_byte_opens(tmp_path):
    (path,) = (await Bench(tmp_path).go(8)).recordings()
    data, ticks, counts = path.read_bytes(), Recording.read(path).ticks, set()
    for size in range(len(data)):
        path.write_bytes(data[:size])
        try:
            cut = Recording.read(path)
        except UserError as error:
            assert not counts
            assert "cut off before its first reading" in str(error)
            continue
        assert cut.warnings
        assert cut.ticks == ticks[: len(cut.ticks)]
        counts.add(len(cut.ticks))
    assert counts == {*range(9)}


async def test_in_a_rush_some_sessions_start_later_and_lose_no_beat(monkeypatch):
    calm = await Bench(None, SimulatedRig(3)).go(20)
    monkeypatch.setattr("stream_engine.pipeline.live.MOST_STARTS", 1)
    rushed = await Bench(None, SimulatedRig(3)).go(20)
    summaries = [bench.of("summary", "demo-3")[0] for bench in (calm, rushed)]
    assert [summary.duration_s for summary in summaries] == [19, 17]
    assert summaries[0].beats == summaries[1].beats > 10
