"""From a file's rows to an `Activity`: one clock, in order, with wild times left out."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from stream_drivers.files.limits import MAX_DURATION_S, check_duration
from stream_drivers.readings import READING, Activity, Channel, Floats, Rows, Sport, merge

Flags = NDArray[np.bool_]

_SPIKE_S = 60.0  # a row this far from both its neighbours, which agree, has a wrong time
_CACHED_ROWS = 4096  # filling a field at a time is quick while the rows stay in the CPU's cache
_MAX_WILD_SHARE = 0.05
_DATES_S = (315532800.0, 4102444800.0)  # 1980 to 2100; anything else is a clock never set
_SPORTS: dict[Sport, tuple[str, ...]] = {
    "cycling": ("bik", "cycl", "ride", "spin", "mtb", "gravel"),
    "running": ("run", "jog", "treadmill", "orienteer"),
    "other": (
        *("swim", "walk", "hik", "row", "ski", "strength", "yoga", "other", "paddl", "kayak"),
        *("ball", "soccer", "hockey", "tennis", "badminton", "squash", "golf", "skat", "boxing"),
        *("danc", "pilates", "circuit", "elliptical", "snowboard"),
    ),
}


@dataclass
class Draft:
    """Readings gathered from one file, on the file's own clock."""

    sport: Sport = "cycling"
    epoch_unix_s: float | None = None  # the date at which that clock read 0
    ecg_hz: float | None = None
    warnings: list[str] = field(default_factory=list)
    first_s: float = np.inf
    last_s: float = -np.inf
    tables: list[tuple[Floats, Mapping[Channel, Floats]]] = field(default_factory=list)

    def sound(self, t_s: Floats) -> Flags:
        """Which rows have a time that can be believed. Refuses a file that is truly too long."""
        known = np.isfinite(t_s)
        times = t_s if known.all() else t_s[known]
        if len(times) < 2 or (in_order(times) and times[-1] - times[0] <= MAX_DURATION_S):
            return known
        steps = np.diff(times)
        wild = np.abs(times - np.sort(times)[(len(times) - 1) // 2]) > MAX_DURATION_S
        if wild.sum() > max(1, _MAX_WILD_SHARE * len(times)):
            check_duration(np.ptp(times))
        before, after = steps[:-1], steps[1:]
        spikes = (np.minimum(abs(before), abs(after)) > _SPIKE_S) & (abs(before + after) < _SPIKE_S)
        if spikes.sum() <= max(1, _MAX_WILD_SHARE * len(times)):  # more is a shuffled table
            wild[1:-1] |= spikes
            backwards = -steps * np.sign(steps.clip(-1, 1).sum()) > _SPIKE_S
            wild[[0, -1]] |= backwards[[0, -1]] & (backwards.sum() == 1) & (spikes.sum() == 0)
        if wild.any():
            self.warnings.append(f"left out {wild.sum()} row(s) whose time is far from the rest")
        known[known] = ~wild
        return known

    def cover(self, t_s: Floats) -> None:
        """Stretch the session over these times."""
        if len(t_s):
            self.first_s = min(self.first_s, float(t_s.min()))
            self.last_s = max(self.last_s, float(t_s.max()))

    def add_table(self, t_s: Floats, columns: Mapping[Channel, Floats]) -> None:
        """Add rows with several channels, in which NaN is an empty cell."""
        self.cover(t_s)
        self.tables.append((t_s, columns))

    def add_beats(self, t_s: Floats, rr_ms: Floats, breaks: Flags | None = None) -> None:
        """Add intervals at the beats that end them. `breaks` marks the first after a dropout."""
        if breaks is not None and breaks.any():
            self.tables.append((t_s[breaks], {Channel.RR_BREAK: np.zeros(breaks.sum())}))
        self.tables.append((t_s, {Channel.RR_MS: rr_ms}))

    def add_list(self, rr_ms: Floats) -> None:
        """Add intervals that have no times: they follow each other from 0."""
        t_s = np.cumsum(rr_ms) / 1000
        self.cover(np.append(t_s[-1:], 0.0))
        self.add_beats(t_s, rr_ms)

    def activity(self) -> Activity:
        """The session, from the first time covered."""
        readings, duration_s, start_s = np.zeros(0, READING), 0.0, self.epoch_unix_s
        if self.first_s <= self.last_s:
            check_duration(self.last_s - self.first_s)
            parts = [_rows(t_s - self.first_s, columns) for t_s, columns in self.tables]
            is_in_order = len(parts) == 1 and in_order(self.tables[0][0])
            readings = parts[0] if is_in_order else merge(parts)
            check_duration(readings["t_s"][-1] if len(readings) else 0)
            duration_s = round(self.last_s - self.first_s, 6)
            start_s = None if start_s is None else float(start_s + self.first_s)
        if start_s is not None and not _DATES_S[0] < start_s < _DATES_S[1]:
            start_s = None
        warnings = tuple(self.warnings)
        return Activity("", readings, duration_s, self.sport, start_s, self.ecg_hz, warnings)


def _rows(t_s: Floats, columns: Mapping[Channel, Floats]) -> Rows:
    """A table's cells as readings, row by row."""
    filled = {channel: np.isfinite(values) for channel, values in columns.items()}
    filled = {channel: known for channel, known in filled.items() if known.any()}
    t_s.round(6, out=t_s)  # keeps a whole second whole, whatever unit or epoch the file counts in
    rows = np.empty((len(t_s), len(filled)), READING)
    for first in range(0, len(t_s), _CACHED_ROWS):
        some = slice(first, first + _CACHED_ROWS)
        rows[some].view(np.uint8).fill(0)
        for cells, channel in zip(rows[some].T, filled, strict=True):
            cells["t_s"], cells["channel"], cells["value"] = (
                t_s[some],
                channel,
                columns[channel][some],
            )
    if all(known.all() for known in filled.values()):
        return rows.ravel()
    return rows.take(np.flatnonzero(np.column_stack(list(filled.values()))))


def in_order(t_s: Floats) -> bool:
    return bool((t_s[1:] >= t_s[:-1]).all())


def sport_named(name: str) -> Sport:
    """The sport that an app's word for it means. An unknown word says nothing, so it is cycling."""
    name = name.lower()
    return next((s for s, words in _SPORTS.items() if any(w in name for w in words)), "cycling")


def has_signal(activity: Activity) -> bool:
    """Whether there is heart rate, beats, ECG or power. A column of zeros is an absent sensor."""
    channel, value = activity.readings["channel"], activity.readings["value"]
    signals = (Channel.HR_BPM, Channel.POWER_W, Channel.RR_MS)
    return activity.ecg_hz is not None or any(
        ((channel[:rows] == signal) & (value[:rows] > 0)).any()
        for rows in (100, None)  # the first few nearly always settle it
        for signal in signals
    )
