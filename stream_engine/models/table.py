"""All the models' rows as one table, and the `state` messages that are read from it."""

from operator import itemgetter
from typing import Any

import numpy as np

from stream_drivers.readings import Floats, Rows
from stream_engine.kernels.rows import BLOCK_S
from stream_engine.kernels.table import join
from stream_engine.messages import Message, State
from stream_engine.models.beats import RHYTHMS

_FIELDS = State.__struct_fields__
NUMBERS = _FIELDS[len(Message.__struct_fields__) : _FIELDS.index("beats_s")]


class Table:
    def __init__(self, *parts: Rows) -> None:
        self.columns = [name for part in parts for name in part.dtype.names or ()]
        self._parts = tuple(part.view(np.float64).reshape(BLOCK_S, -1) for part in parts)
        self._values = np.empty((BLOCK_S, len(self.columns)))
        self._numbers = self._picker(*NUMBERS)
        self._others = self._picker("t_s", "live", "beats_end", "rhythm", "hr_zone", "power_zone")

    def _picker(self, *names: str) -> "itemgetter[Any]":
        return itemgetter(*map(self.columns.index, names))

    def values(self, count: int) -> Floats:
        """The last block's `count` seconds, with a column for each of `columns`."""
        values = self._values[:count]
        join(self._parts, values)
        return values

    def states(self, count: int, beats: Rows, silent_too: bool) -> list[State]:
        """A `state` for each of the last block's seconds in which a sensor was live."""
        states, first = [], 0
        beat_rows = beats.tolist()
        for row in self.values(count).tolist():
            row = [value if value == value else None for value in row]
            t_s, live, beats_end, rhythm, hr_zone, power_zone = self._others(row)
            if live or silent_too:
                new, first = beat_rows[first : int(beats_end)], int(beats_end)
                state = State(  # type: ignore[call-arg]
                    *("", "", 0, t_s, None),
                    *self._numbers(row),
                    [beat[0] for beat in new],
                    [beat[1] if beat[1] == beat[1] else None for beat in new],
                    *RHYTHMS[int(rhythm)],
                    hr_zone and int(hr_zone),
                    power_zone and int(power_zone),
                )
                states.append(state)
        return states
