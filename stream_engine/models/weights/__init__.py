"""Fitted constants. Each file is written by the script of the same subject in `fitting/`."""

import functools
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

FOLDER = Path(__file__).parent


@functools.cache
def load(name: str) -> NDArray[Any]:
    """The array in `<name>.npy`, shared by every athlete: never write to it."""
    return np.ascontiguousarray(np.load(FOLDER / f"{name}.npy"))
