"""Labelled lists of RR intervals, and simulated variations on them."""

from typing import NamedTuple

import numpy as np

from stream_engine.kernels.rows import BEAT


class Recording(NamedTuple):
    """Each array has a value for each interval. In the truths, NaN counts neither way."""

    name: str
    group: str
    person: str
    rr_ms: np.ndarray
    early: np.ndarray  # 1 if the beat that ends it is ectopic
    irregular: np.ndarray  # 1 in atrial fibrillation
    extra: np.ndarray  # 1 if the sensor made the beat up

    @property
    def beats(self):
        beats = np.zeros(len(self.rr_ms), BEAT)
        beats["rr_ms"], beats["beat_s"] = self.rr_ms, self.rr_ms.cumsum() / 1000
        beats["known_s"], beats["shape"], beats["follows"] = np.ceil(beats["beat_s"]), -1, True
        return beats


def beat_labels(path):
    """The time and the class of each beat of a record."""
    table = np.genfromtxt(path.with_suffix(".labels.tsv"), names=True, dtype=None)
    return table["beat_s"], table["class"]


def rhythm_at(path, t_s):
    """PhysioNet's code for the rhythm of a record at each time."""
    table = np.genfromtxt(path.with_suffix(".rhythm.tsv"), names=True, dtype=None, ndmin=1)
    return table["rhythm"][np.maximum(table["start_s"].searchsorted(t_s, "right") - 1, 0)]


def read(path):
    group, rr_ms = path.parent.name, np.loadtxt(path)
    early, irregular, extra = np.zeros((3, len(rr_ms)))
    if group in ("af", "arrhythmia"):
        rhythm = rhythm_at(path, rr_ms.cumsum() / 1000)
        irregular[rhythm == "AFIB"] = 1
        irregular[np.isin(rhythm, ["AFL", "VFL", "J"])] = np.nan
        early[:] = np.nan
    if group == "arrhythmia":
        classes = beat_labels(path)[1][1:]
        told = (irregular == 0) & ~np.isin(classes, ["F", "Q"])
        early[told] = np.isin(classes[told], ["S", "V"])
    if path.parent.parent.name == "bouts":  # in sinus rhythm, but nobody has labelled the beats
        # Take for normal the young at rest, and any beat that no longer interval follows.
        group, young = "unlabelled", "y" in path.stem[-4:]
        early[:-1] = np.where(young | (rr_ms[1:] < 1.04 * rr_ms[:-1]), 0, np.nan)
    person = path.stem if group == "unlabelled" else path.stem.replace("_", "-").split("-")[0]
    return Recording(path.stem, group, person, rr_ms, early, irregular, extra)


def read_all(data):
    folders = [f"beats/{name}" for name in ("arrhythmia", "af", "rest", "exercise")]
    folders += [f"bouts/{name}" for name in ("rest", "ramp", "workout")]
    return [read(path) for folder in folders for path in sorted(data.glob(f"{folder}/*.txt"))]


def rescaled(recording, rng):
    """The same beats at another rate, with their swings made larger or smaller."""
    log_ms = np.log(np.maximum(recording.rr_ms, 1))
    trend = np.convolve(np.pad(log_ms, 15, "edge"), np.ones(31) / 31, "valid")
    calm = recording.group in ("rest", "exercise")
    swing = rng.uniform(0.8, 1.5) if calm else rng.uniform(0.7, 1.2)
    rr_ms = np.exp(trend + swing * (log_ms - trend)) * rng.uniform(0.85, 1.3)
    return recording._replace(group=f"rescaled {recording.group}", rr_ms=rr_ms.round())


def with_breathing(recording, rng):
    """A clean recording with the deep, quick swings of a fit person's breathing at rest."""
    count = len(recording.rr_ms)
    beats_a_breath = 2.8 + 5 * rng.random() ** 2
    phase = np.cumsum(2 * np.pi / beats_a_breath * rng.lognormal(0, 0.2, count))
    depth = rng.uniform(0.02, 0.12) * np.repeat(rng.lognormal(0, 0.3, count), 6)[:count]
    swing = depth * (np.sin(phase) + rng.uniform(0, 0.4) * np.sin(2 * phase))
    rr_ms = recording.rr_ms * np.exp(swing) * rng.uniform(1, 1.4)
    return recording._replace(group="breathing", rr_ms=rr_ms.round())


