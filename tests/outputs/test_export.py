import os
import sys

import numpy as np
import pandas as pd
import pytest
from garmin_fit_sdk import Decoder, Stream

from stream_drivers.errors import UserError
from stream_drivers.files import read
from stream_drivers.readings import Channel
from stream_engine.outputs.export import export
from tests.drivers.files import made
from tests.drivers.files.made import channel, parsed
from tests.support import cli, complaints

ROWS = [row for row in made.ride(300) if not 100 < row[0] < 160]  # with a pause
RR_MS = made.intervals_ms(640, 450)


@pytest.fixture
def ride(tmp_path):
    return parsed(tmp_path, made.fit(ROWS, rr_ms=RR_MS, lost_s=(99, 161)).bytes(), "ride.fit")


@pytest.mark.parametrize("name", ["out.fit", "OUT.CSV"])
def test_an_export_reads_back(tmp_path, ride, name):
    export(ride, tmp_path / name)
    back = read(tmp_path / name)
    for which in range(5):
        assert channel(back, which) == channel(ride, which)
    assert channel(back, Channel.RR_MS)[1] == channel(ride, Channel.RR_MS)[1]
    for which in (Channel.RR_MS, Channel.RR_BREAK):
        assert channel(back, which)[0] == pytest.approx(channel(ride, which)[0], abs=1)
    assert (back.start_unix_s, back.duration_s, back.warnings) == (made.START_S, 299, ())


def test_garmins_sdk_reads_the_fit_file(tmp_path, ride):
    export(ride, path := tmp_path / "out.fit", laps_s=[0, 50, 200.2, 999])
    assert Decoder(Stream.from_byte_array(bytearray(path.read_bytes()))).check_integrity()
    messages, errors = Decoder(Stream.from_byte_array(bytearray(path.read_bytes()))).read()
    assert errors == []
    assert messages["file_id_mesgs"][0]["type"] == "activity"
    assert [r["power"] for r in messages["record_mesgs"]] == [row[2] for row in ROWS]
    assert [e["event_type"] for e in messages["event_mesgs"]] == ["start", "stop_all"] * 2
    assert [lap["total_elapsed_time"] for lap in messages["lap_mesgs"]] == [50, 150, 99]
    (session,), (activity,) = messages["session_mesgs"], messages["activity_mesgs"]
    assert (session["sport"], session["num_laps"]) == ("cycling", 3)
    assert session["avg_power"] == round(np.mean([row[2] for row in ROWS]))
    assert session["total_timer_time"] == activity["total_timer_time"] == 239


def test_pandas_reads_the_table(tmp_path, ride):
    export(ride, tmp_path / "out.csv")
    table = pd.read_csv(tmp_path / "out.csv", parse_dates=["timestamp"])
    assert table[["t_s", "hr_bpm", "power_w", "cadence_rpm"]].to_numpy().tolist() == ROWS
    assert table["timestamp"][0].timestamp() == made.START_S


def test_rr_text(tmp_path, ride, caplog):
    export(ride, tmp_path / "out.txt")
    assert np.loadtxt(tmp_path / "out.txt").tolist() == channel(ride, Channel.RR_MS)[1]
    assert "1 dropout" in caplog.text
    with pytest.raises(UserError, match="no RR intervals"):
        export(parsed(tmp_path, made.table(ROWS)), tmp_path / "none.txt")
    assert not (tmp_path / "none.txt").exists()


def test_beats_alone_give_a_heart_rate_and_do_not_drift(tmp_path):
    export(parsed(tmp_path, "600.4\n" * 500), tmp_path / "out.fit")
    back = read(tmp_path / "out.fit")
    assert set(channel(back, Channel.HR_BPM)[1]) == {100}
    assert sum(channel(back, Channel.RR_MS)[1]) == 300_200


@pytest.mark.parametrize("links", [True, False])
def test_it_is_private_and_never_overwrites_unasked(tmp_path, ride, monkeypatch, links):
    def no_links(*_):
        raise PermissionError

    if not links:
        monkeypatch.setattr(os, "link", no_links)
    export(ride, path := tmp_path / "drop" / "out.csv")
    assert sys.platform == "win32" or path.stat().st_mode & 0o777 == 0o600
    path.write_text("mine")
    with pytest.raises(UserError, match="--force"):
        export(ride, path)
    assert path.read_text() == "mine"
    export(ride, path, overwrite=True)
    assert read(path).duration_s == 299
    assert list(path.parent.iterdir()) == [path]


def test_the_command(tmp_path, ride):
    cli("export", ride.source, "--to", out := tmp_path / "out.fit", "--sport", "running")
    assert read(out).sport == "running"
    assert "being read" in complaints(cli("export", out, "--to", out, "--force", status=1))[0]
