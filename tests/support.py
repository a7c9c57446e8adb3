"""What many tests need: the command as a user runs it, and files for it to read."""

import functools
import json
import subprocess
import sys

import numpy as np

from stream_drivers.readings import Channel
from stream_drivers.simulated import ride

COMMAND = [sys.executable, "-m", "stream_engine"]


def cli(*arguments, status=0, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def complaints(done):
    """The lines of standard error, but for the one that a first start adds."""
    return [line for line in done.stderr.splitlines() if not line.startswith("Compiling")]


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def of_kind(messages, kind):
    return [message for message in messages if message["kind"] == kind]


@functools.cache
def simulated(seed=0, duration_s=900):
    return ride(seed, duration_s)


def write_ride(path, seed=0, duration_s=900):
    """A table of power and heart rate."""
    readings = simulated(seed, duration_s).readings
    t_s, columns = np.arange(duration_s), []
    for channel in (Channel.POWER_W, Channel.HR_BPM):
        rows = readings[(readings["channel"] == channel) & np.isfinite(readings["value"])]
        columns.append(np.interp(t_s, rows["t_s"], rows["value"]))
    table = np.column_stack([t_s, *columns])
    np.savetxt(path, table, "%.0f", ",", header="t_s,power_w,hr_bpm", comments="")
    return path


def write_beats(path, seed=0, duration_s=780):
    """A list of RR intervals, with one effort and its recovery."""
    readings = simulated(seed, duration_s).readings
    np.savetxt(path, readings["value"][readings["channel"] == Channel.RR_MS], "%.0f")
    return path
