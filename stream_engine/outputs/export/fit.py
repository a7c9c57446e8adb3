"""A FIT activity file. Message and field numbers are from Garmin's FIT profile."""

import itertools
import logging
import struct
import time
import zlib
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stream_drivers.files.fit import wire
from stream_drivers.readings import Floats
from stream_engine.outputs.export.contents import Contents

log = logging.getLogger(__name__)

Fields = dict[int, tuple[str, ArrayLike]]  # by number: the type, and a value or one a message

_BASE_TYPES = {  # numpy's type, FIT's number for it, and the value that means "none"
    "enum": ("u1", 0x00, 0xFF),
    "uint8": ("u1", 0x02, 0xFF),
    "uint16": ("<u2", 0x84, 0xFFFF),
    "uint32": ("<u4", 0x86, 0xFFFFFFFF),
    "uint32z": ("<u4", 0x8C, 0),
}
_FILE_ID, _SESSION, _LAP, _RECORD, _EVENT, _ACTIVITY, _HRV = 0, 18, 19, 20, 21, 34, 78
_TIMESTAMP, _INDEX = 253, 254
_START, _STOP, _STOP_ALL = 0, 1, 4
_SPORTS = {"other": 0, "running": 1, "cycling": 2}
_PROTOCOL, _PROFILE = 0x20, 21_100
_PAUSE_S = 10
_HRV_WIDTH = 5


def encode(contents: Contents) -> bytes:
    start_s = contents.activity.start_unix_s
    if start_s is None or start_s < wire.EPOCH_UNIX_S + wire.FIRST_DATE_S:
        log.warning("%s: has no date, so its FIT file ends now", contents.activity.source)
        start_s = time.time() - contents.t_s[-1]
    zero_s = round(start_s) - wire.EPOCH_UNIX_S
    serial = zlib.crc32(contents.activity.readings.tobytes()) or 1  # sites tell uploads apart by it
    file_id: Fields = {
        0: ("enum", 4),  # an activity
        1: ("uint16", 255),  # by the manufacturer "development"
        2: ("uint16", 1),
        3: ("uint32z", serial),
        4: ("uint32", zero_s),
    }
    body = b"".join(
        [*_messages(_FILE_ID, file_id), *_course(contents, zero_s), *_summaries(contents, zero_s)]
    )
    return _checked(
        _checked(struct.pack("<BBHI4s", 14, _PROTOCOL, _PROFILE, len(body), b".FIT")) + body
    )


def _course(contents: Contents, zero_s: int) -> list[bytes]:
    """The records, with each second's intervals before its record, and the timer around pauses."""
    t_s, columns = contents.t_s, contents.columns
    record: Fields = {
        _TIMESTAMP: ("uint32", zero_s + t_s),
        3: ("uint8", columns["hr_bpm"]),
        4: ("uint8", columns["cadence_rpm"]),
        6: ("uint16", 1000 * columns["speed_m_s"]),
        7: ("uint16", columns["power_w"]),
        30: ("uint8", 128 + 100 - columns["balance_percent"]),  # the right leg's share, so flagged
    }
    record = {number: field for number, field in record.items() if not np.isnan(field[1]).all()}
    resumes = np.flatnonzero(np.diff(t_s) > _PAUSE_S) + 1
    starts, stops = np.append(0, resumes), np.append(resumes, len(t_s)) - 1
    rows = np.concatenate([starts, stops])
    event: Fields = {
        _TIMESTAMP: ("uint32", zero_s + t_s[rows]),
        0: ("enum", 0),  # the timer
        1: ("enum", np.repeat([_START, _STOP_ALL], len(starts))),
    }
    hrv_rows, intervals_ms = _packed_intervals(contents)
    parts = [
        _messages(_EVENT, event, local=1),
        _messages(_HRV, {0: ("uint16", intervals_ms)}, local=2),
        _messages(_RECORD, record, local=3),
    ]
    places = np.concatenate([starts - 0.2, stops + 0.2, hrv_rows - 0.1, np.arange(len(t_s))])
    data = [message for part in parts for message in part[1:]]
    return [part[0] for part in parts] + [
        data[i] for i in np.argsort(places, kind="stable").tolist()
    ]


