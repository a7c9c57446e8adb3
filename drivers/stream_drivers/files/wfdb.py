"""WFDB records, as PhysioNet publishes them: a `.hea` header beside files of samples."""

import contextlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_drivers.errors import UserError
from stream_drivers.files.limits import CUT_OFF, NoWorkout, check_duration, check_rows
from stream_drivers.jit import kernel
from stream_drivers.readings import READING, Activity, Channel, Floats, Rows

_MV_PER_UNIT = {"mv": 1.0, "uv": 1e-3, "v": 1e3}
_NOT_ECG = re.compile(r"eeg|emg|eog|resp|pleth|ppg|abp|\bbp\b|acc|eda|gsr|temp", re.IGNORECASE)
_ECG_MV = int(Channel.ECG_MV)
_ONE = np.uint64(1)
_RATES_HZ = (1.0, 20_000.0)
# format: (numpy's type, bits, the stored value of zero)
_FORMATS = {
    16: ("<i2", 16, 0),
    24: ("", 24, 0),
    32: ("<i4", 32, 0),
    61: (">i2", 16, 0),
    80: ("u1", 8, 128),
    160: ("<u2", 16, 32768),
    212: ("", 12, 0),
}


@dataclass(frozen=True)
class Record:
    """The ECG leads of a record. A sample that is marked as missing is NaN."""

    rate_hz: float
    names: tuple[str, ...]
    leads_mv: tuple[Floats, ...]
    start_unix_s: float | None = None
    warnings: tuple[str, ...] = ()

    def activity(self) -> Activity:
        """The first lead as a session."""
        lead = self.leads_mv[0]
        rows = np.empty(len(lead), READING)
        rows = rows[: _fill_rows(lead, float(self.rate_hz), rows)]
        if not len(rows):
            raise UserError("has no samples")
        end_s = (len(lead) - 1) / self.rate_hz
        return Activity("", rows, end_s, "cycling", self.start_unix_s, self.rate_hz, self.warnings)


@kernel
def _fill_rows(lead_mv: Floats, rate_hz: float, rows: Rows) -> int:
    """Returns the count of samples. numpy would pass over the rows once for each field."""
    count = 0
    for i in range(len(lead_mv)):
        if not np.isnan(lead_mv[i]):
            row, count = rows[count], count + 1
            row["t_s"], row["channel"] = i / rate_hz, _ECG_MV
            row["value"], row["age_s"] = lead_mv[i], 0.0
    return count


class _Signal(NamedTuple):
    file: str
    format: int
    offset: int
    gain: float
    baseline: int
    unit: str
    checksum: int | None
    name: str


def parse(header: bytes, beside: Callable[[str], bytes], leads: int | None) -> Record:
    """The record with its first `leads`. `beside` gives a file in the header's folder."""
    lines = [line.split() for line in header.decode("utf-8-sig", "replace").splitlines()]
    lines = [line for line in lines if line and not line[0].startswith("#")]
    try:
        name, count, rate, length = [*lines[0], *("250", "0")[len(lines[0]) - 2 :]][:4]
        if "/" in name:
            raise UserError("is a record of several segments; give a segment's own header")
        rate_hz, samples = float(rate.split("/")[0]), int(length)
        signals = [_signal(lines[1 + i]) for i in range(int(count))]
    except (ValueError, IndexError, OverflowError):
        raise UserError("is not a valid WFDB header") from None
    if not _RATES_HZ[0] <= rate_hz <= _RATES_HZ[1] or samples < 0:
        raise UserError(f"gives {samples} samples at {rate_hz:g} Hz, which cannot be an ECG")
    ecg = [s for s in signals if s.unit in _MV_PER_UNIT and not _NOT_ECG.search(s.name)][:leads]
    if not ecg:
        raise NoWorkout("has no ECG signal")
    names, leads_mv, warnings = [], [], []
    for file in dict.fromkeys(signal.file for signal in ecg):
        group = [signal for signal in signals if signal.file == file]
        frames = _frames(group, beside, samples)
        check_duration(len(frames) / rate_hz)
        for signal, column in zip(group, frames.T, strict=True):
            if any(signal is wanted for wanted in ecg):
                stored = np.ascontiguousarray(column)  # numpy is much quicker with no stride
                names.append(signal.name)
                leads_mv.append(_millivolts(signal, stored))
                warnings += _faults(signal, stored, samples)
    start_s = _start_unix_s(lines[0][4:6])
    return Record(rate_hz, tuple(names), tuple(leads_mv), start_s, tuple(dict.fromkeys(warnings)))


