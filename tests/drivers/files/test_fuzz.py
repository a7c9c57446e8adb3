"""Mutated files give a sound session or one line. `FUZZ_ROUNDS=20000` goes deeper."""

import gzip
import os
import random

import numpy as np
import pytest

from stream_drivers.errors import UserError
from stream_drivers.files import find, limits
from tests.drivers.files import made, test_intervals, test_tables
from tests.drivers.files.test_search import zipped

ROWS = made.ride(30)
LAYOUTS = (test_tables.UNDATED | test_tables.DATED).values()
HR_MESSAGES = (
    made.Fit().define(0, 132, [(253, "I"), (9, "I"), (6, "B")]).add(0, made.FIT_START_S, 9, 99)
)
HR_MESSAGES.define(1, 132, [(6, "2B"), (10, "3B", 13)]).add(1, 99, 98, 1, 2, 3)
HR_MESSAGES.define(2, 206, [(0, "B"), (1, "B"), (2, "B"), (3, "6s")]).add(2, 0, 2, 0x88, b"Power")
HR_MESSAGES.define(3, 20, [(253, "I")], [(2, "f")]).add(3, made.FIT_START_S, 200)
SEEDS = {
    "a.fit": [made.fit(ROWS[:9], rr_ms=[500] * 20).bytes(), HR_MESSAGES.bytes()],
    "a.gpx": [made.gpx(ROWS[:5]), made.tcx(ROWS[:5])],
    "a.csv": [*(made.table(ROWS, *layout) for layout in LAYOUTS), made.sensor_logger_ecg(30)],
    "a.txt": [text[:700] for text in test_intervals.LISTS.values()],
    "a.hrm": [made.hrm([800] * 9), made.hrm(["99\t1\t2\t3\t4"] * 9, 15, "SMode=111100000")],
    "a.hea": [
        "made 2 360/1 9 10:00:00 25/03/2024\n" + "made.dat 212 200(10)/mV 12 0 1 5 0 V1\n" * 2
    ],
    "a.gz": [gzip.compress(made.table(ROWS).encode(), mtime=0)],
    "a.zip": [zipped({"a.txt": "800\n" * 9, "b.zip": zipped({"c.csv": made.table(ROWS)})})],
}
PIECES = [
    b"\n",
    b",",
    b";",
    b'"',
    b" ",
    b":",
    b"-",
    b".",
    b"0",
    b"\0",
    b"\xff" * 4,
    b"1e60",
    b"9" * 30,
    b"nan",
]


def mutated(data, rng):
    data = bytearray(data.encode() if isinstance(data, str) else data)
    for _ in range(rng.choice([1, 1, 2, 4, 12])):
        at, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        length, new = rng.choice(
            [
                (1, rng.randbytes(1)),
                (1, rng.randbytes(1)),
                (rng.randrange(2), rng.choice(PIECES)),
                (rng.randrange(20), b""),
                (0, data[other : other + 40]),
                (len(data) * (rng.random() < 0.3), b""),
            ]
        )
        data[at : at + length] = new
    return data


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", SEEDS)
def test_mutations(tmp_path, name):
    made.wfdb(tmp_path, [range(9)] * 2, 212)
    rng, path, sessions = random.Random(name), tmp_path / name, 0
    for _ in range(int(os.environ.get("FUZZ_ROUNDS", 300))):
        path.unlink(missing_ok=True)
        path.write_bytes(mutated(rng.choice(SEEDS[name]), rng))
        try:
            activities = [source.read() for source in find(path)]
        except UserError as error:
            assert str(error).startswith(str(path))
            assert str(error).isprintable()
            continue
        for activity in activities:
            t_s, sessions = activity.readings["t_s"], sessions + 1
            assert (np.diff(t_s, prepend=0) >= 0).all()
            assert 0 <= activity.duration_s <= limits.MAX_DURATION_S >= t_s[-1]
            assert np.isfinite(activity.readings["value"]).all()
            assert type(activity.duration_s) is float
            assert type(activity.start_unix_s) in (float, type(None))
            assert all(warning.isprintable() for warning in activity.warnings)
    assert sessions
