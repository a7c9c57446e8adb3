"""The full fit and the circular statistics, beside scipy, NumPyro and plain numpy."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import Row, cpu_s, show
from benchmarks.fit_peers import numpyro_sampler, scipy_loss
from stream_engine import circular
from stream_engine.analysis import fit
from stream_engine.analysis.fit.model import build, named_prior
from stream_engine.analysis.fit.point import starting_points
from stream_engine.analysis.fit.sampling import sample
from stream_engine.kernels.convergence import diagnose

COHORT = (862, -345, 0.84, -3.05, -2.6, 6.7, 3.2)


def point_row(minutes):
    beats = fit.simulate(COHORT, duration_min=minutes, correlation=0.7)
    starts = starting_points(beats)
    ours, peer = (
        cpu_s(lambda: fit.point_fit(beats, starts)),
        cpu_s(lambda: scipy_loss(beats, starts)),
    )
    return Row("point fit", f"{len(beats):,} beats", "scipy least_squares", ours, peer, 10)


def sampling_row(noise, correlation):
    """Warm-up is in both times. Ours also holds the noise model, the mode and the diagnostics."""
    beats = fit.simulate(COHORT, correlation=correlation)
    guess = fit.point_fit(beats).values

    def model():
        return build(beats, guess, named_prior("weak", beats, guess), noise)

    def per_thousand_s(run, seeds):
        run(0)
        start = time.process_time()
        runs = [run(seed) for seed in range(seeds)]
        spent_s = time.process_time() - start
        return 1000 * spent_s / sum(min(diagnose(d).ess for d in draws.values()) for draws in runs)

    ours = per_thousand_s(lambda seed: sample(model(), guess, seed=seed).draws, 10)
    peer = per_thousand_s(numpyro_sampler(beats, guess, model()[0]), 10)
    size = f"{len(beats):,} beats, {noise} noise"
    return Row("1,000 effective samples", size, "NumPyro NUTS", ours, peer, 20)


def circular_rows(count):
    rng = np.random.default_rng(0)
    a, b = rng.uniform(0, 2 * np.pi, (2, count))

    def information(a, b):
        p = np.histogram2d(a, b, 30, [[0, 2 * np.pi]] * 2)[0] / len(a)
        return (p[p > 0] * np.log(p[p > 0] / np.outer(p.sum(1), p.sum(0))[p > 0])).sum()

    def windows():
        spans = (slice(end - 500, end) for end in range(500, count + 1, 50))
        return [(np.exp(1j * (a[s] - b[s])).mean(), information(a[s], b[s])) for s in spans]

    def shuffles(count=99):
        first = np.argsort(np.append(a, b)) < len(a)
        return [np.cumsum(rng.permutation(first) - 0.5).var() for _ in range(count)]

    for path, ours, peer in (
        ("phase-locking value", lambda: circular.plv(a, b), lambda: np.exp(1j * (a - b)).mean()),
        (
            "mutual information",
            lambda: circular.mutual_information(a, b),
            lambda: information(a, b),
        ),
        ("sliding synchrony", lambda: circular.sliding_synchrony(a, b, 500, 50), windows),
        ("Watson's test", lambda: circular.watson_permutation(a, b, permutations=99), shuffles),
    ):
        yield Row(path, f"{count:,} angles", "numpy", cpu_s(ours), cpu_s(peer), 2)


def rows(short):
    yield from map(point_row, (20,) if short else (20, 200))
    for count in (1000,) if short else (1000, 100_000):
        yield from circular_rows(count)
    if not short:
        yield sampling_row("white", 0)
        yield sampling_row("correlated", 0.7)


def command_s():
    """The least wall time of a warm `stream-engine fit` on 20 minutes of beats."""
    with tempfile.TemporaryDirectory() as folder:
        path, times = Path(folder, "beats.txt"), []
        np.savetxt(path, fit.simulate(COHORT, correlation=0.7).rr_ms, "%.0f")
        for _ in range(4):
            start = time.perf_counter()
            command = [sys.executable, "-m", "stream_engine", "fit", "--json", path]
            subprocess.run(command, check=True, capture_output=True)
            times.append(time.perf_counter() - start)
    return min(times)


if __name__ == "__main__":
    show(rows("--short" in sys.argv))
    print(f"\nA warm `stream-engine fit` of 20 minutes: {command_s():.2f} s; the target is 3 s.")
