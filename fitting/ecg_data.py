"""Labelled ECGs, and simulated variations on them."""

from typing import NamedTuple

import numpy as np
from scipy import signal

from fitting.beats_data import beat_labels, rhythm_at
from stream_drivers.readings import Channel, series
from stream_engine.kernels.ecg_filter import RATE_HZ

SW = [0.5]
TOLERANCE_S = 0.15  # between a beat found and its label


class Ecg(NamedTuple):
    person: str
    mv: np.ndarray  # at `RATE_HZ`
    beat_s: np.ndarray
    classes: np.ndarray  # N, S, V, F or Q; "!" in ventricular flutter, which counts neither way
    simulated: bool = False

    @property
    def readings(self):
        return series(Channel.ECG_MV, np.arange(len(self.mv)) / RATE_HZ, self.mv)

    def nearest(self, t_s):
        """The labelled beat nearest to each time, and whether it is near enough to be that beat."""
        at = np.interp(t_s, self.beat_s, np.arange(len(self.beat_s))).round().astype(int)
        return at, np.abs(self.beat_s[at] - t_s) <= TOLERANCE_S


def read(path):
    beat_s, classes = beat_labels(path)
    classes[rhythm_at(path, beat_s) == "VFL"] = "!"
    return Ecg(path.stem, np.fromfile(path, "<i2") / 1000, beat_s, classes)


def read_all(data):
    return [read(path) for path in sorted(data.glob("beats/ecg/*.dat"))]


def noise(count, rng):
    """Bursts of muscle noise and of electrode motion, with a deviation of up to about 1."""
    total = np.zeros(count)
    for band_hz in (15, 60), (1, 8), (3, 20):
        band = signal.butter(2, band_hz, "bandpass", fs=RATE_HZ, output="sos")
        hiss = signal.sosfilt(band, rng.normal(size=count))
        knots = np.arange(0, count, rng.uniform(0.5, 4) * RATE_HZ)
        loudness = np.interp(np.arange(count), knots, rng.random(len(knots)) ** 8)
        total += rng.random() * loudness * hiss / hiss.std()
    return total


def as_another_lead(analytic, rng):
    mv = (analytic * np.exp(1j * rng.uniform(-1.2, 1.2))).real
    return signal.lfilter([1, -rng.uniform(-0.5, 0.6)], 1, mv)


def varied(ecg, rng):
    """The same heart, faster or slower, as other leads might show it, in noise."""
    up = rng.integers(15, 25)
    mv = signal.resample_poly(ecg.mv - ecg.mv.mean(), up, 20)
    analytic = signal.hilbert(mv, 2**19)[: len(mv)]
    mv = as_another_lead(analytic, rng)
    if rng.random() < SW[0]:  # normal beats can change shape too, with posture or conduction
        switches = rng.random(len(mv)) < 1 / (rng.choice([4, 15, 60]) * RATE_HZ)
        share = np.convolve(switches.cumsum() % 2, np.ones(32) / 32, "same")
        mv += share * (as_another_lead(analytic, rng) - mv)
    knots = np.arange(0, len(mv), 3 * RATE_HZ)
    mv *= np.interp(np.arange(len(mv)), knots, rng.lognormal(0, rng.uniform(0, 0.25), len(knots)))
    size_mv = np.percentile(np.abs(mv - signal.medfilt(mv, 27)), 99)
    mv += 0.5 * size_mv * noise(len(mv), rng)
    return ecg._replace(mv=mv, beat_s=ecg.beat_s * up / 20, simulated=True)


def with_variations(ecgs, copies=3, seed=0):
    rng = np.random.default_rng(seed)
    return [*ecgs, *(varied(ecg, rng) for ecg in ecgs for _ in range(copies))]
