"""The speed of DFA α1 beside NeuroKit2's, and of the other numbers beside pandas.

python -m benchmarks.speed_coaching [--short]
"""

import sys
from collections.abc import Iterator

import neurokit2
import numpy as np
import pandas as pd

from benchmarks.common import Row, cpu_s, show
from stream_engine.coaching.metrics import Metrics, dfa_alpha1
from stream_engine.kernels.efforts import DURATIONS_S
from stream_engine.kernels.rows import BLOCK_S, JUDGED, SECOND
from stream_engine.models import heart_rate
from stream_engine.models.beats import ROW as BEATS_ROW
from stream_engine.settings.coaching import Thresholds


def dfa_row(beats, windows):
    """NeuroKit2 is called at its fastest: the same boxes, no overlap, and no detrending first."""
    noise = np.random.default_rng(beats).normal(size=(2, windows, beats))
    series = 450 + 4 * noise[0] + noise[1].cumsum(axis=1)

    def theirs():
        return [neurokit2.fractal_dfa(rr, scale=np.arange(4, 17), overlap=False) for rr in series]

    ours_s = cpu_s(lambda: [dfa_alpha1(rr) for rr in series])
    size = f"{windows} windows of {beats} beats"
    return Row("DFA α1", size, "NeuroKit2 `fractal_dfa`", ours_s, cpu_s(theirs), 20)


def metrics_row(hours):
    random = np.random.default_rng(hours)
    seconds = np.zeros(3600 * hours, SECOND)
    seconds["t_s"] = np.arange(len(seconds))
    seconds["power_w"] = random.uniform(50, 350, 60 * hours).repeat(60).round()
    seconds["hr_bpm"] = 100 + np.convolve(seconds["power_w"], np.ones(50) / 250, "same").round()
    expected, no_beats = np.zeros(BLOCK_S, heart_rate.ROW), np.zeros(0, JUDGED)
    rhythms = np.zeros(BLOCK_S, BEATS_ROW)

    def ours():
        metrics = Metrics(Thresholds(250, 260, 20_000, 50, 165, 190, "male"))
        for start in range(0, len(seconds), BLOCK_S):
            metrics.update(seconds[start : start + BLOCK_S], no_beats, rhythms, expected)
        return metrics.totals()

    table = pd.DataFrame(seconds)
    size, peer_s = f"{hours} h, without beats", cpu_s(lambda: with_pandas(table))
    return Row("training numbers", size, "pandas", cpu_s(ours), peer_s, 2)


def with_pandas(table):
    """Weighted power, TRIMP, W′ balance, zones and best efforts; no decoupling or recovery."""
    power_w, hr_bpm = table["power_w"], table["hr_bpm"]
    weighted_w = (power_w.rolling(30).mean() ** 4).expanding().mean() ** 0.25
    reserve = (hr_bpm - 50) / 140
    trimp = (reserve * 0.64 * np.exp(1.92 * reserve) / 60).cumsum()
    balances_j = [20_000.0]
    for over_w in (power_w - 260).tolist():
        share = 1 if over_w > 0 else 1 - balances_j[-1] / 20_000
        balances_j.append(balances_j[-1] - over_w * share)
    zones = [
        np.bincount(np.digitize(power_w, [137, 187, 225, 262, 300, 375])),
        np.bincount(np.digitize(hr_bpm, [112, 137, 155, 173])),
    ]
    bests = [column.rolling(s).mean().max() for s in DURATIONS_S for column in (power_w, hr_bpm)]
    return weighted_w, trimp, balances_j, zones, bests


def rows(short: bool) -> Iterator[Row]:
    for beats in (120, 360):
        yield dfa_row(beats, 20 if short else 200)
    for hours in (1,) if short else (1, 10):
        yield metrics_row(hours)


if __name__ == "__main__":
    show(rows("--short" in sys.argv))
