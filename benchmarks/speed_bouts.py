"""The live dual-logistic refit beside scipy: `python -m benchmarks.speed_bouts`.

scipy has the same 5 s bins, weights, bounds and robust loss, an analytic Jacobian, and the last
answer to start from. A refit is one more bin, and each side runs to the same tolerance.
"""

import sys
from collections.abc import Iterator

import numpy as np
from scipy.optimize import least_squares
from scipy.special import expit

from benchmarks.common import Row, cpu_s, show
from fitting import bouts_data, bouts_simulate
from stream_engine.kernels.bout_fit import HIGHEST, HUBER_MS, LOWEST
from stream_engine.kernels.bout_signal import BIN_S
from stream_engine.kernels.bout_tracker import REFIT_S
from stream_engine.kernels.curve_fit import new_fit, refine
from stream_engine.kernels.dual_logistic import to_free
from stream_engine.models.bouts import BoutMemory, BoutTracker

TOLERANCE = 1e-4  # of the cost


def effort(work_s):
    rng = np.random.default_rng(work_s)
    demand_bpm = np.r_[np.full(300, 70.0), np.full(work_s, 125.0), np.full(420, 76.0)]
    rr_ms = bouts_simulate.beats(rng, bouts_simulate.respond(rng, demand_bpm))
    return bouts_data.from_intervals(rr_ms)


def binned(recording):
    t_s, rr_ms = recording.clean()
    number = (t_s // BIN_S).astype(int)
    beats = np.bincount(number).astype(float)
    return np.bincount(number, t_s / 60) / beats, np.bincount(number, rr_ms) / beats, beats


def terms(free, t_min):
    beta, lam, phi, delta = np.exp(free[[1, 3, 4, 6]]) * (-1, -1, -1, 1)
    early, late = lam * (t_min - free[5]), phi * (t_min - free[5] - delta)
    return beta, lam, phi, delta, early, late, expit(-early), expit(-late)


def errors(free, t_min, rr_ms, root):
    beta, *_, drop, rise = terms(free, t_min)
    return root * (free[0] + beta * (drop - free[2] * rise) - rr_ms)


def jacobian(free, t_min, rr_ms, root):
    beta, lam, phi, delta, early, late, drop, rise = terms(free, t_min)
    a, b = -beta * drop * (1 - drop), free[2] * beta * rise * (1 - rise)
    columns = root**0, beta * (drop - free[2] * rise), -beta * rise, a * early, b * late
    return (root * np.array([*columns, -a * lam - b * phi, -b * phi * delta])).T


def scipy_refits(start, windows):
    free, bounds = start, (LOWEST, HIGHEST)
    for t_min, rr_ms, beats in windows:
        options = {"loss": "huber", "f_scale": HUBER_MS * 2.7, "ftol": TOLERANCE, "x_scale": "jac"}
        data = t_min, rr_ms, np.sqrt(beats)
        free = least_squares(errors, free, jacobian, bounds, args=data, **options).x
    return free


def our_refits(start, windows):
    fit = new_fit()
    fit["free"], fit["low"], fit["high"], fit["huber_ms"] = start, LOWEST, HIGHEST, HUBER_MS
    row, tolerance = fit[0], fit["tolerance"]
    for window in windows:
        tolerance[0] = TOLERANCE * refine(row, *window, 100)
    return fit["free"][0]


def track(blocks):
    tracker = BoutTracker(BoutMemory())
    for block in blocks:
        tracker.update(*block)


def rows_for(work_s):
    recording, size = effort(work_s), f"a {work_s // 60} min effort"
    bins = binned(recording)
    first = int((300 + work_s + 60) // BIN_S)  # earlier, scipy wanders for want of priors
    windows = [[column[:last] for column in bins] for last in range(first, len(bins[0]))]
    start = np.array(to_free((850.0, -350.0, 0.85, -3.0, -2.0, 5.5, work_s / 60 + 0.5)))
    ours, theirs = (
        np.linalg.norm(errors(refits(start, windows), *windows[-1][:2], np.sqrt(windows[-1][2])))
        for refits in (our_refits, scipy_refits)
    )
    assert ours <= 1.005 * theirs, "a faster refit must not end in a worse optimum"
    peer, peer_s = "scipy least_squares, warm", cpu_s(lambda: scipy_refits(start, windows))
    ours_s = cpu_s(lambda: our_refits(start, windows))
    yield Row("live dual-logistic refit", size, peer, ours_s, peer_s, 50)

    blocks = list(bouts_data.blocks(recording))
    every = int(REFIT_S // BIN_S)
    peer_s = cpu_s(lambda: scipy_refits(start, windows[::every]))
    path = "the whole bout tracker, beside the recovery's refits alone"
    yield Row(path, size, peer, cpu_s(lambda: track(blocks)), peer_s)


def rows(short: bool) -> Iterator[Row]:
    for work_s in (120,) if short else (120, 1200):
        yield from rows_for(work_s)


if __name__ == "__main__":
    show(rows("--short" in sys.argv))
