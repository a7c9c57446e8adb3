"""The fitted networks that read beats and ECGs."""

import functools

import numpy as np

from stream_drivers.readings import Rows
from stream_engine.kernels.network import Floats32
from stream_engine.models import weights

FILES = {
    "rhythm": "beats_rhythm",
    "timing": "beats_timing",
    "peaks": "ecg_peaks",
    "shapes": "ecg_shapes",
}


@functools.cache
def fitted() -> Rows:
    """The networks that ship, shared by every athlete."""
    return pack(**{name: weights.load(file) for name, file in FILES.items()})


def pack(**networks: Floats32) -> Rows:
    """Networks as the fields of one row, which kernels pass on without counting references."""
    row = np.zeros(1, [(name, "f4", networks[name].shape) for name in FILES])
    for name in FILES:
        row[name] = networks[name]
    return row
