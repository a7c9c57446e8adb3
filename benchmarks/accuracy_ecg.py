"""R peaks and ectopic beats from an ECG, beside the peers and the paper's own rule.

    python -m benchmarks.accuracy_ecg DATA | --short

DATA is as for `fitting.ecg`. A beat or a flag is right within 150 ms of its label. The first 10 s
and ventricular flutter are left out, and flags on fusion or unknown beats count neither way.
"""

import sys
from pathlib import Path

import neurokit2
import numpy as np
import sleepecg
from scipy.ndimage import maximum_filter1d

from benchmarks.accuracy_beats import print_table
from fitting import beats, beats_data, beats_simulate, ecg, ecg_data
from fitting.beats_run import run
from stream_engine.circular import hilbert_phase, phase_flags
from stream_engine.kernels.ecg_filter import RATE_HZ
from stream_engine.kernels.rows import PREMATURE, VENTRICULAR


def ours(networks):
    """A method gives the times of those it knows of: peaks, ectopic beats, ventricular beats."""

    def method(record):
        judged = run(record.readings, RATE_HZ, networks).judged
        t_s, label = judged["beat_s"], judged["label"]
        return t_s, t_s[np.isin(label, [PREMATURE, VENTRICULAR])], t_s[label == VENTRICULAR]

    return method


def by_sleepecg(record):
    return sleepecg.detect_heartbeats(record.mv, RATE_HZ) / RATE_HZ, None, None


def by_neurokit(record):
    clean = neurokit2.ecg_clean(record.mv, int(RATE_HZ))
    return neurokit2.ecg_findpeaks(clean, int(RATE_HZ))["ECG_R_Peaks"] / RATE_HZ, None, None


def by_the_paper(record):
    """It is given the beats, and flags one if its phase strays within 100 ms of it."""
    near = maximum_filter1d(phase_flags(hilbert_phase(record.mv), 3.0), 27)
    at = np.minimum(record.beat_s * RATE_HZ, len(near) - 1).astype(int)
    return None, record.beat_s[near[at]], None


def tally(record, t_s, wanted, neither):
    """The right ones, those claimed and those that there are."""
    counts = (record.beat_s >= 10) & ~np.isin(record.classes, list(neither))
    truth = counts & np.isin(record.classes, list(wanted))
    at, near = record.nearest(t_s)
    return len(np.unique(at[near & truth[at]])), counts[at].sum(), truth.sum()


def parts(record, method):
    peak_s, ectopic_s, ventricular_s = method(record)
    if peak_s is not None:
        right, claimed, true = tally(record, peak_s, "NSVFQ", "!")
        yield "peak sensitivity, %", (100 * right, true)
        yield "peak predictivity, %", (100 * right, claimed)
    for name, t_s, wanted in ("ectopic", ectopic_s, "SV"), ("ventricular", ventricular_s, "V"):
        if t_s is not None:
            right, claimed, true = tally(record, t_s, wanted, "!FQ")
            yield f"{name} F1", (2 * right, claimed + true)


def made_up():
    early = list(range(20, 280, 13))
    rr_ms, classes = beats_simulate.with_early(beats_simulate.sinus(300), early), np.full(300, "N")
    classes[early[::2]], classes[early[1::2]] = "V", "S"
    mv = beats_simulate.ecg(rr_ms, ventricular=early[::2])
    return ecg_data.Ecg("", mv, rr_ms.cumsum() / 1000, classes)


def left_out(data, records):
    """All four networks are fitted without the people who are scored."""
    lists = beats_data.with_variations(beats_data.read_all(data))
    for rest, people in beats_data.folds(ecg_data.with_variations(records)):
        networks = ecg.fit(rest, beats.fit([each for each in lists if each.person not in people]))
        for record in records:
            if record.person in people:
                yield from parts(record, ours(networks))


def main(argument):
    records = [made_up()] if argument == "--short" else ecg_data.read_all(Path(argument))

    def column(method):
        return [part for record in records for part in parts(record, method)]

    columns = {"ours": column(ours(None))}
    if argument != "--short":
        columns["ours, left out"] = left_out(Path(argument), records)
    peers = {"sleepecg": by_sleepecg, "NeuroKit2": by_neurokit, "the paper's rule": by_the_paper}
    print_table(columns | {name: column(method) for name, method in peers.items()})


if __name__ == "__main__":
    main(sys.argv[-1])
