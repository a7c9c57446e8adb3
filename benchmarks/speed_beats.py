"""Odd beats and R peaks, beside the peers: `python -m benchmarks.speed_beats [--short]`.

NeuroKit2 makes one pass, which is its quickest setting. sleepecg runs its C back end, and finds
peaks only; ours also matches each beat to its templates. Each side gets its input ready made.
"""

import sys
from collections.abc import Iterator

import neurokit2
import numpy as np
import sleepecg
from river import anomaly

from benchmarks.accuracy_beats import steps
from benchmarks.common import Row, cpu_s, show
from fitting.beats_run import intervals, samples
from fitting.beats_simulate import ecg, sinus, with_early
from stream_engine.estimators.beats import PhaseDetector
from stream_engine.kernels.rows import BLOCK_READINGS, BLOCK_S
from stream_engine.models.beats import BeatDetector
from stream_engine.models.ecg import EcgReader
from stream_engine.models.intake import Intake


def workout(count):
    """Intervals between 70 and 170 bpm, and the one in a hundred that is early."""
    early = list(range(50, count - 2, 100))
    return with_early(sinus(count, 120 - 50 * np.cos(np.arange(count) / 300)), early), early


def blocks(rr_ms):
    readings, intake = intervals(rr_ms), Intake(10, None)
    for first_s in range(0, int(readings["t_s"][-1]) + 1, BLOCK_S):
        intake.put(readings[np.ceil(readings["t_s"]) // BLOCK_S == first_s // BLOCK_S])
        intake.advance(min(BLOCK_S, int(readings["t_s"][-1]) + 2 - first_s))
        yield intake.seconds.copy(), intake.beats.copy(), intake.readings.copy()


def one_by_one(model, stream):
    for x in stream:
        model.score_one(x)
        model.learn_one(x)


def interval_rows(count):
    rr_ms, size = workout(count)[0], f"{count:,} beats"
    ready, peaks = list(blocks(rr_ms)), rr_ms.cumsum().astype(int)
    features, stream = steps(rr_ms), [{"rr_ms": value} for value in rr_ms.tolist()]

    def detect():
        detector = BeatDetector()
        for block in ready:
            detector.update(*block, None)

    ours_s = cpu_s(detect, 9)
    fixpeaks_s = cpu_s(lambda: neurokit2.signal_fixpeaks(peaks, 1000, iterative=False))
    trees_s = cpu_s(lambda: one_by_one(anomaly.HalfSpaceTrees(seed=0), features), 1)
    yield Row("odd beats from RR", size, "NeuroKit2 `signal_fixpeaks`", ours_s, fixpeaks_s, 50)
    yield Row("odd beats from RR", size, "river `HalfSpaceTrees`", ours_s, trees_s, 50)
    ours_s = cpu_s(lambda: one_by_one(PhaseDetector(), stream))
    yield Row("odd beats, one a call", size, "river `HalfSpaceTrees`", ours_s, trees_s)


def ecg_row(count, rate_hz):
    rr_ms, early = workout(count)
    mv = ecg(rr_ms, rate_hz, set(early))
    readings = samples(mv, rate_hz)

    def read():
        reader = EcgReader(rate_hz)
        for first in range(0, len(readings), BLOCK_READINGS):
            reader.update(readings[first : first + BLOCK_READINGS], 0, 0)

    peer_s = cpu_s(lambda: sleepecg.detect_heartbeats(mv, rate_hz), 5)
    size = f"{len(mv) / rate_hz / 60:.0f} min at {rate_hz} Hz"
    return Row("R peaks from ECG", size, "sleepecg", cpu_s(read, 5), peer_s, 2)


def rows(short: bool) -> Iterator[Row]:
    for count in (2000,) if short else (2000, 20000):
        yield from interval_rows(count)
    for count, rate_hz in [(500, 130)] if short else [(500, 130), (7000, 130), (3500, 360)]:
        yield ecg_row(count, rate_hz)


if __name__ == "__main__":
    show(rows("--short" in sys.argv))
