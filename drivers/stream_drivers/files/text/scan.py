"""The loops over a table's bytes: finding cells, and reading numbers and clocks in them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_drivers.jit import kernel
from stream_drivers.readings import Floats

Bytes = NDArray[np.uint8]
Spans = NDArray[np.int32]  # the last axis is a cell's start and end
Text = Any  # `Bytes`, whose items numba treats as plain integers
Place = Any  # an index into the text, of whichever integer type suits numba

# What a cell held. GROUPED is like 1,234 or 1.234, which its column has to settle.
EMPTY, WHOLE, FRACTION, GROUPED, TEXT = range(5)

_TAB, _LF, _CR, _SPACE, _QUOTE, _HASH, _APOSTROPHE = b"\t\n\r \"#'"
_PLUS, _COMMA, _MINUS, _DOT, _ZERO, _NINE, _COLON, _SEMICOLON, _BAR, _E = b"+,-.09:;|e"
_SLASH, _BANG, _QUESTION, _A, _Z = b"/!?AZ"
_BEFORE, _SECOND, _THIRD, _DECIMALS, _AFTER = range(5)  # the parts of a clock
_MAX_QUOTED = 4096  # a quote that is not closed by then was a stray one
_ONE = np.uint64(1)  # an unsigned index spares numba its check for negative ones
_POWERS = 10.0 ** np.arange(64)


@kernel
def count_lines(text: Text) -> int:
    """The count of lines that are not empty."""
    count: Any = np.int32(1)  # a narrow sum takes more bytes at a time
    for at in range(len(text) - 1):
        here, after = text[at], text[at + 1]
        starts = ((here == _LF) | (here == _CR)) & (after != _LF) & (after != _CR)
        count = np.int32(count + starts)
    return int(count)


@kernel
def find_cells(
    text: Text, separator: int, slots: NDArray[np.int64], runs_on: bool, spans: Spans
) -> int:
    """Fill `spans[slots[column], row]` and return the count of rows.

    Empty lines and `#` comments are no rows. A space as separator stands for any run of blanks.
    """
    end, at, row = np.uint64(len(text)), np.uint64(0), 0
    ends_cell = np.zeros(256, np.bool_)
    ends_cell[_LF] = ends_cell[_CR] = ends_cell[separator] = True
    ends_cell[_TAB] |= separator == _SPACE
    while at < end:
        if text[at] == _LF or text[at] == _CR:
            at += _ONE
            continue
        is_row = text[at] != _HASH or _is_sheet_error(text, np.int64(at))
        if is_row:
            for slot in slots:
                start = at
                if at < end and text[at] <= _QUOTE:  # one test for both of these rare starts
                    while at < end and (text[at] == _SPACE or (text[at] == _TAB != separator)):
                        at += _ONE
                    start = at
                    if at < end and text[at] == _QUOTE:
                        at = np.uint64(_closing_quote(text, np.int64(at)))
                while at < end and not ends_cell[text[at]]:
                    at += _ONE
                if slot >= 0:
                    spans[slot, row, 0], spans[slot, row, 1] = start, at
                if at < end and text[at] == separator:
                    at += _ONE
        while at < end and (text[at] > _CR or (text[at] != _LF and text[at] != _CR)):
            at += _ONE
        if is_row and runs_on:
            spans[slots[-1], row, 1] = at
        row += is_row
    return row


@kernel
def _is_sheet_error(text: Text, at: Place) -> bool:
    """Whether a `#` starts the likes of `#N/A`, `#DIV/0!` and `#NAME?`, and so no comment."""
    for after in range(at + 1, min(len(text), at + 12)):
        if text[after] in (_SLASH, _BANG, _QUESTION):
            return bool(after > at + 1)
        if not _A <= text[after] <= _Z:
            break
    return False


@kernel
def _closing_quote(text: Text, opening: Place) -> int:
    inside = True
    for at in range(opening + 1, min(len(text), opening + _MAX_QUOTED)):
        if text[at] == _QUOTE:
            inside = not inside
        elif not inside:
            return at if text[at] < _ZERO or text[at] in (_SEMICOLON, _BAR) else int(opening)
    return int(opening) if inside else min(len(text), int(opening) + _MAX_QUOTED)


@kernel
def read_numbers(text: Text, spans: Spans, values: Floats, kinds: Bytes) -> None:
    """Each cell's number, or NaN, and its kind. A point and a comma are both decimal marks."""
    for row in range(len(spans)):
        start, end = np.uint64(spans[row, 0]), np.uint64(spans[row, 1])
        # Nearly every cell is digits and at most one point, which needs no more than this.
        digits, point, odd = 0, end, end - start > 18
        for place in range(start, end):
            at = np.uint64(place)
            digit: Any = np.int64(text[at]) - _ZERO
            if 0 <= digit <= 9:
                digits = digits * 10 + digit
            else:
                odd |= text[at] != _DOT or point != end
                point = at
        decimals = np.int64(end) - np.int64(point) - 1
        if start == end:
            values[row], kinds[row] = np.nan, EMPTY
        elif odd or decimals == 0 or (decimals == 3 and point - start <= 3):
            values[row], kinds[row] = _number(text, np.int64(start), np.int64(end))
        elif decimals < 0:
            values[row], kinds[row] = digits, WHOLE
        else:
            values[row], kinds[row] = digits / _POWERS[decimals], FRACTION


