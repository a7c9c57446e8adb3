"""A text file's columns, by what they hold."""

import re
from typing import NamedTuple

import numpy as np

from stream_drivers.errors import UserError
from stream_drivers.files.limits import CUT_OFF, NoWorkout
from stream_drivers.files.text import cells, intervals
from stream_drivers.files.text.cells import Cells
from stream_drivers.files.text.layout import Layout, cut
from stream_drivers.files.text.names import SIGNALS, Role, heading
from stream_drivers.readings import Floats


class Column(NamedTuple):
    cells: Cells
    unit: str = ""


Columns = dict[Role, list[Column]]  # the best named first


def named(data: bytes, layout: Layout, warnings: list[str]) -> Columns:
    """The columns below a header."""
    end = _end(data, layout, warnings)
    found = cells.split(
        memoryview(data)[layout.body : end], layout.separator, layout.headings, layout.runs_on
    )
    signal = next((i for i, h in layout.headings.items() if h.role in SIGNALS), None)
    rows = slice(None if signal is None else _next_table(found[signal], layout))
    columns: Columns = {}
    for i, head in sorted(layout.headings.items(), key=lambda item: item[1].rank):
        column = found[i] if rows.stop is None else found[i][rows]
        columns.setdefault(head.role, []).append(Column(column, head.unit))
    if signal is None:
        columns |= _by_event(columns["event"][0].cells, columns["value"][0].cells)
    return columns


def bare(data: bytes, layout: Layout, rr_unit: str | None, is_ecg: bool) -> Columns:
    """Numbers with no header: one signal, perhaps beside its times."""
    body, separator, width = data[layout.body :], layout.separator, len(layout.names)
    role: Role = "ecg" if is_ecg else "rr"
    if width > 2:  # a list that runs along the line
        body, separator, width = body.replace(separator.encode(), b"\n"), ";", 1
    first, *others = cells.split(body, separator, range(width)).values()
    if not others:
        head = _head(first)
        if is_ecg or rr_unit or _is_rr(head, whole=len(layout.names) > 2):
            return {role: [Column(first)]}
        if len(head) > 8 and (np.diff(head) > 0).all() and intervals.unit_of(np.diff(head)):
            return {"rr": [Column(first.replaced(np.diff(first.numbers, prepend=np.nan)))]}
    else:
        time, signal = (
            (others[0], first) if _rises(others[0]) > _rises(first) else (first, others[0])
        )
        if is_ecg or rr_unit or _is_rr(_head(signal), whole=False):
            counts = (np.diff(time.numbers[:200]) == 1).all()  # it numbers the beats
            return {role: [Column(signal)]} | ({} if counts else {"time": [Column(time)]})
    raise NoWorkout(
        "has no header, and its numbers do not look like RR intervals; "
        "name its columns in a first row, or give --rr-unit or --ecg-unit"
    )


def _head(column: Cells) -> Floats:
    return column.numbers[:200][np.abs(column.numbers[:200]) > 0]


def _is_rr(values: Floats, whole: bool) -> bool:
    """With `whole`, nearly every value has to be one: a table's cells are of many kinds."""
    if not len(values) or (values < 0).mean() > 0.05 or not intervals.unit_of(values):
        return False
    if len(values) > 8 and (np.diff(values) > 0).all() and values[-1] > 4 * values[0]:
        return False  # the times of the beats
    ratios = values / np.median(values) if whole else np.ones(1)
    return bool(((ratios > 0.4) & (ratios < 2.5)).mean() > 0.9)


def _rises(column: Cells) -> float:
    if ":" in column.text(0):
        return 1.0
    steps = np.diff(column.numbers[:200])
    return float((steps > 0).mean()) if len(steps) else 0.0


def _end(data: bytes, layout: Layout, warnings: list[str]) -> int:
    """Where the rows end. A last row that stops short, with no line end, was cut off."""
    if data.endswith((b"\n", b"\r")) or len(layout.names) == 1:
        return len(data)
    lines = data[max(layout.body, len(data) - 8192) :].splitlines()[-3:]
    counts = [line.count(layout.separator.encode()) for line in lines]
    if len(counts) == 3 and counts[0] == counts[1] > counts[2] and re.match(rb'"?\d', lines[2]):
        warnings.append(CUT_OFF)
        return len(data) - len(lines[2])
    return len(data)


def _next_table(column: Cells, layout: Layout) -> int | None:
    """The row at which another header starts, such as that of a table of laps."""
    for row in column.unread[:1000]:
        names = cut(column.line(row), layout.separator)
        is_header = len(names) > 1 and not any(re.match(r"[-+]?\d", name) for name in names)
        if is_header and names != layout.names and row > 1 and any(map(heading, names)):
            return row
    return None


def _by_event(events: Cells, values: Cells) -> Columns:
    """A long table, such as OpenHRV's, whose rows each name what they hold."""
    _, hashes = events.clocks()
    kinds, firsts = np.unique(hashes, return_index=True)
    if len(kinds) > 1000:
        raise UserError("its column of events has more than 1,000 different names")
    columns: Columns = {}
    for kind, first in zip(kinds, firsts.tolist(), strict=True):
        if (head := heading(events.text(first)[:80])) and head.role in {*SIGNALS, "cadence"}:
            numbers = np.where(hashes == kind, values.numbers, np.nan)
            columns[head.role] = [Column(values.replaced(numbers), head.unit)]
    return columns