def _packed_intervals(contents: Contents) -> tuple[NDArray[np.intp], Floats]:
    """Up to five intervals to a message, and the record that each message goes before."""
    rows = contents.beat_rows()
    slots = (np.arange(len(rows)) - np.searchsorted(rows, rows)) % _HRV_WIDTH
    packed = np.full(((slots == 0).sum(), _HRV_WIDTH), np.nan)
    # Rounding the running sum keeps the beats from drifting, as readers add the intervals up.
    whole_ms = np.diff(np.cumsum(contents.beats["rr_ms"]).round(), prepend=0)
    packed[np.cumsum(slots == 0) - 1, slots] = whole_ms.clip(1, 0xFFFE)
    return rows[slots == 0], packed


def _summaries(contents: Contents, zero_s: int) -> Iterator[bytes]:
    end_s = int(contents.t_s[-1])
    edges_s = [
        *sorted({0, *(round(t_s) for t_s in contents.laps_s if 0 < round(t_s) < end_s)}),
        end_s,
    ]
    sport = ("enum", _SPORTS[contents.activity.sport])
    for index, (from_s, to_s) in enumerate(itertools.pairwise(edges_s)):
        lap = _totals(contents, zero_s, from_s, to_s, numbers=(15, 16, 17, 18, 19, 20))
        yield from _messages(_LAP, {**lap, _INDEX: ("uint16", index), 0: ("enum", 9), 25: sport})
    session = _totals(contents, zero_s, 0, end_s, numbers=(16, 17, 18, 19, 20, 21))
    session |= {_INDEX: ("uint16", 0), 0: ("enum", 8), 5: sport, 6: ("enum", 0)}
    yield from _messages(_SESSION, {**session, 25: ("uint16", 0), 26: ("uint16", len(edges_s) - 1)})
    zone_s = time.localtime(wire.EPOCH_UNIX_S + zero_s).tm_gmtoff
    activity: Fields = {
        _TIMESTAMP: session[_TIMESTAMP],
        0: session[8],  # the timer's total
        1: ("uint16", 1),  # sessions
        2: ("enum", 0),
        3: ("enum", 26),
        4: ("enum", _STOP),
        5: ("uint32", zero_s + end_s + zone_s),
    }
    yield from _messages(_ACTIVITY, activity)


def _totals(
    contents: Contents, zero_s: int, from_s: int, to_s: int, numbers: tuple[int, ...]
) -> Fields:
    """What laps and sessions share. `numbers` are the fields of three means and maxima."""
    rows = slice(*np.searchsorted(contents.t_s, [from_s, to_s + 1]))
    steps_s = np.diff(np.concatenate([[from_s], contents.t_s[rows], [to_s]]))
    fields: Fields = {
        _TIMESTAMP: ("uint32", zero_s + to_s),
        1: ("enum", _STOP),
        2: ("uint32", zero_s + from_s),
        7: ("uint32", 1000 * (to_s - from_s)),
        8: ("uint32", 1000 * steps_s[steps_s <= _PAUSE_S].sum()),
    }
    kinds = {"hr_bpm": "uint8", "cadence_rpm": "uint8", "power_w": "uint16"}
    for (name, kind), mean, most in zip(kinds.items(), numbers[::2], numbers[1::2], strict=True):
        values = contents.columns[name][rows]
        if len(values := values[values > 0 if name == "cadence_rpm" else values >= 0]):
            fields |= {mean: (kind, values.mean()), most: (kind, values.max())}
    return fields


def _messages(number: int, fields: Fields, local: int = 0) -> list[bytes]:
    """A definition, and then its data messages."""
    definition = struct.pack("<BBBHB", 0x40 | local, 0, 0, number, len(fields))
    values = [np.atleast_1d(np.asarray(value, np.float64)).round() for _, value in fields.values()]
    count = len(values[0])
    columns = [np.full((count, 1), local, np.uint8)]
    for (field, (kind, _)), value in zip(fields.items(), values, strict=True):
        dtype, base_type, invalid = _BASE_TYPES[kind]
        stored = np.where((value >= 0) & (value <= np.iinfo(dtype).max), value, invalid).astype(
            dtype
        )
        stored = (stored if stored.ndim == 2 else stored[:, None]).view(np.uint8)
        columns.append(np.broadcast_to(stored, (count, stored.shape[1])))
        definition += bytes([field, stored.shape[1], base_type])
    rows = np.ascontiguousarray(np.hstack(columns))
    return [definition, *rows.view(f"V{rows.shape[1]}").ravel().tolist()]


def _checked(data: bytes) -> bytes:
    return data + struct.pack("<H", wire.checksum(np.frombuffer(data, np.uint8)))
