"""Readings: the one form in which sensors, simulators and files speak to the engine."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Sport = Literal["cycling", "running", "other"]
Rows = NDArray[np.void]  # a structured array
Floats = NDArray[np.float64]


class Channel(IntEnum):
    """What a reading measures. The numbers are stored in recordings: never reuse one."""

    HR_BPM = 0
    POWER_W = 1
    CADENCE_RPM = 2
    SPEED_M_S = 3
    BALANCE_PERCENT = 4
    RR_MS = 5  # happened at the beat that ends the interval
    RR_BREAK = 6  # beats were lost: the next interval does not follow the last. No value
    CRANK = 7  # happened at a crank event; the value is the turns since the event before
    ECG_MV = 8


class Reading(NamedTuple):
    """One value, which became known at `t_s` and happened `age_s` before that.

    A NaN heart rate, power, cadence, speed or balance withdraws the value before it at once.
    """

    t_s: float
    channel: int
    value: float
    age_s: float = 0.0


READING = np.dtype([("t_s", "<f8"), ("channel", "u1"), ("value", "<f8"), ("age_s", "<f4")])


def series(channel: Channel, t_s: ArrayLike, values: ArrayLike) -> Rows:
    """`READING` rows of one channel."""
    rows = np.zeros(np.size(t_s), READING)
    rows["t_s"], rows["channel"], rows["value"] = t_s, channel, values
    return rows


def merge(parts: Iterable[Rows]) -> Rows:
    """All the rows in order of time; ties keep the order given."""
    rows = np.concatenate([np.zeros(0, READING), *parts])
    return rows.take(np.argsort(rows["t_s"], kind="stable"))


@dataclass(frozen=True)
class Activity:
    """One recorded session, as a file gave it."""

    source: str
    readings: Rows  # `READING` rows in order of time; session time is 0 at the file's first row
    duration_s: float  # to the last row, even one that holds no reading
    sport: Sport = "cycling"
    start_unix_s: float | None = None
    ecg_hz: float | None = None
    warnings: tuple[str, ...] = ()  # such as "cut off"; one line each, without the file's name
