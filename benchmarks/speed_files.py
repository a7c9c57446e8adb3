"""Each file reader beside its usual library, and how time and memory grow with the input.

python -m benchmarks.speed_files [--short] [FOLDER OF REAL FIT FILES]
"""

import gzip
import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings
import zipfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import Row, cpu_s, show
from stream_drivers.files import find, read
from stream_drivers.files.timeline import Draft
from tests.drivers.files import made

CYCLING_CSV = (
    "secs,cad,hr,km,kph,nm,watts,alt,lon,lat",
    "{0},{3},{1},{minutes:.4f},30.52,21.3,{2},410.2,8.512345,47.123456",
)
DATED_CSV = ("timestamp,heart_rate,power,cadence", "{date:%Y-%m-%d %H:%M:%S},{1},{2},{3}")


def with_fitdecode(path):
    import fitdecode

    with warnings.catch_warnings(action="ignore"), fitdecode.FitReader(path) as frames:
        return sum(1 for _ in frames)


def with_fitfast(path):
    """Its records alone: the intervals would need its slower `parse`."""
    import fitfast

    return fitfast.records(path)


def with_tcxreader(path):
    from tcxreader.tcxreader import TCXReader

    return TCXReader().read(str(path))


def with_gpxpy(path):
    import gpxpy

    return gpxpy.parse(path.read_text())


def with_pandas(path, **options):
    import pandas

    return pandas.read_csv(path, **options)


def pandas_to_readings(path, per_s=1, **options):
    """The whole job: its columns, the first being time, put in order by the readers' own code."""
    stamps, *others = (column.to_numpy() for _, column in with_pandas(path, **options).items())
    draft = Draft()
    t_s = (stamps - stamps[0]) / (np.timedelta64(1, "s") if stamps.dtype.kind == "M" else per_s)
    draft.add_table(t_s, dict(enumerate(others)))
    return draft.activity()


def with_wfdb(path):
    import wfdb

    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return wfdb.rdrecord(str(path.with_suffix("")), channels=[0])


def cases(folder, seconds):
    """(what, file, {peer: (how it reads, target)}), for a session of that length."""

    def saved(name, content):
        (path := folder / name).write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return path

    def pandas(per_s=1, **options):
        return {
            "pandas, to readings": (partial(pandas_to_readings, per_s=per_s, **options), 2),
            "pandas, told the layout, only parsing": (partial(with_pandas, **options), None),
        }

    ride, rr_ms = made.ride(seconds), made.intervals_ms(2 * seconds, 500)
    fit_peers = {"fitdecode": (with_fitdecode, 80), "fitfast": (with_fitfast, 1)}
    yield "FIT", saved("a.fit", made.fit(ride).bytes()), fit_peers
    yield "FIT with beats", saved("b.fit", made.fit(ride, rr_ms=rr_ms).bytes()), fit_peers
    yield "TCX", saved("a.tcx", made.tcx(ride)), {"tcxreader": (with_tcxreader, 2)}
    yield "GPX", saved("a.gpx", made.gpx(ride)), {"gpxpy": (with_gpxpy, 2)}
    used = ["secs", "cad", "hr", "kph", "watts"]
    yield "CSV", saved("a.csv", made.table(ride, *CYCLING_CSV)), pandas(usecols=used)
    dates = {"parse_dates": [0], "date_format": "ISO8601"}
    yield "CSV with dates", saved("b.csv", made.table(ride, *DATED_CSV)), pandas(**dates)
    listed = "".join(f"{ms:.0f}\n" for ms in rr_ms)
    yield "RR list", saved("a.txt", listed), {"numpy.loadtxt": (np.loadtxt, 2)}
    hrm = made.hrm(rr_ms.astype(int))
    above = hrm[: hrm.index("[HRData]")].count("\n") + 1
    yield (
        "Polar .hrm",
        saved("a.hrm", hrm),
        {"numpy.loadtxt": (partial(np.loadtxt, skiprows=above), 2)},
    )
    ecg_log = saved("c.txt", made.sensor_logger_ecg(seconds * 13))
    yield "ECG log, a tenth as long", ecg_log, pandas(per_s=1000, sep=";", usecols=[2, 3])
    lead = made.ecg_uv(seconds * 36, 360)
    yield "WFDB, a tenth as long", made.wfdb(folder, [lead, -lead], 212), {"wfdb": (with_wfdb, 2)}


