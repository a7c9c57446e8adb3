"""Made-up heartbeats and ECGs, for tests and for benchmarks that need no data."""

import numpy as np

# The height in mV, the time and the width in s of each wave of a beat.
NORMAL_WAVES = (
    (0.12, -0.16, 0.02),
    (-0.1, -0.025, 0.008),
    (1, 0, 0.011),
    (-0.2, 0.028, 0.009),
    (0.25, 0.22, 0.04),
)
VENTRICULAR_WAVES = (-1.2, 0, 0.03), (0.3, 0.07, 0.02), (0.5, 0.22, 0.05)


def sinus(count, bpm=70, seed=0):
    """RR intervals in whole ms. Breathing sways them, and less so as the rate rises."""
    rng = np.random.default_rng(seed)
    rr_ms = np.broadcast_to(60000 / np.asarray(bpm, float), count)
    breath = np.sin(np.cumsum(rr_ms / 1000 * rng.normal(1.5, 0.2, count)))
    sway = np.minimum(rr_ms / 1000, 1) ** 2 * (0.04 * breath + rng.normal(0, 0.012, count))
    return np.round(rr_ms * (1 + sway) + rng.normal(0, 1.5, count))


def fibrillation(count, bpm=100, seed=0):
    shares = 0.55 + np.random.default_rng(seed).gamma(4, 0.45 / 4, count)
    return np.round(np.maximum(60000 / bpm * shares, 260))


def with_early(rr_ms, indices, share=0.7):
    """The intervals at `indices` cut to `share`, and the next ones making up for it."""
    rr_ms = rr_ms.copy()
    lost_ms = np.round((1 - share) * rr_ms[indices])
    rr_ms[indices] -= lost_ms
    rr_ms[np.add(indices, 1)] += lost_ms
    return rr_ms


def ecg(rr_ms, rate_hz=130, ventricular=(), seed=0):
    """Samples in mV, with a beat at the end of each interval, on a wandering, noisy baseline."""
    t_s = np.arange(0, rr_ms.sum() / 1000 + 1, 1 / rate_hz)
    mv = 0.15 * np.sin(1.4 * t_s) + np.random.default_rng(seed).normal(0, 0.015, len(t_s))
    for i, beat_s in enumerate(rr_ms.cumsum() / 1000):
        near = slice(*t_s.searchsorted([beat_s - 0.3, beat_s + 0.5]))
        squeeze = min(rr_ms[max(i - 4, 0) : i + 1].mean() / 800, 1) ** 0.6  # of P and T waves
        for height_mv, at_s, width_s in VENTRICULAR_WAVES if i in ventricular else NORMAL_WAVES:
            at_s *= squeeze if abs(at_s) > 0.1 else 1
            mv[near] += height_mv * np.exp(-0.5 * ((t_s[near] - beat_s - at_s) / width_s) ** 2)
    return mv
