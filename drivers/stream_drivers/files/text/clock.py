"""A table's column of time, as seconds: numbers in any unit, clock times, or dates."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

import numpy as np

from stream_drivers.errors import UserError
from stream_drivers.files.hints import Hints
from stream_drivers.files.text import dates
from stream_drivers.files.text.cells import Cells
from stream_drivers.files.timeline import in_order
from stream_drivers.readings import Floats

_SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0}
_UNIX_S = (9.5e8, 4e9)  # 2000 to 2096
_SPREADSHEET_DAYS = (32_000, 73_000)
_DAY_S, _HOUR_S = 86400.0, 3600.0
_LEAST_RESTART_S = 10.0
_MAX_BAD_DATES = 1000


# With no unit named, the step between rows gives it: by kind of table, the believable steps.
_STEPS = {
    "hr": {"s": (0.05, 120.0), "ms": (200.0, 60_000.0), "min": (0.016, 0.0175)},
    "power": {"s": (0.05, 120.0), "ms": (200.0, 60_000.0), "min": (0.016, 0.022)},
    "rr": {"s": (0.05, 60.0), "ms": (100.0, 60_000.0), "min": (0.001, 0.04)},
    "ecg": {"s": (5e-5, 0.03), "ms": (1.5, 30.0), "us": (900.0, 3e4), "ns": (9e5, 3e7)},
}


@dataclass(frozen=True, eq=False)
class Clock:
    t_s: Floats  # NaN in a row that has no time
    is_dated: bool = False  # its times are Unix times
    warning: str = ""  # that the day is in doubt

    @cached_property
    def step_s(self) -> float:
        return typical_step(self.t_s)

    @cached_property
    def ticks(self) -> bool:
        """Whether it tells rows apart, as a bare date or a time with no seconds does not."""
        steps = np.diff(self.t_s[:1000][np.isfinite(self.t_s[:1000])])
        return bool(steps.all() or self.step_s < 59)


def read(cells: Cells, unit: str, hints: Hints, kind: str) -> Clock:
    """`kind` is what the table is mainly of: "hr", "power", "rr" or "ecg"."""
    sample = cells.sample()
    if not sample:
        return Clock(np.full(len(cells), np.nan))
    if dates.unix_s(sample[0], "dmy") is not None and re.search(r"\d[-/T: ]|\..*\.", sample[0]):
        return _dated(cells, sample[0], hints)
    if sum(":" in text for text in sample) > len(sample) / 2:
        return _undated(cells, sample, unit, kind)
    return _counted(cells.numbers, unit, hints.time_unit, kind)


def typical_step(t_s: Floats) -> float:
    """The usual step between the first distinct times; NaN if there is none."""
    head = t_s[:400]
    steps = np.diff(np.sort(head[np.isfinite(head)]))
    steps = np.sort(steps[steps > 0])
    return float(steps[(len(steps) - 1) // 2]) if len(steps) else np.nan


def _counted(values: Floats, unit: str, hint: str | None, kind: str) -> Clock:
    head = values[:400][np.isfinite(values[:400])]
    if not len(head):
        return Clock(values)
    level, step = np.sort(head)[len(head) // 2], typical_step(values)
    for name in [unit] if unit in _SECONDS else ["s", "ms", "us", "ns"]:
        if _UNIX_S[0] < level * _SECONDS[name] < _UNIX_S[1]:
            return Clock(values * _SECONDS[name], is_dated=True)
    if not unit and _SPREADSHEET_DAYS[0] < level < _SPREADSHEET_DAYS[1] and not step > 1e-3:
        day = datetime(1899, 12, 30) + timedelta(days=int(level))
        return Clock(np.round((values - int(level)) * _DAY_S, 3) + day.timestamp(), is_dated=True)
    if unit not in _SECONDS:
        step *= len(np.unique(head)) / len(head) if kind == "ecg" else 1  # a stamp a packet
        fits = (
            name for name, (low, high) in _STEPS[kind].items() if not (step < low or step > high)
        )
        if not (unit := hint or next(fits, "")):
            raise UserError(
                f"its times step by {step:g} and have no unit; give --time-unit ms, s, min or h"
            )
    t_s = values * _SECONDS[unit]
    return Clock(_run_on(_unrounded(t_s) if unit in ("min", "h") else t_s, restarts=True))


def _unrounded(t_s: Floats) -> Floats:
    """Whole seconds that were written as minutes, such as 0.017 and 0.033, are whole again."""
    whole = np.round(t_s)
    near = np.abs(t_s - whole) < 0.031
    return np.where(near, whole, t_s) if near[:50][np.isfinite(t_s[:50])].all() else t_s


def _undated(cells: Cells, sample: list[str], unit: str, kind: str) -> Clock:
    """A stopwatch or the time of day."""
    t_s, rests = cells.clocks()
    if re.search(r"[ap]\.?m", sample[0], re.IGNORECASE):
        t_s = t_s * (60 if sample[0].count(":") == 1 else 1) % (_DAY_S / 2)
        known = np.flatnonzero(np.isfinite(t_s))
        afternoon = (rests == rests[known[0]]) == ("p" in sample[0].lower()) if len(known) else 0
        return Clock(_run_on(t_s + afternoon * _DAY_S / 2, restarts=False))
    if (rests == 0).any():
        t_s[rests != 0] = np.nan  # such as a total below the rows
    # Spreadsheets take m:ss for h:mm, and save it as h:mm:00, always or from 24:00 on.
    if sample[0].count(":") == 1:
        t_s[(t_s >= _DAY_S) & (t_s % 60 == 0)] /= 60
    elif kind == "power" and t_s[0] <= 60 == typical_step(t_s) and not (t_s % 60 > 0).any():
        t_s /= 60  # nothing records power once a minute
    return Clock(_run_on(t_s * 60 if unit == "h:mm" else t_s, restarts=True))


def _run_on(t_s: Floats, restarts: bool) -> Floats:
    """Run on where the clock steps back: at midnight, at the hour of an `mm:ss` clock, at the end
    of summer time and, if it `restarts`, where a stopwatch goes back to its start."""
    if in_order(t_s):
        return t_s
    known = np.flatnonzero(np.isfinite(t_s))
    steps = np.diff(t_s[known])
    back = np.flatnonzero(steps < -_LEAST_RESTART_S)
    if not 0 < len(back) <= max(1, len(steps) / 10):  # more is a shuffled table
        return t_s
    jumps, step_s = np.zeros(len(t_s)), np.nan_to_num(typical_step(t_s))
    for at in back.tolist():
        row, step = known[at + 1], steps[at]
        is_edge = at in (0, len(steps) - 1)
        if not is_edge and max(steps[at - 1], steps[at + 1]) > -step / 2:
            continue  # one wild row
        if -_HOUR_S <= step < 60 - _HOUR_S:
            jumps[row] = _HOUR_S
        elif -_DAY_S <= step < 60 - _DAY_S:
            jumps[row] = _DAY_S
        elif is_edge:
            continue
        elif restarts and t_s[row] <= 3 * step_s:
            jumps[row] = step_s - step
        elif -_DAY_S <= step < -_DAY_S / 2:  # a pause over midnight
            jumps[row] = _DAY_S
    return t_s + np.cumsum(jumps)


def _dated(cells: Cells, first: str, hints: Hints) -> Clock:
    """Python reads one date in each run of rows, and the kernel the clock times within the run."""
    clock_s, rests = cells.clocks()
    if first.count(":") == 1 or re.search(r"(?<![:\d])\d\d?:\d\d(Z|\s*[-+]\d\d:\d\d)", first):
        clock_s *= 60
    opens = np.ones(len(cells), bool)
    opens[1:] = ~(np.abs(np.diff(clock_s)) < _HOUR_S / 2) | (rests[1:] != rests[:-1])
    starts = np.flatnonzero(opens)
    lengths = np.diff(np.append(starts, len(cells)))
    within_s = clock_s - clock_s[starts].repeat(lengths)
    within_s[starts] = 0  # a date with no clock is a run of its own
    options = []
    for order in dates.orders(first, hints.date_order):
        t_s = _run_dates(cells, starts.tolist(), order).repeat(lengths) + within_s
        span_s = float(np.fmax.reduce(t_s) - np.fmin.reduce(t_s))
        options.append((np.inf if np.isnan(span_s) else span_s, t_s))
    options.sort(key=lambda option: option[0])  # past midnight, the wrong order leaps a month
    t_s = _run_on(options[0][1], restarts=False)
    if len(options) > 1 and options[1][0] - options[0][0] < _DAY_S:
        return Clock(t_s, True, dates.ambiguous(first))
    return Clock(t_s, is_dated=True)


def _run_dates(cells: Cells, starts: list[int], order: str) -> Floats:
    found, bad = np.full(len(starts), np.nan), 0
    for run, row in enumerate(starts):
        text = cells.text(row)
        if (date_s := dates.unix_s(text, order)) is not None:
            found[run] = date_s
        elif text and (bad := bad + 1) > _MAX_BAD_DATES:
            raise UserError(f"more than {_MAX_BAD_DATES} of its times are no dates: {text[:40]!r}")
    return found
