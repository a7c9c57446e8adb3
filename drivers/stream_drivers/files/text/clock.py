"""A table's column of time, as seconds: numbers in any unit, clock times, or dates."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from stream_drivers.errors import UserError
from stream_drivers.files.hints import Hints
from stream_drivers.files.text import dates
from stream_drivers.files.text.cells import Cells
from stream_drivers.readings import Floats

_SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0}
_UNIX_S = (6e8, 4e9)  # 1989 to 2096
_SPREADSHEET_DAYS = (32_000, 73_000)
_DAY_S, _HOUR_S = 86400.0, 3600.0
_MAX_BAD_DATES = 1000


class Clock(NamedTuple):
    t_s: Floats  # NaN in a row that has no time
    epoch_unix_s: float | None = None  # the date at which it read 0
    warning: str = ""
    is_wall: bool = False  # it runs on through pauses


def read(cells: Cells, unit: str, hints: Hints, expected_step_s: tuple[float, float]) -> Clock:
    """`expected_step_s` is the range of steps that is believable, which settles a missing unit."""
    sample = cells.sample()
    if not sample:
        return Clock(np.full(len(cells), np.nan))
    if dates.unix_s(sample[0], "dmy") is not None and re.search(r"\d[-/T: ]|\..*\.", sample[0]):
        return _dated(cells, sample[0], hints)
    if sum(":" in text for text in sample) > len(sample) / 2:
        return _undated(cells, sample, unit)
    return _counted(cells.numbers, hints.time_unit or unit, expected_step_s)


def typical_step(t_s: Floats) -> float:
    """The usual step between the first distinct times; NaN if there is none."""
    head = t_s[:400]
    steps = np.diff(np.sort(head[np.isfinite(head)]))
    steps = np.sort(steps[steps > 0])
    return float(steps[(len(steps) - 1) // 2]) if len(steps) else np.nan


def _counted(values: Floats, unit: str, expected_step_s: tuple[float, float]) -> Clock:
    head = values[:400][np.isfinite(values[:400])]
    if not len(head):
        return Clock(values)
    level, step = np.sort(head)[len(head) // 2], typical_step(values)
    for name in [unit] if unit in _SECONDS else ["s", "ms", "us", "ns"]:
        if _UNIX_S[0] < level * _SECONDS[name] < _UNIX_S[1]:
            return Clock(values * _SECONDS[name], 0.0, is_wall=True)
    if unit in _SECONDS:
        t_s = values * _SECONDS[unit]
        return Clock(_unrounded(t_s) if unit in ("min", "h") else t_s)
    if _SPREADSHEET_DAYS[0] < level < _SPREADSHEET_DAYS[1] and step < 1e-3:
        day = datetime(1899, 12, 30) + timedelta(days=int(level))
        return Clock(np.round((values - int(level)) * _DAY_S, 3), day.timestamp(), is_wall=True)
    low, high = expected_step_s
    fits = [name for name in _SECONDS if low <= step * _SECONDS[name] <= high]
    if "s" in fits or np.isnan(step):
        return Clock(values)
    if fits and (fits[0] in ("ms", "us", "ns") or high < 4 * low):
        return Clock(values * _SECONDS[fits[-1] if fits[-1] == "ms" else fits[0]])
    raise UserError(
        f"its times step by {step:g} and have no unit; give --time-unit ms, s, min or h"
    )


def _unrounded(t_s: Floats) -> Floats:
    """Whole seconds that were written as minutes, such as 0.017 and 0.033, are whole again."""
    whole = np.round(t_s)
    near = np.abs(t_s - whole) < 0.031
    return np.where(near, whole, t_s) if near[:50][np.isfinite(t_s[:50])].all() else t_s


def _undated(cells: Cells, sample: list[str], unit: str) -> Clock:
    """A stopwatch or the time of day."""
    t_s, rests = cells.clocks()
    if re.search(r"[ap]\.?m", sample[0], re.IGNORECASE):
        t_s = t_s * (60 if sample[0].count(":") == 1 else 1) % (_DAY_S / 2)
        known = np.flatnonzero(np.isfinite(t_s))
        afternoon = (rests == rests[known[0]]) == ("p" in sample[0].lower()) if len(known) else 0
        return Clock(_unwrapped(t_s + afternoon * _DAY_S / 2))
    if (rests == 0).any():
        t_s[rests != 0] = np.nan  # such as a total below the rows
    return Clock(_unwrapped(t_s * 60 if unit == "h:mm" else t_s))


def _unwrapped(t_s: Floats) -> Floats:
    """Run on through midnight, the hour of an `mm:ss` clock, and the end of summer time."""
    known = np.flatnonzero(np.isfinite(t_s))
    steps = np.diff(t_s[known])
    back = np.flatnonzero(steps < 60 - _HOUR_S)
    if not 0 < len(back) <= max(1, len(steps) / 50):
        return t_s
    jumps = np.zeros(len(t_s))
    for at in back.tolist():
        if abs(steps[max(at - 1, 0) : at + 2].sum()) > 60:  # not one wild row
            wrap_s = _HOUR_S if steps[at] >= -_HOUR_S else _DAY_S
            jumps[known[at + 1]] = wrap_s if -wrap_s <= steps[at] < -0.75 * wrap_s else 0
    return t_s + np.cumsum(jumps)


def _dated(cells: Cells, first: str, hints: Hints) -> Clock:
    """Python reads one date in each run of rows, and the kernel the clock times within the run."""
    clock_s, rests = cells.clocks()
    if first.count(":") == 1 or re.search(r"(?<![:\d])\d\d?:\d\d(Z|\s*[-+]\d\d:\d\d)", first):
        clock_s *= 60
    steps = np.diff(clock_s, prepend=np.nan)
    opens = ~(np.abs(steps) < _HOUR_S / 2) | (np.diff(rests, prepend=0) != 0)
    starts, run = np.flatnonzero(opens), np.cumsum(opens) - 1
    within_s = np.nan_to_num(clock_s - clock_s[starts][run])
    options = []
    for order in dates.orders(first, hints.date_order):
        t_s = _run_dates(cells, starts.tolist(), order)[run] + within_s
        known = t_s[np.isfinite(t_s)]
        options.append((float(np.ptp(known)) if len(known) else np.inf, t_s))
    options.sort(key=lambda option: option[0])  # past midnight, the wrong order leaps a month
    t_s = _unwrapped(options[0][1])
    if len(options) > 1 and options[1][0] - options[0][0] < _DAY_S:
        return Clock(t_s, None, dates.ambiguous(first), is_wall=True)
    return Clock(t_s, 0.0, is_wall=True)


def _run_dates(cells: Cells, starts: list[int], order: str) -> Floats:
    found, bad = np.full(len(starts), np.nan), 0
    for run, row in enumerate(starts):
        text = cells.text(row)
        if (date_s := dates.unix_s(text, order)) is not None:
            found[run] = date_s
        elif text and (bad := bad + 1) > _MAX_BAD_DATES:
            raise UserError(f"more than {_MAX_BAD_DATES} of its times are no dates: {text[:40]!r}")
    return found
