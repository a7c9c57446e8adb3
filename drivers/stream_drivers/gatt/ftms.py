"""The packets with which an FTMS trainer is controlled."""

import struct
from enum import IntEnum
from typing import NamedTuple

from stream_drivers.gatt.layout import BadPacket, unpack


class Opcode(IntEnum):
    REQUEST_CONTROL = 0x00
    RESET = 0x01  # also gives control up
    SET_POWER = 0x05
    START = 0x07
    SIMULATE = 0x11


class Result(IntEnum):
    SUCCESS = 1
    NOT_SUPPORTED = 2
    INVALID_PARAMETER = 3
    FAILED = 4
    CONTROL_NOT_PERMITTED = 5


# The first byte of a Fitness Machine Status.
STATUS_SIMULATION_CHANGED = b"\x12"
STATUS_CONTROL_LOST = b"\xff"

_FLAT_ROAD = struct.pack("<hhBB", 0, 0, 40, 51)  # no wind or slope; Crr 0.004; drag 0.51 kg/m


class Command(NamedTuple):
    """A write to the control point. The only road that we simulate is a flat one."""

    opcode: int
    power_w: int = 0

    @classmethod
    def decode(cls, data: bytes) -> "Command":
        (opcode,) = unpack("<B", data)
        return cls(*unpack("<Bh", data)) if opcode == Opcode.SET_POWER else cls(opcode)

    def encode(self) -> bytes:
        if self.opcode == Opcode.SET_POWER:
            return struct.pack("<Bh", *self)
        return bytes([self.opcode]) + (_FLAT_ROAD if self.opcode == Opcode.SIMULATE else b"")


class Answer(NamedTuple):
    """The control point's answer to a command."""

    opcode: int
    result: int = Result.SUCCESS

    @classmethod
    def decode(cls, data: bytes) -> "Answer":
        mark, opcode, result = unpack("<3B", data)
        if mark != 0x80:
            raise BadPacket("not an answer")
        return cls(opcode, result)

    def encode(self) -> bytes:
        return bytes((0x80, *self))


class MachineFeature(NamedTuple):
    """Which of our commands a trainer offers."""

    power_target: bool = True
    simulation: bool = False

    @classmethod
    def decode(cls, data: bytes) -> "MachineFeature":
        _, targets = unpack("<II", data)
        return cls(bool(targets >> 3 & 1), bool(targets >> 13 & 1))

    def encode(self) -> bytes:
        return struct.pack("<II", 0, self.power_target << 3 | self.simulation << 13)


class PowerRange(NamedTuple):
    """The targets that a trainer accepts."""

    min_w: int = 0
    max_w: int = 2000
    step_w: int = 1

    @classmethod
    def decode(cls, data: bytes) -> "PowerRange":
        found = cls(*unpack("<hhH", data))
        if found.max_w <= max(found.min_w, 0):
            raise BadPacket("the range is empty")
        return found

    def encode(self) -> bytes:
        return struct.pack("<hhH", *self)

    def nearest(self, power_w: float) -> int:
        """The accepted target that is closest to `power_w`. It is never negative."""
        least_w, step_w = max(self.min_w, 0), max(self.step_w, 1)
        steps = round((min(max(power_w, least_w), self.max_w) - least_w) / step_w)
        return min(least_w + steps * step_w, self.max_w)
