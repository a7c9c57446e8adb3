"""The ECG stream of a Polar H10, as Polar's SDK documents it."""

import struct
from typing import NamedTuple

from stream_drivers.gatt.layout import BadPacket, unpack

ECG_HZ = 130
START_ECG = bytes.fromhex("02 00 00 01 82 00 01 01 0e 00")  # at 130 Hz, with 14 bits
STOP_ECG = bytes.fromhex("03 00")

_HEADER = struct.Struct("<BQB")  # the measurement, the time, the kind of frame


class EcgFrame(NamedTuple):
    """Samples, and the time of the last of them on the strap's own clock."""

    last_sample_ns: int
    samples_uv: tuple[int, ...]

    @classmethod
    def decode(cls, data: bytes) -> "EcgFrame":
        measurement, last_sample_ns, kind = unpack(_HEADER.format, data)
        starts = range(_HEADER.size, len(data) - 2, 3)
        if measurement or kind or not starts:
            raise BadPacket("not a frame of plain ECG samples")
        samples = [int.from_bytes(data[at : at + 3], "little", signed=True) for at in starts]
        return cls(last_sample_ns, tuple(samples))

    def encode(self) -> bytes:
        samples = (sample.to_bytes(3, "little", signed=True) for sample in self.samples_uv)
        return _HEADER.pack(0, self.last_sample_ns, 0) + b"".join(samples)

    def lost_since(self, before: "EcgFrame") -> int:
        """How many samples are missing between the two frames."""
        due = (self.last_sample_ns - before.last_sample_ns) * ECG_HZ / 1e9
        missing = due - len(self.samples_uv)
        return round(missing) if missing > 0.5 + 0.02 * due else 0  # the rate is true to 1%


class EcgAnswer(NamedTuple):
    """The control point's answer to `START_ECG` or `STOP_ECG`."""

    opcode: int
    status: int = 0

    @classmethod
    def decode(cls, data: bytes) -> "EcgAnswer":
        mark, opcode, _, status = unpack("<4B", data)
        if mark != 0xF0:
            raise BadPacket("not an answer")
        return cls(opcode, status)

    def encode(self) -> bytes:
        return bytes((0xF0, self.opcode, 0, self.status))

    @property
    def ok(self) -> bool:
        return self.status in (0, 6)  # 6: it was so already
