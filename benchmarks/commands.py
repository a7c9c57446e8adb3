"""Each way in, as a user waits for it: `python -m benchmarks.commands [--cold]`.

Times are on the clock, with start-up, and the least of three. `--cold` adds each first start.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from stream_drivers.simulated import ride
from stream_engine.outputs.export import export
from tests.support import COMMAND, write_beats

JOBS = {
    "`--help`": "--help",
    "`replay --help`": "replay --help",
    "`demo`, 15 simulated minutes": "demo --speed inf --duration 900 --port 0",
    "`replay`, 20 minutes of beats": "replay beats.txt",
    "`replay`, a 4-hour FIT file": "replay ride.fit",
    "`replay --jsonl`, the same": "replay ride.fit --jsonl",
    "`replay --learn`, the same": "replay ride.fit --learn --data-dir data",
    "`history`": "history --data-dir data",
    "`export`, the same to CSV": "export ride.fit --to out.csv --force",
    "`report`, the same": "report ride.fit --force",
    "`fit`, 13 minutes of beats": "fit bout.txt",
}


def clock_s(arguments, folder, **env):
    began_s = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run(
        [*COMMAND, *arguments.split()], cwd=folder, env=os.environ | env, check=True, **quiet
    )
    return time.perf_counter() - began_s


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        export(ride(7, 4 * 3600), folder / "ride.fit")
        write_beats(folder / "beats.txt", 7, 1200)
        write_beats(folder / "bout.txt", 7)
        print("| command | warm, s | first start after those above, s |\n| --- | --- | --- |")
        for name, arguments in JOBS.items():
            cache = {"NUMBA_CACHE_DIR": str(folder / "cache")} if "--cold" in sys.argv else {}
            first = f"{clock_s(arguments, folder, **cache):.1f}" if cache else ""
            warm_s = min(clock_s(arguments, folder, **cache) for _ in range(3))
            print(f"| {name} | {warm_s:.2f} | {first} |", flush=True)
