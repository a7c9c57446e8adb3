"""Labelled ECGs, and simulated variations on them."""

from typing import NamedTuple

import numpy as np
from scipy import signal

from fitting.beats_data import beat_labels, rhythm_at
from stream_drivers.readings import Channel, series
from stream_engine.kernels.ecg_filter import RATE_HZ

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
        knots = np.arange(0, count, rng.uniform(0.5, 4) * RATE_HZ)
        loudness = np.interp(np.arange(count), knots, rng.random(len(knots)) ** 8)
        total += rng.random() * loudness * hiss(band_hz, count, rng)
    return total


def as_another_lead(analytic, most_rad, rng):
    mv = (analytic * np.exp(1j * rng.uniform(-most_rad, most_rad))).real
    return signal.lfilter([1, -rng.uniform(-0.5, 0.6)], 1, mv)


def hiss(band_hz, count, rng):
    band = signal.butter(2, band_hz, "bandpass", fs=RATE_HZ, output="sos")
    filtered = signal.sosfilt(band, rng.normal(size=count))
    return filtered / filtered.std()


def with_lost_contact(ecg, size_mv, rng):
    """The ECG with a few stretches of nothing but noise."""
    mv, kept = ecg.mv.copy(), np.ones(len(ecg.beat_s), bool)
    for start_s in rng.uniform(0, ecg.beat_s[-1] - 30, 3):
        end_s, low_hz = start_s + rng.uniform(5, 25), rng.uniform(0.5, 4)
        stretch = mv[int(start_s * RATE_HZ) : int(end_s * RATE_HZ)]
        band_hz = low_hz, low_hz + rng.choice([4, 8, 16, 50])
        stretch[:] = size_mv * rng.lognormal(-0.7, 0.8) * hiss(band_hz, len(stretch), rng)
        kept &= (ecg.beat_s < start_s) | (ecg.beat_s > end_s)
    return ecg._replace(mv=mv, beat_s=ecg.beat_s[kept], classes=ecg.classes[kept])


def with_resized_ectopy(ecg, rng):
    """The signal with its ventricular beats larger or smaller."""
    ventricular = np.zeros(len(ecg.mv))
    ventricular[(ecg.beat_s[ecg.classes == "V"] * RATE_HZ).astype(int)[:-1]] = 1
    swell = np.convolve(ventricular, signal.windows.tukey(41), "same").clip(max=1)
    return ecg.mv + (ecg.mv - signal.medfilt(ecg.mv, 101)) * swell * (rng.lognormal(0, 0.4) - 1)


def varied(ecg, rng):
    """The same heart, faster or slower, as other leads might show it, in noise."""
    up = rng.integers(15, 25)
    mv = signal.resample_poly(with_resized_ectopy(ecg, rng) - ecg.mv.mean(), up, 20)
    analytic = signal.hilbert(mv, 2**19)[: len(mv)]
    mv = as_another_lead(analytic, 1.2, rng)
    if rng.random() < 0.5:  # normal beats can change shape too, with posture or conduction
        switches = rng.random(len(mv)) < 1 / (rng.choice([4, 15, 60]) * RATE_HZ)
        share = np.convolve(switches.cumsum() % 2, np.ones(32) / 32, "same")
        mv += share * (as_another_lead(analytic, np.pi, rng) - mv)
    knots = np.arange(0, len(mv), 3 * RATE_HZ)
    mv *= np.interp(np.arange(len(mv)), knots, rng.lognormal(0, rng.uniform(0, 0.25), len(knots)))
    size_mv = np.percentile(np.abs(mv - signal.medfilt(mv, 27)), 99)
    mv += 0.5 * size_mv * noise(len(mv), rng)
    return with_lost_contact(
        Ecg(ecg.person, mv, ecg.beat_s * up / 20, ecg.classes, True), size_mv, rng
    )


def with_variations(ecgs, copies=4, seed=0):
    rng = np.random.default_rng(seed)
    return [*ecgs, *(varied(ecg, rng) for ecg in ecgs for _ in range(copies))]