def with_ectopy(recording, rng):
    """A clean recording with one simulated heart's early beats: lone, in patterns and in runs."""
    rr_ms, early = recording.rr_ms.copy(), recording.early.copy()
    coupling, jitter = rng.uniform(0.55, 0.9), rng.uniform(0.01, 0.08)
    gap, repeat = 1 + 40 * rng.random() ** 3, rng.random() ** 0.5
    run_on, run = rng.random() ** 2 * 0.5, rng.choice([2, 2, 5, 30])
    resets, period = rng.random() < 0.4, rng.integers(0, 3)
    at = rng.integers(1, 20)
    while at < len(rr_ms) - 3:
        sinus_ms = np.median(recording.rr_ms[at - 1 : at + 2])
        count = 1 + (rng.random() < run_on) * rng.geometric(1 / (run - 1))
        count = min(count, len(rr_ms) - 1 - at)
        shares = np.minimum(coupling * np.exp(rng.normal(0, jitter, count)), 0.93)
        shares[1:] = np.minimum(shares[1:], 0.8) * rng.uniform(0.75, 1)
        rr_ms[at : at + count], early[at : at + count] = np.maximum(shares * sinus_ms, 250), 1
        at += count
        # An atrial beat resets the sinus node; after a ventricular one it keeps its time.
        rr_ms[at] += rng.uniform(0, 0.2) * sinus_ms if resets else (1 - shares[-1]) * sinus_ms
        at += 1 + (period if rng.random() < repeat else rng.geometric(1 / gap))
    return recording._replace(group="ectopy", rr_ms=rr_ms.round(), early=early)


def with_faults(recording, rng, every=40):
    """A clean recording with beats dropped and added, and the indices of the intervals to flag."""
    intervals, missed, extra = [], [], []
    rest, due = iter(recording.rr_ms), every
    for rr_ms in rest:
        if len(intervals) < due or len(intervals) > len(recording.rr_ms) - every // 2:
            intervals.append(rr_ms)
            continue
        due += rng.integers(every // 2, 3 * every // 2)
        if rng.random() < 0.5:
            missed.append(len(intervals))
            intervals.append(rr_ms + next(rest, rr_ms))
        else:
            extra.append(len(intervals))
            part_ms = round(rng.uniform(0.3, 0.7) * rr_ms)
            intervals += part_ms, rr_ms - part_ms
    truths = np.zeros((3, len(intervals)))
    truths[-1, extra] = 1
    faulty = Recording(recording.name, "faults", recording.person, np.array(intervals), *truths)
    return faulty, missed, extra


def with_fibrillation(recording, rng):
    """A clean recording with episodes of independent intervals, skewed to the long side."""
    count, skew = len(recording.rr_ms), rng.uniform(2, 12)
    swings = rng.uniform(0.14, 0.28) * (rng.gamma(skew, size=count) - skew) / np.sqrt(skew)
    rr_ms = np.median(recording.rr_ms) * rng.uniform(0.6, 1.1) * (1 + swings)
    irregular = np.arange(count) // rng.integers(60, 110) % 2.0
    rr_ms = np.where(irregular, np.maximum(rr_ms, 260).round(), recording.rr_ms)
    return recording._replace(group="fibrillation", rr_ms=rr_ms, irregular=irregular)


def with_variations(recordings, seed=0):
    """The recordings, then what is simulated from each. A variation keeps its person."""
    rng, more = np.random.default_rng(seed), []
    for recording in recordings:
        if recording.group != "unlabelled":
            more.append(rescaled(recording, rng))
        if recording.group in ("rest", "exercise"):
            more.append(with_faults(recording, rng, rng.choice([8, 16, 40]))[0])
            for first in range(0, len(recording.rr_ms) - 60, 500):
                part = (values[first : first + 300] for values in recording[3:])
                piece = Recording(*recording[:3], *part)
                changes = with_ectopy, with_breathing, with_breathing, with_fibrillation
                more += [change(piece, rng) for change in changes]
    return [*recordings, *more]


def folds(recordings, count=4):
    """For each fold, the recordings to fit on and the people who are left out of them."""
    people = list(dict.fromkeys(each.person for each in recordings))
    for fold in range(count):
        left_out = set(people[fold::count])
        yield [each for each in recordings if each.person not in left_out], left_out
