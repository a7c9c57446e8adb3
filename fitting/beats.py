"""Fits the networks that read RR intervals: `python -m fitting.beats DATA`.

The data are MIT-BIH's arrhythmia, atrial fibrillation and normal sinus rhythm databases
(PhysioNet), the Glasgow University ECG database, and public recordings of rest and exercise.
"""

import sys
from pathlib import Path

import numpy as np
from numba import njit

from fitting import network
from fitting.beats_data import read_all, with_variations
from stream_engine.kernels.beats import AHEAD, DETECTOR, keep_shape, take_beat
from stream_engine.kernels.odd_beats import JUDGE, TIMING, UNASKED
from stream_engine.kernels.rhythm import SIGNS, STRIDE, WARM_UP
from stream_engine.kernels.rows import JUDGED
from stream_engine.models import weights
from stream_engine.models.ecg import NO_SHAPES

NO_NETWORK = np.zeros((0, 0), np.float32)


@njit
def _trace(state, networks, beats, shapes, judged, judges):
    for i in range(len(beats)):
        if len(shapes):
            keep_shape(state[0], shapes[i])
        take_beat(state[0], networks, beats[i], judged)
        if i >= AHEAD:
            judges[i - AHEAD] = state[0].judge


def trace(beats, networks, shapes=NO_SHAPES):
    """The judge's state after each beat but the last two, with the features that it read."""
    judges = np.zeros(len(beats) - AHEAD, JUDGE)
    _trace(np.zeros(1, DETECTOR), networks, beats, shapes, np.zeros(len(beats), JUDGED), judges)
    return judges


def rule(inputs, *outputs):
    """A linear network to start from: each output is a bias and a dict of slopes by input."""
    units = np.c_[np.zeros((len(outputs), inputs + 1)), np.eye(len(outputs))]
    for unit, (bias, slopes) in zip(units, outputs, strict=True):
        unit[inputs], unit[list(slopes)] = bias, list(slopes.values())
    return units.astype(np.float32)


def train(examples, seeds, **options):
    """The mean of several networks, from (features, truth, weight) of each recording."""
    x, y, weight = (np.concatenate(column) for column in zip(*examples, strict=True))
    y = y.reshape(len(y), -1)
    networks = [
        network.train(x, y, network.logistic, weight=weight, seed=seed, **options)
        for seed in range(seeds)
    ]
    return network.average(networks, y.shape[1])


def rhythm_examples(recording, networks):
    judges = trace(recording.beats, networks)
    truth = recording.irregular[: len(judges)]
    settled = np.convolve(np.diff(truth, prepend=truth[0]) != 0, np.ones(20))[: len(truth)] == 0
    count = judges["rhythm"]["count"]
    use = settled & (count >= WARM_UP - 2 * STRIDE) & (count % STRIDE == 0)
    weight = (
        W["rarr"]
        if "arrhythmia" in recording.group
        else W["rect"]
        if recording.group == "ectopy"
        else W["raf"]
        if "af" in recording.group
        else 1.0
    )
    return judges["rhythm"]["features"][use], truth[use], np.full(use.sum(), weight)


def timing_examples(recording, networks):
    judges = trace(recording.beats, networks)
    early = np.where(recording.irregular == 1, 0, recording.early)
    extra = np.where(np.isnan(early), np.nan, recording.extra)
    truth = np.c_[early, extra][: len(judges)]
    use = ~np.isnan(truth[:, 0]) & (judges["odds"][:, 0] != UNASKED)
    weight = np.where(recording.irregular == 1, W["af"], np.where(early + extra == 1, W["pos"], 1))
    weight = weight[: len(judges)] * (W["ect"] if recording.group == "ectopy" else 1)
    return judges["timing"][use], truth[use], weight[use]


W = dict(af=0.1, pos=1.5, ect=0.3, rarr=2, rect=1, raf=1)
OPT = dict(rh=dict(seeds=1, hidden=8, decay=1e-3), ti=dict(seeds=1, hidden=16, decay=3e-4))


def fit(recordings):
    """The rhythm and timing networks. Their labels steer their features, so fit them in rounds."""
    rhythm = rule(2 * SIGNS, (-1, {}))
    timing = rule(TIMING, (-1.6, {6: -1, 14: 2}), (-1, {}))
    clean = [each for each in recordings if each.group != "faults"]
    for turn in range(3):
        if turn != 1:
            examples = [rhythm_examples(each, (rhythm, timing, NO_NETWORK)) for each in recordings]
            rhythm = train(examples, **OPT["rh"])
        examples = [timing_examples(each, (rhythm, timing, NO_NETWORK)) for each in recordings]
        timing = train(examples, **OPT["ti"])
    return rhythm, timing


if __name__ == "__main__":
    rhythm, timing = fit(with_variations(read_all(Path(sys.argv[1]))))
    np.save(weights.FOLDER / "beats_rhythm.npy", rhythm)
    np.save(weights.FOLDER / "beats_timing.npy", timing)
