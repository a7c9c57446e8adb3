"""The demo as a user runs it: the time to its first message, and its memory over a day."""

import argparse
import json
import subprocess
import time

import psutil

from tests.support import COMMAND


def first_message_s():
    began_s = time.perf_counter()
    command = [*COMMAND, "demo", "--jsonl", "--duration", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as demo:
        demo.stdout.readline()
        took_s = time.perf_counter() - began_s
        demo.stdout.read()
    return took_s


def hourly_mb(hours):
    options = ["--jsonl", "--only", "training", "--speed", "inf"]
    with subprocess.Popen([*COMMAND, "demo", *options], stdout=subprocess.PIPE) as demo:
        times_s = (json.loads(line)["t_s"] for line in demo.stdout)
        for hour in range(1, hours + 1):
            next(t_s for t_s in times_s if t_s >= 3600 * hour)
            yield psutil.Process(demo.pid).memory_info().rss / 1e6
        demo.terminate()
        demo.stdout.read()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=int, default=24)
    hours = parser.parse_args().hours
    print(f"warm start to the first message: {min(first_message_s() for _ in range(4)):.2f} s")
    print("resident MB at each hour:", *(f"{mb:.1f}" for mb in hourly_mb(hours)))
