import asyncio
import csv
import json
import math
import shutil

import numpy as np
import pytest
from msgspec import structs

from stream_drivers.simulated.rig import SimulatedRig
from stream_engine.analysis.history import changes
from stream_engine.outputs.mqtt import Publisher
from stream_engine.pipeline.clock import SimulatedClock
from stream_engine.pipeline.demo import config_for
from stream_engine.pipeline.live import Live
from stream_engine.settings.broker import BrokerSettings
from stream_engine.store.athlete import AthleteStore
from tests.mosquitto import free_port
from tests.support import cli, write_ride


def test_a_lasting_change_is_marked_and_mere_scatter_seldom():
    rng = np.random.default_rng(0)
    seasons = rng.normal(140, 4, (100, 60))
    seasons[:, 20] += 30  # a feverish day
    assert sum(bool(changes(season)) for season in seasons) <= 5
    seasons[:, 30:] -= 8
    found = [changes(season) for season in seasons]
    soon = [any(30 <= at < 45 and to == "lower_hr" for at, to in f.items()) for f in found]
    assert sum(soon) >= 90


def test_a_session_can_be_excluded_given_away_and_erased(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = [write_ride(tmp_path / name, n).name for n, name in enumerate(["=a.csv", "b.csv"])]
    data = "--data-dir", tmp_path
    cli("replay", "--learn", *data, *files)

    def history(*arguments):
        return json.loads(cli("history", "--json", *data, *arguments).stdout)

    def learned(athlete):
        return AthleteStore(tmp_path, athlete).memory("cycling").sessions

    rows = list(csv.DictReader(cli("history", "--csv", *data).stdout.splitlines()))
    assert [row["source"] for row in rows] == ["'=a.csv", "b.csv"]
    assert all(60 < float(row["hr_at_reference_bpm"]) < 200 for row in rows)
    a, b = (row["key"][:8] for row in rows)
    assert [entry["excluded"] for entry in history("--exclude", a)] == [True, False]
    assert learned("me") == 1
    assert len(history("--give", b, "--to", "guest")) == 1
    assert (learned("me"), learned("guest")) == (0, 1)
    assert history("--erase", a) == []
    assert b in cli("history", *data, "--athlete", "guest").stdout


@pytest.fixture
def ridden(tmp_path):
    """Two live sessions with their exports, and messages that no broker has had."""

    async def ride(seed):
        rig = SimulatedRig(seed=seed)
        config = structs.replace(config_for(rig), export_dir=str(tmp_path / "fit"))
        clock = SimulatedClock(math.inf)
        clock.unix_offset_s = lambda: 1.7e9 + seed * 1e6
        live = Live(config, rig, clock, tmp_path / "data")
        with live.ready():
            nowhere = BrokerSettings(f"mqtt://127.0.0.1:{free_port()}")
            live.outputs.append(Publisher(nowhere, outbox=live.outbox))
            await live.run(asyncio.Event(), 60)

    for seed in range(2):
        asyncio.run(ride(seed))
    (tmp_path / "config.yaml").write_text("data_dir: data\nexport_dir: fit")
    return AthleteStore(tmp_path / "data", "demo-1").sessions()


def traces(folder, past):
    """The files that name or hold the live session."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    (live_id,) = past.live_ids
    return [path for path in files if live_id.encode() in bytes(path) + path.read_bytes()]


def test_erasing_a_live_session_leaves_nothing_of_it(tmp_path, ridden):
    whose = "--config", tmp_path / "config.yaml", "--athlete", "demo-1"
    before = [traces(tmp_path, past) for past in ridden]
    assert {path.suffix for path in before[0]} == {".rec", ".json", ".fit", ".log"}
    assert "0 sessions" in cli("history", "--erase", "zz", *whose, status=1).stderr
    cli("history", "--erase", ridden[0].key, *whose)
    assert [{*traces(tmp_path, past)} for past in ridden] == [set(), {*before[1]}]


def test_a_session_given_away_does_not_come_back(tmp_path, ridden):
    config = "--config", tmp_path / "config.yaml"
    (backup := tmp_path / "backup").mkdir()
    shutil.copy(ridden[0].source, backup)
    cli("history", "--give", ridden[0].key, "--to", "guest", "--athlete", "demo-1", *config)
    left = [path for path in traces(tmp_path, ridden[0]) if path.parent != backup]
    assert len(left) == 3
    assert all("guest" in str(path) for path in left)
    done = cli("replay", "--learn", tmp_path / "data", backup, *config)
    assert done.stderr.count("given away") == 1
    for athlete, past in zip(("guest", "demo-1"), ridden, strict=True):
        assert [p.key for p in AthleteStore(tmp_path / "data", athlete).sessions()] == [past.key]
