"""Recordings for fitting and scoring the bout tracker, and a way to run it over one.

A folder of bouts holds lists of RR intervals and an `index.tsv` with the columns `file`, `set` and
`expect` (`bout`, `ramp`, `none` or `any`); for a `bout`, also a reference fit in columns named as
the parameters, and any known truth as `true_<parameter>`. docs/bouts.md gives the public sources.
"""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from stream_engine.kernels.dual_logistic import PARAMS, as_params, landmarks
from stream_engine.kernels.rows import BEAT, BLOCK_S, SECOND
from stream_engine.models.bouts import BoutMemory, BoutTracker


class Recording(NamedTuple):
    seconds: np.ndarray  # `SECOND` rows, whose `beats_end` counts from the start
    beats: np.ndarray
    kind: str = ""
    person: str = ""
    expect: str = "any"
    reference: tuple | None = None
    truth: tuple | None = None

    def clean(self):
        """Times in s and intervals in ms, without odd beats; from heart rate if there are none."""
        if not len(self.beats):
            known = self.seconds[self.seconds["hr_bpm"] > 0]
            return known["t_s"], 60000 / known["hr_bpm"]
        rr_ms = self.beats["rr_ms"]
        usual_ms = median_filter(rr_ms, 11, mode="mirror")
        kept = (abs(rr_ms - usual_ms) <= 0.2 * usual_ms) & (rr_ms >= 300) & (rr_ms <= 2000)
        return self.beats["beat_s"][kept], rr_ms[kept]

    def medians_ms(self, ends_s):
        """The median clean interval of the 10 s before each of these times, or NaN."""
        t_s, rr_ms = self.clean()
        first, last = np.searchsorted(t_s, ends_s - 10), np.searchsorted(t_s, ends_s)
        index = first[:, None] + np.arange(max(last - first, default=0) + 1)
        ranked = np.sort(np.where(index < last[:, None], rr_ms.take(index, mode="clip"), np.nan))
        middle = np.maximum(np.c_[last - first - 1, last - first] // 2, 0)
        return np.take_along_axis(ranked, middle, axis=1).mean(axis=1)

    def span_s(self):
        """When the reference curve has made 10% of its drop, and 90% of its rise."""
        marks = landmarks(self.reference, 0.0, len(self.seconds) / 60)
        return 60 * marks.onset_min, 60 * marks.recovered_min


def from_heart_rate(hr_bpm, power_w=np.nan, **labels):
    seconds = np.zeros(len(hr_bpm), SECOND)
    seconds["t_s"], seconds["hr_bpm"], seconds["power_w"] = range(len(hr_bpm)), hr_bpm, power_w
    return Recording(seconds, np.zeros(0, BEAT), **labels)


def from_intervals(rr_ms, **labels):
    beats = np.zeros(len(rr_ms), BEAT)
    beats["beat_s"], beats["rr_ms"] = np.cumsum(rr_ms) / 1000, rr_ms
    recording = from_heart_rate(np.full(int(beats["beat_s"][-1]) + 1, np.nan), **labels)
    seconds = recording.seconds
    seconds["beats_end"] = np.searchsorted(beats["beat_s"], seconds["t_s"], "right")
    return recording._replace(beats=beats)


def read(folder):
    """Every recording in a folder of bouts."""
    with Path(folder, "index.tsv").open(encoding="utf-8") as index:
        for row in csv.DictReader(index, delimiter="\t"):
            reference, truth = (
                as_params([row[start + name] for name in PARAMS]) if row.get(start + "c") else None
                for start in ("", "true_")
            )
            yield from_intervals(
                np.loadtxt(Path(folder, row["file"])),
                kind=row["set"],
                person=row["file"].split("-")[0] if row["set"] == "posture" else row["file"],
                expect=row["expect"],
                reference=reference,
                truth=truth,
            )


def blocks(recording, size_s=BLOCK_S):
    """The arguments of each call to `BoutTracker.update`."""
    taken = 0
    for start in range(0, len(recording.seconds), size_s):
        seconds = recording.seconds[start : start + size_s].copy()
        seconds["beats_end"] -= taken
        count = int(seconds["beats_end"][-1])
        yield seconds, recording.beats[taken : taken + count]
        taken += count


def run(recording, size_s=BLOCK_S, tracker=None):
    """The tracker's messages, and its row for each second."""
    tracker, messages, rows = tracker or BoutTracker(BoutMemory()), [], []
    for seconds, beats in blocks(recording, size_s):
        tracker.update(seconds, beats)
        messages += tracker.messages()
        rows.append(tracker.rows[: len(seconds)].copy())
    tracker.close()
    return messages + tracker.messages(), np.concatenate(rows)
