"""Least squares as the seconds come: the sums that a session teaches, and today's weights.

Sums are the upper triangle of Σ z zᵀ, with z = (1, terms…, heart rate).
"""

import math

import numpy as np

from stream_drivers.jit import kernel, vector_kernel
from stream_drivers.readings import Floats
from stream_engine.kernels.power_terms import FORMULA_1_TERMS, FORMULA_2_TERMS, TERMS

JUMP_BPM = 15.0  # no heart changes by more in a second
SETTLE_S = 10  # how long a strap is doubted after such a jump
FROZEN_S = 90  # a failing strap may repeat one value; no heart does for this long

FIT_FIELDS = [
    ("bank_sums", "f8", (TERMS + 2, TERMS + 2)),
    ("formula_1_sums", "f8", (FORMULA_1_TERMS + 2, FORMULA_1_TERMS + 2)),
    ("formula_2_sums", "f8", (FORMULA_2_TERMS + 2, FORMULA_2_TERMS + 2)),
    ("last_bpm", "f8"),
    ("same_s", "i8"),
    ("doubted_s", "i8"),
    ("weights", "f8", (TERMS,)),  # today's
    ("known", "f8", (TERMS, TERMS + 1)),  # the normal equations [A | b] before today
    ("equations", "f8", (TERMS, TERMS + 1)),
]


@kernel
def believable(s: np.void, hr_bpm: float) -> bool:
    """Whether the strap seems to be following a heart. Call it once a second."""
    s["same_s"] = s["same_s"] + 1 if hr_bpm == s["last_bpm"] else 0
    s["doubted_s"] = SETTLE_S if abs(hr_bpm - s["last_bpm"]) > JUMP_BPM else s["doubted_s"] - 1
    s["last_bpm"] = hr_bpm
    return bool(not math.isnan(hr_bpm) and s["same_s"] < FROZEN_S and s["doubted_s"] <= 0)


@vector_kernel
def add(sums: Floats, terms: Floats, hr_bpm: float) -> None:
    last = len(terms) + 1
    sums[0, 0] += 1
    sums[0, last] += hr_bpm
    sums[last, last] += hr_bpm * hr_bpm
    for i in range(len(terms)):
        term = terms[i]
        sums[0, i + 1] += term
        sums[i + 1, last] += term * hr_bpm
        for j in range(len(terms)):  # a whole row vectorises better than its upper part
            sums[i + 1, j + 1] += term * terms[j]


@kernel
def refit(s: np.void) -> None:
    """Solve for today's weights, from what was known and today's sums about their own means."""
    sums, known, a, weights = s["bank_sums"], s["known"], s["equations"], s["weights"]
    for i in range(TERMS):
        mean = sums[0, i + 1] / sums[0, 0]
        for j in range(i, TERMS + 1):
            a[i, j] = known[i, j] + sums[i + 1, j + 1] - mean * sums[0, j + 1]
    # The prior makes A positive definite, so elimination needs no pivoting.
    for k in range(TERMS):
        for i in range(k + 1, TERMS):
            factor = a[k, i] / a[k, k]
            for j in range(i, TERMS + 1):
                a[i, j] -= factor * a[k, j]
    for i in range(TERMS - 1, -1, -1):
        rest = a[i, TERMS]
        for j in range(i + 1, TERMS):
            rest -= a[i, j] * weights[j]
        weights[i] = rest / a[i, i]
