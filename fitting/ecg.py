"""Fits the networks that read an ECG: `python -m fitting.ecg DATA`, after `fitting.beats`.

The data are half of the MIT-BIH Arrhythmia Database (Moody and Mark 2001; PhysioNet).
"""

import sys
from pathlib import Path

import numpy as np
from numba import njit

from fitting.beats import rule, trace, train
from fitting.ecg_data import read_all, with_variations
from stream_engine.kernels.ecg import HUMP, find_beats
from stream_engine.kernels.ecg_filter import RATE_HZ
from stream_engine.kernels.ecg_shapes import EXCESS, SHAPE
from stream_engine.kernels.odd_beats import JUDGE
from stream_engine.kernels.rows import BEAT
from stream_engine.models import weights
from stream_engine.models.ecg import new_state


@njit
def _trace_humps(state, network, readings, found, humps):
    """Write the time and the features of each hump that the network weighs."""
    reader, count = state[0], 0
    for first in range(0, len(readings), 20):  # too few samples for two humps
        reader.odds[0] = np.nan
        find_beats(state, network, readings[first : first + 20], 0, found)
        if not np.isnan(reader.odds[0]):
            humps[count, 0], humps[count, 1:] = reader.hump_s, reader.hump
            count += 1
    return count


def room(ecg):
    most = len(ecg.mv) // 20
    return np.zeros(most, BEAT), np.zeros((most, SHAPE), np.float32)


def beats_in(ecg, network):
    """The beats of a whole ECG, and their shapes."""
    beats, shapes = found = room(ecg)
    return beats[: find_beats(new_state(RATE_HZ), network, ecg.readings, 0, found)], shapes


def peak_examples(ecg, network):
    humps = np.zeros((len(ecg.mv) // 20, 1 + HUMP))
    humps = humps[: _trace_humps(new_state(RATE_HZ), network, ecg.readings, room(ecg), humps)]
    at, is_beat = ecg.nearest(humps[:, 0])
    use = ecg.classes[at] != "!"
    return (
        humps[use, 1:],
        is_beat[use] * 1.0,
        np.full(use.sum(), W["psim"] if ecg.simulated else 1.0),
    )


def shape_examples(ecg, found, networks):
    beats, shapes = found
    judges = trace(beats, networks, shapes)
    at, is_beat = ecg.nearest(beats["beat_s"][: len(judges)])
    classes = np.where(is_beat, ecg.classes[at], "N")
    use = np.isin(classes, ["N", "S", "V"]) & beats["follows"][: len(judges)]
    truth = np.c_[classes == "V", classes != "N"] * 1.0
    # Without this, the few hearts with hundreds of ectopic beats would be all that is learned.
    weight = np.where(
        classes == "N", 1, W["pos"] * (300 / (np.sum(classes != "N") + 50)) ** W["pow"]
    )
    return judges["both"][use], truth[use], weight[use] * (W["sim"] if ecg.simulated else 1)


W = dict(psim=0.5, sim=0.5, pos=1.5, pow=0.3)
OPT = dict(pk=dict(seeds=1, hidden=12, decay=3e-5), sh=dict(seeds=2, hidden=12, decay=1e-3))


def fit_peaks(ecgs):
    """What the network accepts steers its features, so it is fitted in rounds."""
    network, examples = rule(HUMP, (-0.6, {0: 1, 9: 3})), []
    for _ in range(2):
        examples += [peak_examples(ecg, network) for ecg in ecgs]
        network = train(examples, **OPT["pk"])
    return network


def fit_shapes(ecgs, peaks, rhythm, timing):
    found = [beats_in(ecg, peaks) for ecg in ecgs]
    network = rule(JUDGE["both"].shape[0], (-3, {EXCESS: 1}), (0, {SHAPE + 5: 1}))
    for _ in range(2):
        networks = rhythm, timing, network
        examples = [shape_examples(*each, networks) for each in zip(ecgs, found, strict=True)]
        network = train(examples, **OPT["sh"])
    return network


if __name__ == "__main__":
    ecgs = with_variations(read_all(Path(sys.argv[1])))
    peaks = fit_peaks(ecgs)
    shapes = fit_shapes(ecgs, peaks, weights.load("beats_rhythm"), weights.load("beats_timing"))
    np.save(weights.FOLDER / "ecg_peaks.npy", peaks)
    np.save(weights.FOLDER / "beats_shape.npy", shapes)
