"""Fits the networks that read an ECG: `python -m fitting.ecg DATA`, after `fitting.beats`.

The data are half of the MIT-BIH Arrhythmia Database (Moody and Mark 2001; PhysioNet).
"""

import sys
from pathlib import Path

import numpy as np
from numba import njit

from fitting.beats import save, set_rule, trace, train
from fitting.ecg_data import read_all, with_variations
from stream_engine.kernels.ecg import HUMP, find_beats
from stream_engine.kernels.ecg_filter import RATE_HZ
from stream_engine.kernels.ecg_shapes import EXCESS, SHAPE
from stream_engine.kernels.rows import BEAT
from stream_engine.models.beats_networks import fitted
from stream_engine.models.ecg import new_state


@njit
def _trace_humps(state, networks, readings, found, humps):
    """Write the time and the features of each hump that the network weighs."""
    reader, count = state[0], 0
    for first in range(0, len(readings), 20):  # too few samples for two humps
        reader.odds[0] = np.nan
        find_beats(state, networks, readings[first : first + 20], 0, found)
        if not np.isnan(reader.odds[0]):
            humps[count, 0], humps[count, 1:] = reader.hump_s, reader.hump
            count += 1
    return count


def room(ecg):
    most = len(ecg.mv) // 20
    return np.zeros(most, BEAT), np.zeros((most, SHAPE), np.float32)


def beats_in(ecg, networks):
    """The beats of a whole ECG, and their shapes."""
    beats, shapes = found = room(ecg)
    return beats[: find_beats(new_state(RATE_HZ), networks, ecg.readings, 0, found)], shapes


def peak_examples(ecg, networks):
    humps = np.zeros((len(ecg.mv) // 20, 1 + HUMP))
    humps = humps[: _trace_humps(new_state(RATE_HZ), networks, ecg.readings, room(ecg), humps)]
    at, is_beat = ecg.nearest(humps[:, 0])
    use = ecg.classes[at] != "!"
    weight = np.where(is_beat, 2.5, 1) * (0.5 if ecg.simulated else 1)
    return humps[use, 1:], is_beat[use] * 1.0, weight[use]


def shape_examples(ecg, found, networks):
    beats, shapes = found
    judges = trace(beats, networks, shapes)
    at, is_beat = ecg.nearest(beats["beat_s"][: len(judges)])
    classes = np.where(is_beat, ecg.classes[at], "N")
    use = np.isin(classes, ["N", "S", "V"]) & beats["follows"][: len(judges)]
    truth = np.c_[classes == "V", classes != "N"] * 1.0
    # Without this, the few hearts with hundreds of ectopic beats would be all that is learned.
    weight = np.where(classes == "N", 1, 1.5 * (300 / (np.sum(classes != "N") + 50)) ** 0.3)
    return judges["with_shape"][use], truth[use], weight[use]


def fit_peaks(ecgs, networks):
    peaks, examples = networks["peaks"][0], []
    set_rule(peaks, (-0.6, {0: 1, 9: 3}))  # high, and not too soon
    for _ in range(2):
        examples += [peak_examples(ecg, networks) for ecg in ecgs]
        train(peaks, examples, seeds=1, decay=3e-5)


def fit_shapes(ecgs, networks):
    shapes, found = networks["shapes"][0], [beats_in(ecg, networks) for ecg in ecgs]
    set_rule(shapes, (-3, {EXCESS: 1}), (0, {SHAPE + 5: 1}))  # unusual; early by its timing
    for _ in range(2):
        examples = [shape_examples(*each, networks) for each in zip(ecgs, found, strict=True)]
        train(shapes, examples, seeds=3, decay=3e-4)


def fit(ecgs, networks):
    """A copy of the networks, with those of peaks and shapes fitted afresh."""
    networks = networks.copy()
    fit_peaks(ecgs, networks)
    fit_shapes(ecgs, networks)
    return networks


if __name__ == "__main__":
    save(fit(with_variations(read_all(Path(sys.argv[1]))), fitted()), "peaks", "shapes")
