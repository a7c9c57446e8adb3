"""Rows in time, in bounded memory."""

import math
import random
from array import array

import numpy as np

from stream_drivers.readings import Floats

OLDER_ROWS = 600  # all before the recent rows are averaged down to this many
SPARE_ROWS = 400, 700  # between thinnings; it varies, or a whole club would thin on one tick


class Series:
    """The first column is time, and NaN is a value unknown. Append with `values.fromlist`."""

    def __init__(self, columns: int, recent_rows: int) -> None:
        self.values = array("f")
        most_rows = recent_rows + OLDER_ROWS + random.randint(*SPARE_ROWS)
        self.limit = most_rows * columns  # of `values`, at which to `thin`
        self._columns, self._recent_rows = columns, recent_rows

    def rows(self, first: int = 0) -> Floats:
        """From this row on; a negative one counts from the end."""
        values = np.array(self.values[first * self._columns :], float)
        return values.reshape(-1, self._columns).round(3)

    def thin(self) -> None:
        """Average the older rows over spans that double as the ride goes on."""
        older, recent = np.split(self.rows(), [-self._recent_rows])
        span_s = 2 ** math.ceil(math.log2(max(np.ptp(older[:, 0]) / OLDER_ROWS, 1)))
        _, starts = np.unique(np.maximum.accumulate(older[:, 0]) // span_s, return_index=True)
        sums = np.add.reduceat(np.nan_to_num(older), starts)
        counts = np.add.reduceat(np.isfinite(older), starts, dtype=int)
        means = sums / np.where(counts, counts, np.nan)
        self.values = array("f", np.vstack([means, recent]).astype(np.float32).tobytes())