def beside(what, size, path, peers):
    ours_s = cpu_s(partial(read, path), repeats=9)
    for peer, (job, target) in peers.items():
        repeats = 1 if peer in ("fitdecode", "tcxreader", "gpxpy") else 9
        yield Row(f"read {what}", size, peer, ours_s, cpu_s(partial(job, path), repeats), target)


def wall_s(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def command_row(folder, count=30):
    """The whole command by the wall clock, with a warm cache. The rides hold beats and power."""
    paths = [folder / f"{number}.fit" for number in range(count)]
    for number, seconds in enumerate(np.linspace(3 * 3600, 5 * 3600, count, dtype=int).tolist()):
        rr_ms = made.intervals_ms(2 * seconds, 500, number)
        paths[number].write_bytes(made.fit(made.ride(seconds, number), rr_ms=rr_ms).bytes())
    command = [sys.executable, "-m", "stream_engine", "replay", "--jsonl", "--only", "summary"]

    def replay():
        arguments = [*command, "--data-dir", folder / "data", *paths]
        done = subprocess.run(arguments, check=True, capture_output=True)
        assert done.stdout.count(b'"kind":"summary"') == count

    ours_s = min(wall_s(replay) for _ in range(3))
    peer_s = wall_s(lambda: [with_fitdecode(path) for path in paths])
    path, size = "`replay --only summary`, with start-up", f"{count} FIT rides of 3-5 h"
    return Row(path, size, "fitdecode, only parsing", ours_s, peer_s, 5)


def rows(short):
    for seconds, size in [(1200, "20 min")] if short else [(3600, "1 h"), (36_000, "10 h")]:
        with tempfile.TemporaryDirectory() as folder:
            for what, path, peers in cases(Path(folder), seconds):
                yield from beside(what, size, path, peers)
    if not short:
        with tempfile.TemporaryDirectory() as folder:
            yield command_row(Path(folder))


def real_rows(folder):
    """Every FIT file in the folder that the peer can read, in one sum."""
    for peer, job, target in (("fitdecode", with_fitdecode, 80), ("fitfast", with_fitfast, 1)):
        times_s = []
        for path in sorted(folder.glob("*.fit")):
            try:
                times_s.append((cpu_s(partial(job, path), 1), cpu_s(partial(read, path), 9)))
            except Exception as error:
                print(f"{peer} refuses {path.name}: {error}", file=sys.stderr)
        peer_s, ours_s = np.sum(times_s, axis=0)
        yield Row("read FIT", f"{len(times_s)} real files", peer, ours_s, peer_s, target)


def cost(job):
    """CPU seconds, and the peak of the bytes that Python and numpy ask for."""
    time_s = cpu_s(job)
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([time_s, peak])


def archive(path, count):
    """A zip in a zip, as Garmin exports an account."""
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as outer,
        outer.open("part1.zip", "w") as file,
        zipfile.ZipFile(file, "w") as inner,
    ):
        for number in range(count):
            inner.writestr(
                f"{number}.fit.gz", gzip.compress(made.fit(made.ride(600, number)).bytes())
            )
    return lambda: sum(source.read().duration_s for source in find(path))


def growth(short):
    """What ten times the input costs, as a multiple."""
    seconds, files = (600, 10) if short else (7200, 100)
    with tempfile.TemporaryDirectory() as name:
        folder, costs = Path(name), {}
        for times in (1, 10):
            for what, path, _ in cases(folder, seconds * times):
                costs.setdefault(what, []).append(cost(partial(read, path)))
            job = archive(folder / f"{times}.zip", files * times)
            costs.setdefault(f"{10 * files:,} files in nested zips", []).append(cost(job))
    print("\n| ten times the input | time | memory |\n| --- | --- | --- |")
    for what, (small, large) in costs.items():
        print("| {} | {:.1f}x | {:.1f}x |".format(what, *(large / small)))


if __name__ == "__main__":
    is_short = "--short" in sys.argv
    real = [row for name in sys.argv[1:] if name != "--short" for row in real_rows(Path(name))]
    show([*rows(is_short), *real])
    growth(is_short)
