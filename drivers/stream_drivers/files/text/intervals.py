"""RR intervals in a table: their unit, and their place in time."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_drivers.errors import UserError
from stream_drivers.files import beats
from stream_drivers.files.hints import Hints
from stream_drivers.files.text.cells import Cells
from stream_drivers.files.timeline import Draft, Flags
from stream_drivers.readings import Floats

_USUAL_MS = (230.0, 3000.0)  # a median outside this is not a heart's
_EXACT_S = 0.011  # times that are kept to a hundredth of a second still count as exact
_LEAST_DROPOUT_S = 0.2
_TWO_AS_ONE = 100_000  # `500 490` is no number with thousands
_SEVERAL = re.compile(r"[\[(]?(?:(?:\d++(?:\.\d++)?|None)(?![\d.])[\s,;|:]*+)*+[\])]?")


class Intervals(NamedTuple):
    rr_ms: Floats
    rows: NDArray[np.intp]  # the row of each
    trusted: Flags
    unread: list[int]  # rows whose cell holds something else


def read(cells: Cells, unit: str, blocker: Cells | None, hints: Hints) -> Intervals:
    """A cell may hold several, as in `812|790`. An optical sensor's `blocker` of 1 is distrust."""
    is_one = (cells.numbers > 0) & (cells.numbers < _TWO_AS_ONE) & (not cells.runs_on)
    if (zeros := cells.numbers == 0).sum() < len(cells) / 10:  # more are a word for "no beat"
        is_one |= zeros
    rows = np.flatnonzero(is_one)
    values, unread = cells.numbers[rows], []
    extra: list[tuple[int, float]] = []
    for row in cells.unread + np.flatnonzero(~is_one & (cells.numbers > 0)).tolist():
        text = cells.text(row)
        if len(text) < 400 and _SEVERAL.fullmatch(text):
            extra += [(row, float(number)) for number in re.findall(r"[\d.]+", text)]
        else:
            unread.append(row)
    if extra := [pair for pair in extra if pair[1] > 0]:
        rows = np.append(rows, [row for row, _ in extra])
        order = np.argsort(rows, kind="stable")
        rows, values = rows[order], np.append(values, [value for _, value in extra])[order]
    if not (unit := unit_of(values) or hints.rr_unit or unit):
        raise UserError(
            f"its RR intervals, such as {values[0]:g}, have no unit; give --rr-unit ms or s"
        )
    trusted = np.ones(len(rows), np.bool_) if blocker is None else blocker.numbers[rows] != 1
    return Intervals(np.round(values * 1000, 6) if unit == "s" else values, rows, trusted, unread)


def unit_of(values: Floats) -> str | None:
    """The unit in which these are a heart's intervals, if there is one."""
    head = np.sort(values[:200])
    median = head[len(head) // 2] if len(head) else 1000.0
    scales = {"ms": 1, "s": 1000}
    return next((u for u, k in scales.items() if _USUAL_MS[0] <= median * k <= _USUAL_MS[1]), None)


def add(draft: Draft, found: Intervals, row_times_s: Floats, alone: bool) -> None:
    """Add stamped intervals. If they are `alone` in the file, it starts as a list of them does."""
    timed = ~np.isnan(row_times_s[found.rows])
    if not timed.any():
        return
    rr_ms, stamps_s, trusted = (
        found.rr_ms[timed],
        row_times_s[found.rows[timed]],
        found.trusted[timed],
    )
    if _mostly(np.diff(stamps_s) < 0, 0.35):  # newest first, or shuffled
        order = np.argsort(-stamps_s, kind="stable")[::-1]
        rr_ms, stamps_s, trusted = rr_ms[order], stamps_s[order], trusted[order]
    rr_s, steps_s = rr_ms / 1000, np.diff(stamps_s[:64])
    if_ending, if_opening = (np.abs(steps_s - rr_s[i : len(steps_s) + i]) for i in (1, 0))
    opens_s = rr_s[0]
    if _mostly(if_ending < _EXACT_S, 0.8) or _mostly(if_opening < _EXACT_S, 0.8):
        opening = (if_opening < if_ending).sum() > (if_ending < if_opening).sum()
        t_s = np.maximum.accumulate(stamps_s + rr_s if opening else stamps_s)
        breaks = np.append(False, np.diff(t_s) - rr_s[1:] > _LEAST_DROPOUT_S)
    elif _is_even(steps_s) and (alone or np.median(steps_s) != 1):
        # An even grid holds samples of the intervals, each at its own time, and not beats.
        t_s, breaks, opens_s = np.maximum.accumulate(stamps_s), np.zeros(len(rr_s), np.bool_), 0.0
    else:
        t_s, breaks = beats.place(rr_ms, stamps_s, stamps_s, -np.inf if alone else draft.first_s)
    draft.cover(np.array([t_s[0] - opens_s, t_s[-1]] if alone else t_s[:1]))
    breaks[1:] |= ~trusted[:-1]
    draft.add_beats(t_s[trusted], rr_ms[trusted], breaks[trusted])


def _is_even(steps_s: Floats) -> bool:
    return len(steps_s) > 8 and _mostly(np.abs(steps_s - np.median(steps_s)) < 0.05 * steps_s, 0.9)


def _mostly(flags: Flags, share: float) -> bool:
    return bool(flags.sum() >= share * len(flags))