def _signal(fields: list[str]) -> _Signal:
    file, layout, scale, _, zero, _, checksum = (fields + [""] * 7)[:7]
    stored = re.fullmatch(r"(\d+)(?:x1)?(?::0)?(?:\+(\d+))?", layout)
    if not stored or int(stored[1]) not in _FORMATS:
        known = ", ".join(map(str, _FORMATS))
        raise UserError(f"uses signal format {layout[:20]!r}; the formats read are {known}")
    if re.search(r"[/\\:]", file):
        raise UserError("names a signal file outside its own folder")
    number, _, unit = scale.partition("/")
    number, _, baseline = number.rstrip(")").partition("(")
    gain, level = float(number or 0) or 200.0, int(baseline or zero or 0)
    if not 1e-9 < abs(gain) < 1e15 or abs(level) > 2**32:
        raise ValueError
    offset, total = int(stored[2] or 0), int(checksum) if checksum else None
    name = " ".join(fields[8:])
    return _Signal(file, int(stored[1]), offset, gain, level, unit.lower() or "mv", total, name)


def _frames(
    group: list[_Signal], beside: Callable[[str], bytes], samples: int
) -> NDArray[np.integer]:
    """The stored values of one file's signals, a column each."""
    first = group[0]
    try:
        data = np.frombuffer(beside(first.file), np.uint8)[first.offset :]
    except UserError as error:
        raise UserError(f"its signal file {first.file}: {error}") from error
    dtype, bits, zero = _FORMATS[first.format]
    count = len(data) * 8 // bits
    check_rows(count)
    if dtype:
        values = data[: count * bits // 8].view(dtype)
        values = values.astype(np.int32) - zero if zero else values
    elif bits == 24:
        low, middle, high = data[: 3 * count].reshape(-1, 3).T
        values = high.view(np.int8).astype(np.int32) << 16 | middle.astype(np.int32) << 8 | low
    else:
        padded = data.tobytes() + b"\0\0" if len(data) % 3 else data
        values = np.empty((len(data) + 2) // 3 * 2, np.int16)
        _unpack_212(np.frombuffer(padded, np.uint8), values)
    frames = min(count // len(group), samples or count)
    return values[: frames * len(group)].reshape(frames, len(group))


@kernel
def _unpack_212(data: NDArray[np.uint8], values: NDArray[np.int16]) -> None:
    """Three bytes hold two samples, whose top four bits share the middle one."""
    for i in range(len(values) // 2):
        at, pair = np.uint64(3 * i), np.uint64(2 * i)  # unsigned, so that the loop vectorises
        low, middle, high = np.int16(data[at]), np.int16(data[at + _ONE]), data[at + _ONE + _ONE]
        values[pair] = (((middle & 0x0F) << 8 | low) ^ 0x800) - 0x800
        values[pair + _ONE] = (((middle & 0xF0) << 4 | high) ^ 0x800) - 0x800


def _millivolts(signal: _Signal, stored: NDArray[np.integer]) -> Floats:
    lead: Floats = np.subtract(stored, signal.baseline, dtype=np.float64)
    lead /= signal.gain / _MV_PER_UNIT[signal.unit]
    missing = -(2 ** (_FORMATS[signal.format][1] - 1))
    if lead.size and stored.min() == missing:
        lead[stored == missing] = np.nan
    return lead


def _faults(signal: _Signal, stored: NDArray[np.integer], samples: int) -> list[str]:
    if len(stored) < samples:
        return [CUT_OFF]
    if samples and signal.checksum and (int(stored.sum(dtype=np.int16)) - signal.checksum) % 2**16:
        return ["bad checksum; some values may be wrong"]
    return []


def _start_unix_s(time_and_date: list[str]) -> float | None:
    with contextlib.suppress(ValueError, OverflowError, OSError):
        text = re.sub(r"\.\d*", "", " ".join(time_and_date))
        return datetime.strptime(text, "%H:%M:%S %d/%m/%Y").timestamp()
    return None
