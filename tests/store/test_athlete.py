import dataclasses
import sys

import numpy as np
import pytest
from msgspec import structs

from stream_drivers.errors import UserError
from stream_drivers.readings import Activity, Channel, merge, series
from stream_engine.models.memory import Memory
from stream_engine.session import Session, Start
from stream_engine.store.athlete import AthleteStore
from stream_engine.store.past import PastSession
from tests.support import simulated

DAY_S = 86400


def past(seed, day=None, keep=None, **changes):
    activity = simulated(seed, 1500)
    readings = activity.readings[keep(activity.readings)] if keep else activity.readings
    date = None if day is None else 1.7e9 + day * DAY_S
    activity = dataclasses.replace(activity, readings=readings, start_unix_s=date, **changes)
    session = Session(Start().of(activity), kinds=())
    list(session.play(activity))
    return PastSession.of(activity, session)


def learned(folder, *sessions):
    with AthleteStore(folder, "me").writing() as store:
        for session in sessions:
            store.learn(session)
    return AthleteStore(folder, "me")


def test_the_model_is_the_sessions_in_date_order_however_they_came(tmp_path):
    a, b, c = (past(seed, day=seed) for seed in range(3))
    expected = Memory().learn(a.lesson).learn(b.lesson).learn(c.lesson)
    store = learned(tmp_path, c, a, b)
    assert store.memory("cycling") == expected != Memory()


def test_a_run_never_trains_the_cycling_model(tmp_path):
    store = learned(tmp_path, past(0, sport="running"))
    assert store.memory("cycling") == Memory()
    assert store.memory("running").sessions == 1


@pytest.mark.parametrize("day", [0, 0.0005, 1 / 12, None], ids=["same", "late", "zone", "undated"])
def test_another_record_of_the_same_ride_counts_once(tmp_path, day):
    other = past(0, day, keep=lambda rows: rows["channel"] != Channel.RR_MS)
    assert learned(tmp_path, past(0, 0), other, past(0, 0)).memory("cycling").sessions == 1


def test_the_record_with_power_replaces_one_without(tmp_path):
    watch = past(0, 0, keep=lambda rows: rows["channel"] == Channel.HR_BPM)
    store = learned(tmp_path, watch, full := past(0, 0))
    assert [session.key for session in store.sessions()] == [full.key]
    assert store.memory("cycling") == Memory().learn(full.lesson)


def test_different_rides_under_one_wrong_date_both_count(tmp_path):
    assert learned(tmp_path, past(0, 0), past(1, 0)).memory("cycling").sessions == 2


@pytest.mark.parametrize("damage", [b"", b'{"version": 1, "keys": 3}', b"\xff\x00"])
def test_a_damaged_model_is_set_aside_and_rebuilt(tmp_path, caplog, damage):
    memory = learned(tmp_path, past(0)).memory("cycling")
    (path := tmp_path / "me/model-cycling.json").write_bytes(damage)
    assert AthleteStore(tmp_path, "me").memory("cycling") == memory
    assert path.read_bytes() == damage
    assert learned(tmp_path).memory("cycling") == memory
    assert path.with_suffix(".damaged").read_bytes() == damage
    assert "set aside" in caplog.text


def test_a_newer_format_is_left_alone(tmp_path):
    learned(tmp_path, past(0))
    (path := tmp_path / "me/model-cycling.json").write_text('{"version": 99}')
    with pytest.raises(UserError, match="newer"):
        learned(tmp_path)
    assert path.read_text() == '{"version": 99}'


def test_a_draft_that_a_kill_left_is_swept_away(tmp_path):
    learned(tmp_path, past(0))
    (draft := tmp_path / "me/sessions/.half.tmp").touch()
    assert learned(tmp_path).sessions()
    assert not draft.exists()


def test_one_writer_at_a_time(tmp_path):
    with AthleteStore(tmp_path, "me").writing(), pytest.raises(UserError, match="in use"):
        learned(tmp_path)


@pytest.mark.skipif(sys.platform == "win32", reason="no permission bits")
def test_everything_is_private(tmp_path):
    learned(tmp_path / "data", past(0))
    assert {path.stat().st_mode & 0o077 for path in tmp_path.rglob("*")} == {0}


def of_readings(readings, duration_s, start_unix_s=None):
    activity = Activity("made", readings, duration_s, start_unix_s=start_unix_s)
    session = Session(Start().of(activity), kinds=())
    list(session.play(activity))
    return PastSession.of(activity, session)


def part(first_s, last_s):
    readings = simulated(0, 1500).readings
    readings = readings[(first_s <= readings["t_s"]) & (readings["t_s"] < last_s)]
    readings["t_s"] -= first_s
    return of_readings(readings, last_s - first_s, 1.7e9 + first_s)


def test_one_record_replaces_all_the_parts_that_it_covers(tmp_path):
    store = learned(tmp_path, part(0, 700), part(720, 1500), whole := past(0, 0))
    assert [session.key for session in store.sessions()] == [whole.key]


def test_a_recording_learned_in_mid_ride_gives_way_to_the_whole_of_it(tmp_path):
    early, whole = (structs.replace(part(0, last_s), live_ids=("a",)) for last_s in (1400, 1500))
    assert learned(tmp_path, early, whole, early).sessions() == [whole]


@pytest.mark.parametrize("duration_s", [60, 900])
def test_undated_mornings_at_rest_are_not_taken_for_one_another(tmp_path, duration_s):
    rng = np.random.default_rng(0)
    mornings = rng.normal(1000, 50, (20, duration_s)).round()
    readings = [series(Channel.RR_MS, rr_ms.cumsum() / 1000, rr_ms) for rr_ms in mornings]
    copy = merge([readings[0], series(Channel.HR_BPM, [0], [60])])
    sessions = [of_readings(rows, duration_s) for rows in (*readings, copy)]
    assert len(learned(tmp_path, *sessions).sessions()) == 20


@pytest.mark.parametrize("day", [-1e6, 1e5, 1e9])
def test_a_wild_date_is_no_date(day):
    assert past(0, day).start_unix_s is None
