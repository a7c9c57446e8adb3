"""What the benchmarks share: a timer, and the row of a speed table."""

import time
from typing import NamedTuple


class Row(NamedTuple):
    """One path, timed beside its peer on the same input."""

    path: str
    size: str
    peer: str
    ours_s: float
    peer_s: float
    target: float | None = None  # the least ratio that we aim for


def cpu_s(job, repeats=3):
    """The least CPU time of `job()`, after one run to warm it up."""
    job()
    times = []
    for _ in range(repeats):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def show(rows):
    """Print a Markdown table, a row at a time."""
    print("| path | input | peer | ours, ms | peer, ms | ratio | target |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for row in rows:
        ratio = row.peer_s / row.ours_s
        target = f"{row.target:g}x{'' if ratio >= row.target else ', missed'}" if row.target else ""
        times = f"{1000 * row.ours_s:.4g} | {1000 * row.peer_s:.4g} | {ratio:.3g}x"
        print(f"| {row.path} | {row.size} | {row.peer} | {times} | {target} |", flush=True)
