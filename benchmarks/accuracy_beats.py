"""Odd beats and rhythm from RR intervals, beside the peers.

    python -m benchmarks.accuracy_beats DATA | --short

DATA is as for `fitting.beats`. A flag is right if it is on the very beat. Rhythm is judged each
second from the first minute on, but for 30 s after each change. `--short` uses made-up beats.
"""

import itertools
import sys
from collections import defaultdict
from pathlib import Path

import neurokit2
import numpy as np
from river import anomaly

from fitting import beats, beats_simulate
from fitting.beats_data import Recording, folds, read_all, with_ectopy, with_faults, with_variations
from fitting.beats_run import intervals, run
from stream_engine.kernels.rows import EXTRA, IRREGULAR, MISSED, NORMAL, PREMATURE, REGULAR

CLEAN = "rest", "exercise"
THRESHOLD = 0.8  # of a score from HalfSpaceTrees


def ours(networks):
    """A method gives a label for each interval and, if it can, the rhythm in each second."""

    def method(rr_ms):
        result = run(intervals(rr_ms), networks=networks)
        return result.judged["label"], result.rows["rhythm"][:-8]

    return method


def fixpeaks(rr_ms):
    """It reads the future. It often marks the beat after an early one, so that flag is moved."""
    found, _ = neurokit2.signal_fixpeaks(
        np.r_[0, rr_ms.cumsum()].astype(int), 1000, iterative=False
    )
    labels = np.full(len(rr_ms), NORMAL)
    for name in ("ectopic", "longshort", "missed", "extra"):
        for at in np.clip(np.array(found[name], int) - 1, 1, len(rr_ms) - 1):
            if name in ("missed", "extra"):
                labels[at] = MISSED if name == "missed" else EXTRA
            else:
                labels[at - (rr_ms[at - 1] < rr_ms[at])] = PREMATURE
    return labels, None


def steps(rr_ms):
    """Each interval's log ratios to the one before and the one after, scaled to 0 to 1."""
    step = np.clip(0.5 + np.diff(np.log(np.pad(rr_ms, 1, "edge"))) / 2, 0, 1).tolist()
    return [{"into": into, "out": out} for into, out in itertools.pairwise(step)]


def half_space_trees(rr_ms):
    """Short beats with a score above the threshold that suits the arrhythmia records best."""
    model, scores = anomaly.HalfSpaceTrees(seed=0), []
    for x in steps(rr_ms):
        scores.append(model.score_one(x) * (x["into"] < 0.5 < x["out"]))
        model.learn_one(x)
    return np.where(np.array(scores) > THRESHOLD, PREMATURE, NORMAL), None


def malik(rr_ms):
    """An interval 20% shorter than the last."""
    return np.where(np.r_[False, rr_ms[1:] < 0.8 * rr_ms[:-1]], PREMATURE, NORMAL), None


def settled_truth(recording, t_s):
    beat_s = recording.rr_ms.cumsum() / 1000
    changes_s = np.r_[30, beat_s[1:][np.diff(np.nan_to_num(recording.irregular, nan=2)) != 0]]
    unsettled = (t_s < 60) | (t_s - changes_s[changes_s.searchsorted(t_s, "right") - 1] < 30)
    truth = recording.irregular[beat_s[:-1].searchsorted(t_s)]
    return np.where(unsettled, np.nan, truth)


def f1_parts(flagged, truth):
    return 2 * np.sum(flagged & truth), np.sum(flagged) + np.sum(truth)


def share_parts(flags, scale):
    return scale * np.sum(flags), len(flags)


def parts(recording, method):
    """Each figure that a recording bears on, with its numerator and its denominator."""
    labels, rhythm = method(recording.rr_ms)
    if recording.group == "arrhythmia":
        known = ~np.isnan(recording.early)
        yield "ectopic F1", f1_parts(labels[known] == PREMATURE, recording.early[known] == 1)
    if recording.group in CLEAN:
        yield f"false per 1,000, {recording.group}", share_parts(labels >= PREMATURE, 1000)
        faulty, *places = with_faults(recording, np.random.default_rng(len(labels)))
        found = method(faulty.rr_ms)[0]
        for name, label, at in zip(("missed", "extra"), (MISSED, EXTRA), places, strict=True):
            yield f"{name} F1", f1_parts(found == label, np.isin(np.arange(len(found)), at))
    if recording.group == "af":
        inside = settled_truth(recording, recording.rr_ms.cumsum() / 1000) == 1
        yield "flags per 1,000 in fibrillation", share_parts(labels[inside] == PREMATURE, 1000)
    if rhythm is not None and recording.group in ("af", *CLEAN):
        truth = settled_truth(recording, np.arange(len(rhythm)))
        where = "patients" if recording.group == "af" else "healthy people"
        yield "fibrillation called irregular, %", share_parts(rhythm[truth == 1] == IRREGULAR, 100)
        yield (
            f"other rhythms called regular, {where}, %",
            share_parts(rhythm[truth == 0] == REGULAR, 100),
        )


def print_table(columns):
    """Each column is a stream of (figure, (numerator, denominator)), which are summed."""
    totals = defaultdict(lambda: defaultdict(lambda: np.zeros(2)))
    for name, column in columns.items():
        for figure, pair in column:
            totals[figure][name] += pair
    print("| |", " | ".join(columns), "|\n| --- |" + " --- |" * len(columns))
    for figure, row in totals.items():
        cells = (f"{row[name][0] / row[name][1]:.4g}" if row[name][1] else "" for name in columns)
        print(f"| {figure} |", " | ".join(cells), "|")


def made_up():
    rr_ms, zeros = beats_simulate.sinus(1000), np.zeros(1000)
    rest = Recording("", "rest", "", rr_ms, zeros, zeros, zeros)
    ectopy = with_ectopy(rest, np.random.default_rng(0))._replace(group="arrhythmia")
    return [
        ectopy,
        rest,
        rest._replace(group="af", rr_ms=beats_simulate.fibrillation(1000), irregular=zeros + 1),
    ]


def main(argument):
    recordings = made_up() if argument == "--short" else read_all(Path(argument))
    scored = [each for each in recordings if each.group != "unlabelled"]

    def column(method, people=None):
        return [
            part
            for each in scored
            if not people or each.person in people
            for part in parts(each, method)
        ]

    columns = {"ours": column(ours(None))}
    if argument != "--short":
        left_out = (
            column(ours(beats.fit(rest)), people)
            for rest, people in folds(with_variations(recordings))
        )
        columns["ours, left out"] = itertools.chain.from_iterable(left_out)
    peers = {"NeuroKit2": fixpeaks, "HalfSpaceTrees": half_space_trees, "20% rule": malik}
    print_table(columns | {name: column(method) for name, method in peers.items()})


if __name__ == "__main__":
    main(sys.argv[-1])
