"""Whether the fit can be trusted: coverage, agreement with NumPyro, and the point fit's optimum.

    python -m benchmarks.posterior [--short] [DATA]

DATA adds real beats: its `rest/*.txt` serve as noise, and each `*/*.txt` that holds a bout tests
the optimum. `--short` leaves NumPyro out. The full run exits 1 if a target is missed.
"""

import argparse
import contextlib
import sys
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from benchmarks.fit_peers import numpyro_sampler, scipy_loss
from stream_engine.analysis import fit
from stream_engine.analysis.fit.model import build, named_prior
from stream_engine.analysis.fit.point import starting_points
from stream_engine.analysis.fit.sampling import sample

LOWEST, HIGHEST = (720, -420, 0.7, -4.5, -3.5, 5.5, 2.3), (1050, -220, 1, -2, -1.5, 7.5, 5)


def autoregression(rng, count, correlation):
    shocks = rng.normal(0, np.sqrt(1 - correlation**2), count + 1000)
    return lfilter([1], [1, -correlation], shocks)[1000:]


def noises(data):
    """Each adds noise to a noiseless recording."""

    def mixture(*parts):
        return lambda rng, bare: sum(sd * autoregression(rng, len(bare), r) for sd, r in parts)

    def borrowed(rng, bare):
        rest = rests[rng.integers(len(rests))]
        relative = np.interp(bare.t_min, rest.t_min, rest.rr_ms / rest.rr_ms.mean() - 1)
        return relative * bare.rr_ms

    yield "white", mixture((30, 0))
    yield "AR(1), 0.6", mixture((30, 0.6))
    yield "AR(1), 0.9", mixture((30, 0.9))
    yield "AR(1), 0.7, with slow wander", mixture((24, 0.7), (18, 0.99))
    if rests := [read(path) for path in sorted(data.glob("rest/*.txt"))] if data else []:
        yield "real beats at rest", borrowed


def read(path):
    return fit.prepare(fit.Beats.of(np.loadtxt(path)))


def recordings(noise, count):
    rng = np.random.default_rng(7)
    for truth in rng.uniform(LOWEST, HIGHEST, (count, 7)):
        bare = fit.simulate(truth, 0)
        yield truth, fit.Beats.of(bare.rr_ms + noise(rng, bare), bare.t_min)


def coverage(noise, count, model):
    """The share of true parameters inside their intervals, by parameter, and of fits converged."""
    inside, converged = [], []
    for truth, beats in recordings(noise, count):
        found = fit.fit_beats(beats, fit.Options(noise=model, anyway=True))
        low, high = np.array(list(found.ci95.values())).T
        inside.append((low <= truth) & (truth <= high))
        converged.append(found.posterior.converged)
    return 100 * np.mean(inside, axis=0), 100 * np.mean(converged)


def show_coverage(count, data):
    print("| noise | covered, % | by parameter | converged, % | covered if taken as white, % |")
    print("| --- | --- | --- | --- | --- |")
    for name, noise in noises(data):
        covered, converged = coverage(noise, count, "correlated")
        as_white = coverage(noise, count, "white")[0].mean()
        ends = f"{covered.min():.1f} to {covered.max():.1f}"
        print(f"| {name} | {covered.mean():.1f} | {ends} | {converged:.1f} | {as_white:.1f} |")
        yield 92 <= covered.mean() <= 98


def show_agreement():
    print("\n| noise | worst gap to NumPyro, in SDs: mean | interval's end | ratio of SDs |")
    print("| --- | --- | --- | --- |")
    for model, correlation in (("white", 0), ("correlated", 0.8)):
        beats = fit.simulate((860, -345, 0.84, -3, -2.6, 6.7, 3.2), correlation=correlation)
        guess = fit.point_fit(beats).values
        rows = build(beats, guess, named_prior("weak", beats, guess), model)
        ours = sample(rows, guess, least_ess=20_000).draws
        theirs = numpyro_sampler(beats, guess, rows[0], draws=4000)()
        a, b = (np.array([draws[name].ravel() for name in ours]) for draws in (ours, theirs))
        sds, ends = b.std(axis=1), [0.025, 0.975]
        means = np.abs((a.mean(axis=1) - b.mean(axis=1)) / sds).max()
        tails = np.abs((np.quantile(a, ends, axis=1) - np.quantile(b, ends, axis=1)) / sds).max()
        ratios = a.std(axis=1) / sds
        print(f"| {model} | {means:.3f} | {tails:.3f} | {ratios.min():.3f} to {ratios.max():.3f} |")
        yield means < 0.05 and tails < 0.15


def show_optimum(count, data):
    cases = [beats for _, noise in noises(None) for _, beats in recordings(noise, count)]
    for path in sorted(data.glob("*/*.txt")) if data else []:
        with contextlib.suppress(fit.NoBout):
            cases.append(fit.fit_beats(read(path), fit.Options(ess=100)).beats)
    ratios = np.array(
        [fit.point_fit(beats).loss / scipy_loss(beats, starting_points(beats)) for beats in cases]
    )
    worse, better = (ratios > 1 + 1e-6).sum(), (ratios < 1 - 1e-6).sum()
    print(f"\nOf {len(cases)} point fits, {worse} end worse than scipy's and {better} better.")
    print(f"Our loss over scipy's runs from {ratios.min():.6f} to {ratios.max():.6f}.")
    yield worse == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true")
    parser.add_argument("data", nargs="?", type=Path)
    arguments = parser.parse_args()
    count = 12 if arguments.short else 200
    met = [*show_coverage(count, arguments.data), *show_optimum(count // 4, arguments.data)]
    return 0 if arguments.short or all([*met, *show_agreement()]) else 1


if __name__ == "__main__":
    sys.exit(main())
