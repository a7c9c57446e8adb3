"""The core, and a replay from file to summary, beside the plain stack."""

import csv
import itertools
import tempfile
from pathlib import Path

import stream_engine
from benchmarks.common import Row, cpu_s, show
from benchmarks.plain import Plain
from stream_drivers.simulated import ride


def each_second(activity):
    """The plain stack's input: time, heart rate, power and the new intervals."""
    states = stream_engine.Session(kinds=["state"]).play(activity)
    return [(int(m.t_s), m.hr_bpm, m.power_w, m.rr_ms) for m in states]


def plain_core(seconds):
    plain = Plain()
    for second in seconds:
        plain.second(*second)


def plain_replay(path):
    plain, hr_bpm = Plain(), []
    with path.open() as file:
        for row in csv.DictReader(file):
            hr, power = (float(row[name]) if row[name] else None for name in ("hr_bpm", "power_w"))
            plain.second(int(row["t_s"]), hr, power, [60000 / hr] if hr else [])
            hr_bpm += [hr] if hr else []
    return sum(hr_bpm) / len(hr_bpm)


def compare(duration_s, path):
    activity = ride(101, duration_s)
    seconds, size = each_second(activity), f"{duration_s // 60} min"
    events = ("bout", "anomaly", "summary")
    ours_s = cpu_s(lambda: list(stream_engine.Session(kinds=events).play(activity)))
    peer_s = cpu_s(lambda: plain_core(seconds), 1)
    yield Row("core, in blocks", size, "plain stack", ours_s, peer_s, 20)
    ours_s = cpu_s(lambda: list(stream_engine.Session().play(activity)))
    yield Row("core, with a `state` a second", size, "plain stack", ours_s, peer_s, 2)

    with path.open("w", newline="") as file:
        table = itertools.chain([("t_s", "hr_bpm", "power_w")], (row[:3] for row in seconds))
        csv.writer(file).writerows(table)
    ours_s = cpu_s(lambda: list(stream_engine.replay(path, kinds=["summary"])))
    peer_s = cpu_s(lambda: plain_replay(path), 1)
    yield Row("replay, file to summary", size, "plain stack", ours_s, peer_s, 25)


def rows(short):
    with tempfile.TemporaryDirectory() as folder:
        for duration_s in (900,) if short else (1200, 6 * 3600):
            yield from compare(duration_s, Path(folder, "ride.csv"))


if __name__ == "__main__":
    show(rows(short=False))
