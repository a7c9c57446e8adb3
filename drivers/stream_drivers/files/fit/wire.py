"""FIT's wire format: one pass over the bytes, which lists the values of the fields asked for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_drivers.jit import kernel
from stream_drivers.readings import Floats, Rows

Bytes = NDArray[np.uint8]

EPOCH_UNIX_S = 631_065_600  # 1989-12-31 UTC
FIRST_DATE_S = 0x10000000  # a smaller timestamp counts from when the device was switched on

# `code` is what the caller's table calls the field. `clock_s` is the latest timestamp, which is
# the message's own if it has one. `place` counts 256 a message and 1 an element of an array.
VALUE = np.dtype([("clock_s", "f8"), ("value", "f8"), ("place", "i8")])

# A code's top bits say how to read its field; without them, a field gives one valid value or none.
ARRAY = 0x40  # every element, with NaN for an invalid one
TWELVE_BITS = 0x80  # an array of packed 12-bit numbers
OFFSET = 0xC0  # where the field lies in the file, for a string
_HOW = 0xC0

WHOLE_MESSAGE = 255  # no field has this number: its code is listed once for each message
CUT_OFF, BAD_CHECKSUM, DAMAGED, TOO_MANY = 1, 2, 4, 8

_TIMESTAMP = 253
_FIELD = np.dtype([("code", "u1"), ("type", "u1"), ("size", "u1"), ("offset", "i4")], align=True)
LAYOUT = np.dtype(
    [
        ("size", "i8"),  # of the whole message with its header; 0 until it is defined
        ("timestamp", "i8"),  # its offset, or 0
        ("code", "u1"),
        ("big_endian", "?"),
        ("count", "i8"),
        ("fields", _FIELD, 32),
    ],
    align=True,
)

# By base type: enum, int8, uint8, int16, uint16, int32, uint32, string, float32, float64,
# uint8z, uint16z, uint32z, byte. What is wider or unknown has width 0, and is not read.
_WIDTHS = np.array([1, 1, 1, 2, 2, 4, 4, 1, 4, 0, 1, 2, 4, 1] + [0] * 18)
_SIGNED, _ZERO_IS_INVALID, _FLOAT32 = (1, 3, 5), (10, 11, 12), 8


def _crc_tables() -> NDArray[np.int32]:
    """CRC-16/ARC of a byte followed by 0 to 3 zeros, so that four bytes go in one step."""
    crc, tables = np.arange(256, dtype=np.int32), []
    for _ in range(4):
        for _ in range(8):
            crc = (crc >> 1) ^ (crc & 1) * 0xA001
        tables.append(crc)
    return np.array(tables, np.int32)


_CRC = _crc_tables()


@kernel
def checksum(data: Bytes) -> int:
    """It is 0 over bytes that end in their own checksum."""
    crc, whole = 0, len(data) // 4
    for word in range(whole):
        at = 4 * word
        crc = (
            _CRC[3, (crc ^ data[at]) & 255]
            ^ _CRC[2, (crc >> 8 ^ data[at + 1]) & 255]
            ^ _CRC[1, data[at + 2]]
            ^ _CRC[0, data[at + 3]]
        )
    for at in range(4 * whole, len(data)):
        crc = crc >> 8 ^ _CRC[0, (crc ^ data[at]) & 255]
    return crc


@kernel
def scan(data: Bytes, wanted: Bytes, layouts: Rows, codes: Bytes, values: Rows) -> tuple[int, int]:
    """Fill `codes` and `values`, and return their count and the faults met.

    `wanted[0, message, field]` is a field's code, or 0. For a developer's field in a `record`,
    `wanted[1, developer, field]` is its code and `wanted[2, developer, field]` its base type.
    """
    at = start = end = count = faults = messages = 0
    clock_s = -1
    while at < len(data):
        if at == end and _starts_file(data, at):
            start, at = at, at + data[at]
            size = _unsigned(data, start + 4, 4, False)
            end = at + size if size else -1  # a file that was never closed has no size
        elif at == end:
            if at + 2 > len(data):
                break
            sound = checksum(data[start : at + 2]) == 0
            if sound or at + 2 == len(data) or _starts_file(data, at + 2):
                faults |= 0 if sound else BAD_CHECKSUM
                at = end = at + 2
                if not _starts_file(data, at):
                    return count, faults
            else:
                end = -1  # the size was last written some way into the ride
        elif data[at] & 0xC0 == 0x40:
            at = _define(data, at, wanted, layouts[data[at] & 15])
        else:
            compressed = data[at] & 0x80
            layout = layouts[data[at] >> 5 & 3 if compressed else data[at] & 15]
            if not layout.size:
                return count, faults | DAMAGED
            if at + layout.size > len(data):
                break
            if compressed and clock_s >= 0:
                clock_s += (data[at] - clock_s) & 31
            elif layout.timestamp:
                stamp_s = _unsigned(data, at + layout.timestamp, 4, layout.big_endian)
                clock_s = stamp_s if 0 < stamp_s < 0xFFFFFFFF else clock_s
            if count + layout.size + 1 > len(codes):
                return count, faults | TOO_MANY
            first, count = count, _list(data, at, layout, codes, values, count)
            for i in range(first, count):
                values[i].clock_s = clock_s if clock_s >= 0 else np.nan
                values[i].place += 256 * messages
            at, messages = at + layout.size, messages + 1
    return count, faults | CUT_OFF


@kernel
def tabulate(codes: Bytes, values: Rows, table: Floats) -> None:
    """Put the values in `table[code, n]`, where `n` counts the code `len(table)`."""
    column = -1
    for i in range(len(codes)):
        column += codes[i] == len(table)
        if codes[i] < len(table) and column >= 0:
            table[codes[i], column] = values[i].value


@kernel
def _starts_file(data: Bytes, at: int) -> bool:
    is_header = at + 12 <= len(data) and data[at] >= 12
    return bool(is_header and _unsigned(data, at + 8, 4, True) == 0x2E464954)  # ".FIT"


@kernel
def _unsigned(data: Bytes, at: int, width: int, big_endian: bool) -> int:
    value = 0
    for i in range(width):
        value = value << 8 | data[at + i if big_endian else at + width - 1 - i]
    return value


@kernel
def _define(data: Bytes, at: int, wanted: Bytes, layout: Any) -> int:
    """Read a definition message, and return where it ends."""
    if at + 6 > len(data):
        return len(data)
    layout.big_endian = data[at + 2] == 1
    message = min(_unsigned(data, at + 3, 2, layout.big_endian), 255)
    layout.size, layout.timestamp, layout.count = 1, 0, 0
    layout.code = wanted[0, message, WHOLE_MESSAGE]
    parts, at = 2 if data[at] & 0x20 else 1, at + 5
    for developer in range(parts):
        if at >= len(data) or at + 1 + 3 * data[at] > len(data):
            return len(data)
        for field in range(at + 1, at + 1 + 3 * data[at], 3):
            number, size, kind = data[field], data[field + 1], data[field + 2]
            code = wanted[0, message, number] if number != WHOLE_MESSAGE else 0
            if developer:
                code, kind = wanted[1, kind, number] * (message == 20), wanted[2, kind, number]
            elif number == _TIMESTAMP and size == 4:
                layout.timestamp = layout.size
            if code and 0 < _WIDTHS[kind & 31] <= size and layout.count < len(layout.fields):
                taken = layout.fields[layout.count]
                taken.code, taken.type, taken.size = code, kind & 31, size
                taken.offset = layout.size
                layout.count += 1
            layout.size += size
        at += 1 + 3 * data[at]
    return at


@kernel
def _list(data: Bytes, at: int, layout: Any, codes: Bytes, values: Rows, count: int) -> int:
    """List one data message's values from `count` on, and return the new count."""
    if layout.code:
        codes[count], values[count].value, values[count].place = layout.code, 0, 0
        count += 1
    for i in range(layout.count):
        field = layout.fields[i]
        start, how, width = at + field.offset, field.code & _HOW, _WIDTHS[field.type]
        elements = 1
        if how in (ARRAY, TWELVE_BITS):
            elements = field.size // width if how == ARRAY else field.size * 2 // 3
        for element in range(elements):
            if how == OFFSET:
                value = float(start)
            elif how == TWELVE_BITS:
                pair = _unsigned(data, start + element * 3 // 2, 2, False)
                value = float(pair >> 4 * (element & 1) & 0xFFF)
            else:
                raw = _unsigned(data, start + element * width, width, layout.big_endian)
                value = _meaning(raw, field.type, 8 * width)
            if how or not np.isnan(value):
                codes[count], values[count].value, values[count].place = field.code, value, element
                count += 1
    return count


@kernel
def _meaning(raw: int, kind: int, bits: int) -> float:
    """A stored number as its base type means it; NaN for the type's invalid value."""
    ones = (1 << bits) - 1
    if kind in _SIGNED:
        return np.nan if raw == ones >> 1 else float(raw - (raw >> bits - 1 << bits))
    if kind == _FLOAT32:
        return float(np.uint32(raw).view(np.float32))
    return np.nan if raw == (0 if kind in _ZERO_IS_INVALID else ones) else float(raw)