@kernel
def _number(text: Text, at: Place, end: Place) -> tuple[float, int]:
    while at < end and _is_padding(text[at]):
        at += 1
    while at < end and _is_padding(text[end - 1]):
        end -= 1
    if at == end:
        return np.nan, EMPTY
    sign = -1.0 if text[at] == _MINUS else 1.0
    at += text[at] == _MINUS or text[at] == _PLUS
    first, value, digits, marks, mark, repeated, whole_digits = at, 0.0, 0, 0, 0, False, 0
    while at < end:
        if _ZERO <= text[at] <= _NINE:
            value, digits = value * 10 + (text[at] - _ZERO), digits + 1
        elif text[at] == _DOT or text[at] == _COMMA:
            if marks and digits - whole_digits != 3:  # a date, or several numbers
                return np.nan, TEXT
            marks, repeated, mark, whole_digits = marks + 1, text[at] == mark, text[at], digits
        else:
            break
        at += 1
    decimals = digits - whole_digits if marks and not repeated else 0
    kind = FRACTION if decimals else WHOLE
    if marks == 1 and decimals == 3 and 1 <= whole_digits <= 3 and text[first] != _ZERO:
        kind = GROUPED
    if at + 1 < end and text[at] | 32 == _E:
        exponent, at = _exponent(text, at + 1, end)
        decimals, kind = decimals - exponent, FRACTION
    if at < end or not 0 < digits < 40 or abs(decimals) >= len(_POWERS):
        return np.nan, TEXT
    return sign * (value / _POWERS[decimals] if decimals > 0 else value * _POWERS[-decimals]), kind


@kernel
def _is_padding(byte: int) -> bool:
    return byte <= _SPACE or byte in (_QUOTE, _APOSTROPHE)


@kernel
def _exponent(text: Text, at: Place, end: Place) -> tuple[int, Place]:
    sign = -1 if text[at] == _MINUS else 1
    at += text[at] == _MINUS or text[at] == _PLUS
    value = 0
    while at < end and _ZERO <= text[at] <= _NINE and value < 1000:
        value, at = value * 10 + (text[at] - _ZERO), at + 1
    return sign * value, at


@kernel
def read_clocks(text: Text, spans: Spans, seconds: Floats, rests: NDArray[np.int64]) -> None:
    """The `h:mm:ss.f` or `m:ss.f` in each cell, or NaN, and a hash of the rest of the cell.

    The rest is the date and zone. It seldom changes, so Python need only read it when it does.
    No helper takes the text, as numba would count a reference to it at each call.
    """
    for row in range(len(spans)):
        at: Place = np.uint64(spans[row, 0])
        end = np.uint64(spans[row, 1])
        rest, clock, part = 0, np.nan, _BEFORE
        while at < end:
            value, start = 0, at
            while at < end and _ZERO <= text[at] <= _NINE:
                if at - start < 18:
                    value = value * 10 + (text[at] - _ZERO)
                at += _ONE
            if at > start:
                mark = text[at] if at + _ONE < end and _ZERO <= text[at + _ONE] <= _NINE else 0
                if part == _AFTER or (part == _BEFORE and mark != _COLON):
                    rest = rest * 1009 + value + 1
                else:
                    digits: Any = np.int64(at - start)
                    clock, part = _add_part(clock, part, value, digits, mark)
            if at < end and part in (_BEFORE, _AFTER) and not _is_padding(text[at]):
                rest = rest * 31 + text[at]
            at += _ONE
        seconds[row], rests[row] = clock, rest


@kernel
def _add_part(clock: float, part: int, value: int, digits: int, mark: int) -> tuple[float, int]:
    """The clock with this part, and the part to come. `mark` stands before more digits, or is 0."""
    if part == _DECIMALS:
        return clock + value / _POWERS[min(digits, 18)], _AFTER
    clock = value if part == _BEFORE else clock * 60 + value
    if mark == _COLON and part != _THIRD:
        return clock, part + 1
    return clock, _DECIMALS if mark in (_DOT, _COMMA) else _AFTER
