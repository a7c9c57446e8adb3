"""The live bout tracker beside offline fits: `python -m benchmarks.accuracy_bouts BOUTS [RIDES]`.

With RIDES, it also refits the forecast with each person left out. `--short` takes no data, and
scores a few simulated step tests.
"""

import sys
from collections import defaultdict

import numpy as np
from scipy.optimize import least_squares, minimize
from scipy.signal import butter, filtfilt
from scipy.special import huber

from fitting import bouts, bouts_data, bouts_simulate
from stream_engine.kernels.dual_logistic import PARAMS, as_params, curve

# CardioCurveR's start and bounds.
START = (800, -380, 0.85, -3, -2, 6, 3)
LOW, HIGH = (300, -750, 0.1, -10, -10, 0, 0), (2000, -10, 2, -0.1, -0.1, 180, 180)
SCALES = (100, 100, 0.1, 1, 1, 1, 1)
MARGIN_S = 120


def source_fit(t_min, rr_ms):
    """The paper's low-pass filter, then its package's L-BFGS-B on the Huber loss."""
    t_min, smooth_ms = t_min[5:-5], filtfilt(*butter(3, 0.1), rr_ms)[5:-5]
    bounds = list(zip(LOW, (*HIGH[:5], t_min[-1], t_min[-1]), strict=True))
    return minimize(lambda p: huber(50, curve(t_min, p) - smooth_ms).sum(), START, bounds=bounds).x


def scipy_fit(t_min, rr_ms, start=START):
    return least_squares(
        lambda p: curve(t_min, p) - rr_ms, start, bounds=(LOW, HIGH), x_scale=SCALES
    ).x


def rmse_ms(t_min, rr_ms, params):
    return np.sqrt(np.mean((curve(t_min, params) - rr_ms) ** 2))


def simulated(count):
    """Step tests on which nothing was fitted. The reference is the better of two offline fits."""
    rng = np.random.default_rng(2025)
    for _ in range(count):
        recording = bouts_data.from_intervals(bouts_simulate.step_test(rng), kind="simulated")
        t_s, rr_ms = recording.clean()
        fits = [scipy_fit(t_s / 60, rr_ms, (*START[:5], *times)) for times in ((5, 3), (7, 5))]
        best = as_params(min(fits, key=lambda params: rmse_ms(t_s / 60, rr_ms, params)))
        fitted_ms = curve(t_s / 60, best)
        if fitted_ms.min() < 0.8 * fitted_ms[0]:
            yield recording._replace(expect="bout", reference=best)


def fit_ratios(recording, bout):
    """Each method's RMSE on the bout's beats, over the least that any of them reaches there."""
    (t_s, rr_ms), (onset_s, recovered_s) = recording.clean(), recording.span_s()
    start_s, end_s = min(bout.start_s, onset_s - MARGIN_S), max(bout.end_s, recovered_s + MARGIN_S)
    kept = (start_s <= t_s) & (t_s <= end_s)
    beats = t_s[kept] / 60, rr_ms[kept]
    fits = {
        "live": list(bout.params.values()),
        "source": source_fit(*beats),
        "scipy": scipy_fit(*beats),
    }
    errors_ms = {name: rmse_ms(*beats, params) for name, params in fits.items()}
    least_ms = min(*errors_ms.values(), rmse_ms(*beats, scipy_fit(*beats, recording.reference)))
    return {name: error_ms / least_ms for name, error_ms in errors_ms.items()}


def measure(recording):
    """Pairs of a measure and one sample of it."""
    messages, _ = bouts_data.run(recording)
    finals = [message for message in messages if message.final]
    ok = [bout for bout in finals if bout.status == "ok"]
    found = []
    if recording.expect == "bout":
        onset_s, recovered_s = recording.span_s()
        found = [bout for bout in ok if bout.start_s <= onset_s < bout.trough_s][:1]
        yield "found, %", 100 * len(found)
    yield "wrongly ok, per 100", 100 * (len(ok) - len(found))
    if recording.expect != "ramp":
        yield "withdrawn, per 100", 100 * (len(finals) - len(ok))
    for bout in found:
        yield "announced, s", abs(next(m.t_s for m in messages if m.bout == bout.bout) - onset_s)
        yield "median final, s", max(bout.t_s - recovered_s, 0)
        for method, ratio in fit_ratios(recording, bout).items():
            yield f"median RMSE ratio, {method}", ratio
            yield f"ratio over 1.1, {method}, %", 100 * (ratio > 1.1)
        for name, truth in zip(PARAMS, recording.truth or (), strict=False):
            yield "truth in ci95, %", 100 * (bout.ci95[name][0] <= truth <= bout.ci95[name][1])


def show(columns):
    table = defaultdict(lambda: defaultdict(list))
    for column, recordings in columns.items():
        for recording in recordings:
            for name, value in measure(recording):
                table[name][column].append(value)
    print("| |", " | ".join(f"{name} ({len(each)})" for name, each in columns.items()), "|")
    print("| --- " * (len(columns) + 1) + "|")
    for name, samples in table.items():
        middle = np.median if name.startswith("median") else np.mean
        digits = 3 if "RMSE" in name else 1
        cells = (f"{middle(samples[c]):.{digits}f}" if samples[c] else "" for c in columns)
        print(f"| {name} |", " | ".join(cells), "|")


def main(bouts_folder=None, rides_folder=None):
    columns = {"simulated": list(simulated(200 if bouts_folder else 10))}
    if bouts_folder:
        labelled = [each for each in bouts_data.read(bouts_folder) if each.expect != "any"]
        columns["synthetic"] = [each for each in labelled if each.truth]
        columns["recorded"] = [each for each in labelled if not each.truth]
    show(columns)
    if rides_folder:
        for stretch, ratio in bouts.left_out(bouts.gather(bouts_folder, rides_folder)).items():
            print(f"forecast over persistence, left out, {stretch}: {ratio:.2f}")


if __name__ == "__main__":
    main(*([] if "--short" in sys.argv else sys.argv[1:]))
