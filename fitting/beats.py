"""Fits the networks that read RR intervals: `python -m fitting.beats DATA`.

DATA holds `beats/` and `bouts/`: MIT-BIH's arrhythmia, atrial fibrillation and normal sinus rhythm
databases (PhysioNet), the Glasgow University ECG database, and public recordings of rest and
exercise. A network's own labels steer the features that it sees next, so each is fitted in rounds,
starting from a plain rule, on what the live kernel gives.
"""

import sys
from pathlib import Path

import numpy as np
from numba import njit

from fitting import network
from fitting.beats_data import read_all, with_variations
from stream_engine.kernels.beat_queue import AHEAD, keep_shape
from stream_engine.kernels.beats import DETECTOR, take_beat
from stream_engine.kernels.odd_beats import JUDGE, UNASKED
from stream_engine.kernels.rhythm import STRIDE, WARM_UP
from stream_engine.kernels.rows import JUDGED
from stream_engine.models import weights
from stream_engine.models.beats_networks import FILES, fitted
from stream_engine.models.ecg import NO_SHAPES


@njit
def _trace(state, networks, beats, shapes, judged, judges):
    for i in range(len(beats)):
        if len(shapes):
            keep_shape(state[0].queue, shapes[i])
        if take_beat(state[0], networks[0], beats[i], judged[0]):
            judges[i - AHEAD] = state[0].judge


def trace(beats, networks, shapes=NO_SHAPES):
    """The judge's state after each beat but the last two, with the features that it read."""
    judges = np.zeros(len(beats) - AHEAD, JUDGE)
    _trace(np.zeros(1, DETECTOR), networks, beats, shapes, np.zeros(1, JUDGED), judges)
    return judges


def set_rule(units, *outputs):
    """Make a network a linear rule: for each output, a bias and the slopes by input."""
    units[:] = 0
    units[: len(outputs), -len(outputs) :] = np.eye(len(outputs))
    for unit, (bias, slopes) in zip(units, outputs, strict=False):
        unit[-len(outputs) - 1], unit[list(slopes)] = bias, list(slopes.values())


def train(units, examples, *, seeds, decay):
    """Fit a network in place, as the mean of several, to each recording's (x, truth, weight)."""
    x, y, weight = (np.concatenate(column) for column in zip(*examples, strict=True))
    y = y.reshape(len(y), -1)
    options = {"hidden": (len(units) - y.shape[1]) // seeds, "weight": weight, "decay": decay}
    parts = [network.train(x, y, network.logistic, seed=seed, **options) for seed in range(seeds)]
    units[:] = network.average(parts, y.shape[1])


def save(networks, *names):
    for name in names:
        np.save(weights.FOLDER / f"{FILES[name]}.npy", networks[name][0])


def rhythm_examples(recording, networks):
    rhythm = trace(recording.beats, networks)["rhythm"]
    truth = recording.irregular[: len(rhythm)]
    settled = np.convolve(np.diff(truth, prepend=truth[0]) != 0, np.ones(20))[: len(truth)] == 0
    use = settled & (rhythm["count"] >= WARM_UP - 2 * STRIDE) & (rhythm["count"] % STRIDE == 0)
    weight = np.where(truth == 1, 1.5, 1) * (2 if "arrhythmia" in recording.group else 1)
    return rhythm["features"][use], truth[use], weight[use]


def timing_examples(recording, networks):
    judges = trace(recording.beats, networks)
    early = np.where(recording.irregular == 1, 0, recording.early)
    truth = np.c_[early, recording.extra][: len(judges)]
    use = ~np.isnan(truth[:, 0]) & (judges["odds"][:, 0] != UNASKED)
    weight = np.select([recording.irregular == 1, early + recording.extra == 1], [0.1, 1.5], 1)
    weight *= {"ectopy": 0.5, "fibrillation": 0.1}.get(recording.group, 1)
    return judges["timing"][use], truth[use], weight[: len(judges)][use]


def fit(recordings):
    """The networks, with those of rhythm and timing fitted afresh in the sizes that they have."""
    networks = fitted().copy()
    rhythm, timing = networks["rhythm"][0], networks["timing"][0]
    set_rule(rhythm, (-1, {}))
    set_rule(timing, (-1.6, {6: -1, 14: 2}), (-1, {}))  # early, and with a rebound
    for _ in range(3):
        train(
            rhythm,
            [rhythm_examples(each, networks) for each in recordings],
            seeds=1,
            decay=1e-3,
        )
        train(
            timing,
            [timing_examples(each, networks) for each in recordings],
            seeds=1,
            decay=2e-4,
        )
    return networks


if __name__ == "__main__":
    save(fit(with_variations(read_all(Path(sys.argv[1])))), "rhythm", "timing")
