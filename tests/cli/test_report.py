import sys
import zipfile

import pytest

from tests.report.support import Document, write_recording
from tests.support import cli, complaints, simulated, write_beats, write_ride


def read(path):
    return Document(path.read_text("utf-8"))


def test_it_uses_the_athletes_model_and_thresholds_and_stores_nothing(tmp_path):
    (tmp_path / "config.yaml").write_text("athletes: {kim: {thresholds: {ftp_w: 200}}}")
    whose = "--athlete", "kim", "--data-dir", "data", "--config", "config.yaml"
    cli("replay", write_ride(tmp_path / "old.csv", seed=1), "--learn", *whose, cwd=tmp_path)
    stored = {path: path.read_bytes() for path in (tmp_path / "data").rglob("*.json")}
    done = cli("report", write_ride(tmp_path / "ride.csv"), *whose, cwd=tmp_path)
    assert done.stdout == "ride.html\n"
    story = read(tmp_path / "ride.html").story
    assert "1 learned session" in story
    assert "of FTP" in story
    assert stored == {path: path.read_bytes() for path in (tmp_path / "data").rglob("*.json")}
    assert sys.platform == "win32" or (tmp_path / "ride.html").stat().st_mode & 0o777 == 0o600


def test_it_overwrites_only_when_told_and_only_a_page(tmp_path):
    beats, page = write_beats(tmp_path / "beats.txt"), tmp_path / "page.html"
    page.write_text("mine")
    assert "--force" in cli("report", beats, "--to", page, status=1).stderr
    assert page.read_text() == "mine"
    assert "ends in .html" in cli("report", beats, "--to", beats, "--force", status=1).stderr
    with zipfile.ZipFile(tmp_path / "one.zip", "w") as archive:
        archive.write(beats, "beats.txt")
    cli("report", tmp_path / "one.zip", "--to", page, "--force", "--sport", "running")
    assert read(page).story.startswith("This run lasted")


def test_a_recording_that_is_cut_off_is_reported_with_a_warning(tmp_path):
    path = write_recording(tmp_path / "ride.rec", simulated().readings)
    path.write_bytes(path.read_bytes()[:-2000])
    (warning,) = complaints(cli("report", path, cwd=tmp_path))
    assert "cut off" in warning
    assert "cut off" in read(tmp_path / "ride.html").main.xpath("string(//p[@class='warning'])")


@pytest.mark.parametrize(("name", "cause"), [("none.csv", "none.csv: "), (".", "2 sessions")])
def test_what_is_not_one_session_is_refused_in_one_line(tmp_path, name, cause):
    write_ride(tmp_path / "a.csv"), write_ride(tmp_path / "b.csv")
    (line,) = complaints(cli("report", name, status=1, cwd=tmp_path))
    assert cause in line
    assert not list(tmp_path.glob("*.html"))
