"""How long a report takes to write and to open: `python -m benchmarks.report [--short]`.

Writing is the whole command, start-up included, with its kernels already compiled. Opening ends
when Chromium has drawn the first plot. It exits 1 on a page error, a request or a missed target.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from stream_drivers.readings import merge
from stream_drivers.simulated import ride
from tests.report.support import launch, visit, write_recording

TARGET_S = 5  # to write the report of a four-hour ride
LAP_S = 1800


def long_ride(folder, hours):
    """A recording of power, heart rate, beats and crank events: one simulated lap, repeated."""
    lap = ride(0, LAP_S).readings
    laps = [lap[lap["t_s"] < LAP_S] for _ in range(hours * 3600 // LAP_S)]
    for number, readings in enumerate(laps):
        readings["t_s"] += number * LAP_S
    return write_recording(folder / f"ride-{hours}.rec", merge(laps))


def odd_beats(folder, hours):
    """A list of intervals in which every tenth beat is early."""
    count = hours * 4500
    rr_ms = 800 + 20 * np.sin(np.arange(count)) + np.random.default_rng(0).normal(0, 5, count)
    rr_ms[8::10] -= 250
    rr_ms[9::10] += 250
    np.savetxt(path := folder / f"beats-{hours}.txt", rr_ms, "%.0f")
    return path


def write(path):
    """The page, and the least time on the clock and on the CPU of three runs."""
    page, times = path.with_suffix(".html"), []
    options = "--to", page, "--force", "--data-dir", path.parent
    for _ in range(3):
        start, cpu = time.perf_counter(), sum(os.times()[2:4])
        command = [sys.executable, "-m", "stream_engine", "report", path, *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append((time.perf_counter() - start, sum(os.times()[2:4]) - cpu))
    return page, *np.min(times, axis=0)


def open_page(browser, path):
    """The time on the clock, the CPU time of the page's process, and the page's problems."""
    start = time.perf_counter()
    page, problems = visit(browser, path)
    page.wait_for_selector(".main-svg")
    wall_s, tools = time.perf_counter() - start, page.context.new_cdp_session(page)
    tools.send("Performance.enable")
    metrics = {m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]}
    page.close()
    return wall_s, metrics["ProcessTime"], problems


def main(short):
    cases = [("ride", long_ride, 4)]
    if not short:
        cases += [("ride", long_ride, 40), ("list with a tenth of its beats odd", odd_beats, 24)]
    print("| input | writing, s | its CPU, s | page, MB | opening, s | its CPU, s | problems |")
    print("| --- " * 7 + "|")
    failed = False
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = launch(playwright, shutil.which("chromium") or sys.exit("needs chromium"))
        for name, make, hours in cases:
            path, wall_s, cpu_s = write(make(Path(folder), hours))
            *opening, problems = open_page(browser, path)
            numbers = wall_s, cpu_s, path.stat().st_size / 1e6, *opening
            cells = [f"{hours}-hour {name}", *(f"{n:.1f}" for n in numbers), str(len(problems))]
            print(f"| {' | '.join(cells)} |", flush=True)
            failed |= bool(problems) or (not short and hours == 4 and wall_s >= TARGET_S)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main("--short" in sys.argv))
