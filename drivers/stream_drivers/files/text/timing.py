"""Which of a table's columns times its rows, and which dates them."""

import time

import numpy as np

from stream_drivers.errors import UserError
from stream_drivers.files.hints import Hints
from stream_drivers.files.limits import NoWorkout
from stream_drivers.files.text import clock
from stream_drivers.files.text.clock import Clock
from stream_drivers.files.text.columns import Column, Columns
from stream_drivers.files.text.names import Role
from stream_drivers.files.text.preamble import Preamble
from stream_drivers.files.timeline import Draft
from stream_drivers.readings import Floats

_FINE_STEP_S, _FINE_ECG_STEP_S = 30.0, 0.03
_DIARY_STEP_S = 900.0
_HEAD_ROWS = 1000


def row_times(
    table: Columns, signals: set[Role], draft: Draft, hints: Hints, above: Preamble
) -> Floats | None:
    """Each row's time, or None if the rows have none. It also dates the draft."""
    kind = "rr" if signals == {"rr"} else min(signals & {"ecg", "power"}, default="hr")
    candidates = table.get("time", []) + table.get("date", [])
    clocks: dict[Clock, Column] = {}
    fault = None
    for cells, unit in candidates:
        try:  # among several, the first rows decide
            found = clock.read(cells[:_HEAD_ROWS] if candidates[1:] else cells, unit, hints, kind)
        except UserError as error:
            fault = fault or error
        else:
            clocks |= {found: Column(cells, unit)} if np.isfinite(found.t_s).any() else {}
    chosen = _finest(list(clocks), kind)
    if chosen and len(chosen.t_s) < len(clocks[chosen].cells):
        chosen = clock.read(*clocks[chosen], hints, kind)
    rate_hz = hints.sample_rate_hz or (None if "rr" in signals else above.rate_hz)
    if chosen is None and rate_hz and kind != "rr":
        chosen = Clock(np.arange(len(table[min(signals)][0].cells)) / rate_hz)
    if chosen is None and above.duration_s and kind == "power":
        chosen = _spread(table["power"][0].cells.numbers, above.duration_s)
    if chosen is None and fault:
        raise fault
    if chosen and len(chosen.t_s) > 2 and chosen.step_s > _DIARY_STEP_S:
        raise NoWorkout(f"its rows are {chosen.step_s / 3600:.2g} hours apart: it is no workout")
    if dated := next((found for found in [chosen, *clocks] if found and found.is_dated), None):
        draft.warnings += filter(None, [dated.warning])
        draft.epoch_unix_s = _epoch_unix_s(chosen, dated)
    elif chosen and draft.epoch_unix_s is not None:  # the date above the table is its first row's
        draft.epoch_unix_s -= np.nanmin(chosen.t_s)
    return chosen.t_s if chosen else None


def _spread(values: Floats, duration_s: float) -> Clock | None:
    """Rows with no times, if they fill a stated duration at a step of whole seconds."""
    is_row = ~np.isnan(values)
    step_s = duration_s / max(1, int(is_row.sum()))
    if not is_row.any() or abs(step_s - round(step_s)) > min(0.1, 0.03 * step_s):
        return None
    return Clock(np.where(is_row, (np.cumsum(is_row) - 1.0) * round(step_s), np.nan))


def _finest(clocks: list[Clock], kind: str) -> Clock | None:
    """The best named clock that tells the rows apart. For an ECG, a sensor's comes first."""
    ticking = sorted((c for c in clocks if c.ticks), key=lambda c: c.is_dated and kind == "ecg")
    longest_s = _FINE_ECG_STEP_S if kind == "ecg" else _FINE_STEP_S
    fine = (found for found in ticking if not found.step_s > longest_s)
    return next(fine, ticking[0] if ticking else None)


def _epoch_unix_s(chosen: Clock | None, dated: Clock) -> float | None:
    """The date at which the chosen clock read 0."""
    if dated.warning or chosen is dated:
        return None if dated.warning else 0.0
    times_s = chosen.t_s[: len(dated.t_s)] if chosen else np.zeros(len(dated.t_s))
    row = np.argmax(np.isfinite(dated.t_s + times_s))
    date_s, time_s = float(dated.t_s[row]), float(times_s[row])
    is_day = not dated.ticks and 0 < date_s < 4e9 and time.localtime(date_s)[3:6] == (0, 0, 0)
    return date_s if is_day and time_s < 86400 else date_s - time_s  # a day beside a time of day
