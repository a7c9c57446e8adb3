import csv
import json

import numpy as np

from stream_engine.analysis.history import changes
from stream_engine.store.athlete import AthleteStore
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


def test_erasing_a_live_session_takes_its_recording(tmp_path):
    cli("demo", "--speed", "inf", "--duration", 60, "--data-dir", tmp_path)
    whose = "--data-dir", tmp_path, "--athlete", "demo-1"
    (entry,) = json.loads(cli("history", "--json", *whose).stdout)
    assert "0 sessions" in cli("history", "--erase", "zz", *whose, status=1).stderr
    cli("history", "--erase", entry["key"], *whose)
    assert not list(tmp_path.glob("demo-1/*/*.rec")) + list(tmp_path.glob("demo-1/sessions/*"))
