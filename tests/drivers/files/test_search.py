import gzip
import io
import pickle
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from stream_drivers.errors import UserError
from stream_drivers.files import NoWorkout, find, limits, read
from tests.drivers.files import made
from tests.drivers.files.made import START_S, parsed


def day(number):
    return [[t_s + 86400 * number, *rest] for t_s, *rest in made.ride(400)]


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


ACCOUNT = {
    "activities.csv": b"Activity Date,Elapsed Time,Max Heart Rate\n2024-03-25,60,170\n",
    "activities/1.fit.gz": gzip.compress(made.fit(day(3)).bytes()),
    "activities/2.tcx.gz": gzip.compress(made.tcx(day(1)).encode()),
    "activities/3.GPX": made.gpx(day(4)).encode(),
    "uploads/part1.zip": zipped({"a.fit": made.fit(day(0)).bytes(), "b.fit": made.Fit(32).bytes()}),
    "log.csv": made.table(day(2), "time,hr", "{unix},{1}").encode(),
    "rr10.txt": b"800\n810\n",
    "rr9.txt": b"700\n710\n",
    "media/photo.jpg": b"\xff\xd8\0",
    "__MACOSX/._1.fit": b"\0\5",
    "readme.txt": b"Your data.\n",
}


def outcome(source):
    try:
        activity = pickle.loads(pickle.dumps(source)).read()
    except NoWorkout:
        return None
    assert (activity.source, source.named) == (source.name, False)
    return (
        (activity.start_unix_s - START_S) / 86400 if activity.start_unix_s else activity.duration_s
    )


@pytest.mark.parametrize("packed", [False, True])
def test_an_account_export_comes_in_date_order(tmp_path, packed):
    for name, content in ({"export.zip": zipped(ACCOUNT)} if packed else ACCOUNT).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    before = set(tmp_path.rglob("*"))
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(outcome, find(tmp_path / "export.zip" if packed else tmp_path)))
    assert [x for x in found if x is not None] == [0, 1, 2, 3, 4, 1.41, 1.61]
    assert set(tmp_path.rglob("*")) == before


def test_a_file_and_a_zip_of_one_keep_the_name_given(tmp_path):
    (tmp_path / "one.zip").write_bytes(zipped({"1.fit": made.fit(day(0)).bytes()}))
    (source,) = find(name := f"{tmp_path}/./one.zip")
    assert (source.name, source.named, source.read().duration_s) == (name, True, 399)
    with pytest.raises(UserError, match=r"^nowhere\\n\.fit: "):
        find("nowhere\n.fit")[0].read()


def test_recordings_are_listed_gzipped_and_in_zips(tmp_path):
    (tmp_path / "a.rec.gz").write_bytes(gzip.compress(b"a"))
    (tmp_path / "b.zip").write_bytes(zipped({"b.rec": b"b", "c.REC.gz": b"c", "b.open": b""}))
    names = [Path(source.file_name).name for source in find(tmp_path)]
    assert names == ["a.rec.gz", "b.rec", "c.REC.gz"]


def test_a_session_in_a_zip_can_be_named(tmp_path):
    (tmp_path / "export.zip").write_bytes(zipped(ACCOUNT))
    for member, number in (("activities/2.tcx.gz", 1), ("uploads/part1.zip/a.fit", 0)):
        (source,) = find(name := f"{tmp_path}/export.zip/{member}")
        assert (source.name, source.named) == (name, True)
        assert source.read().start_unix_s == START_S + 86400 * number
    with pytest.raises(UserError, match=r"9\.fit: the archive holds no session"):
        find(tmp_path / "export.zip/9.fit")


def test_a_wfdb_record_in_a_zip(tmp_path):
    made.wfdb(tmp_path, [[1, 2, 3]])
    members = {f"db/{path.name}": path.read_bytes() for path in tmp_path.iterdir()}
    (tmp_path / "db.zip").write_bytes(zipped(members))
    assert [len(source.read().readings) for source in find(tmp_path / "db.zip")] == [3]


def test_damage_in_a_folder_is_reported_and_the_rest_still_read(tmp_path):
    for name, content in {
        "a.zip": b"PK\3\4",
        "b.fit": b"\0" * 99,
        "c.txt": b"800\n",
        "d.rec": b"",
    }.items():
        (tmp_path / name).write_bytes(content)
    bad_zip, bad_fit, good, recording = find(tmp_path)
    for source in (bad_zip, bad_fit):
        with pytest.raises(UserError) as caught:
            source.read()
        assert type(caught.value) is UserError
    assert (good.read().duration_s, recording.name) == (0.8, str(tmp_path / "d.rec"))


def test_a_cut_gzip_gives_its_whole_lines(tmp_path):
    ride = parsed(tmp_path, gzip.compress(made.table(rows := made.ride(900)).encode())[:-900])
    _, cadence = made.channel(ride, 2)
    assert cadence == [row[3] for row in rows[: len(cadence)]] != []
    assert ride.warnings == (limits.CUT_OFF,)


def test_limits(tmp_path, monkeypatch):
    swollen = b"800\n" * 2**23
    with pytest.raises(UserError, match="200 times its size"):
        parsed(tmp_path, gzip.compress(swollen))
    nested = zipped({"a.txt": b"800\n"})
    for _ in range(limits.MAX_ZIP_DEPTH):
        nested = zipped({"in.zip": nested})
    for content, cause in ((zipped({"a.txt": swollen}), "200 times"), (nested, "nested deeper")):
        (path := tmp_path / f"{len(content)}.zip").write_bytes(content)
        with pytest.raises(UserError, match=cause):
            find(path)[0].read()
    (path := tmp_path / "many.zip").write_bytes(
        zipped({f"{i}.txt": swollen[: 2**23] for i in range(3)})
    )
    with pytest.raises(UserError, match="200 times"):
        find(path)
    with pytest.raises(UserError, match="200 tags"):
        parsed(tmp_path, b"<gpx>" + b"<a/>" * 2**23)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(UserError, match="limit of 1 GiB"):
        read(tmp_path / "huge.csv")
    monkeypatch.setattr(limits, "MAX_FILES", 2)
    with pytest.raises(UserError, match="limit of 2 files"):
        find(tmp_path)
    monkeypatch.setattr(limits, "MAX_ROWS", 500)
    for content in (made.fit(made.ride(600)).bytes(), "800\n" * 600):
        with pytest.raises(UserError, match="limit of 500 rows"):
            parsed(tmp_path, content)


def test_nothing_heavy_is_imported_before_it_is_needed(tmp_path):
    (path := tmp_path / "ride.gpx").write_text(made.gpx(day(0)))
    script = (
        "import sys, stream_engine.cli.hints; from stream_drivers.files import read\n"
        "assert 'numpy' not in sys.modules; read(sys.argv[1]); assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True)
