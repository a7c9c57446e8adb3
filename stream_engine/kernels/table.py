"""Lays the models' rows side by side, as they are published."""

import numpy as np

from stream_drivers.jit import kernel
from stream_drivers.readings import Floats


@kernel
def join(parts: tuple[Floats, ...], table: Floats) -> None:
    """Fill `table` with the columns of all `parts`, to four decimals, and NaN for infinity."""
    first = 0
    for part in parts:
        for row in range(len(table)):
            for column in range(part.shape[1]):
                value = np.rint(part[row, column] * 1e4) / 1e4
                table[row, first + column] = value if np.isfinite(value) else np.nan
        first += part.shape[1]
