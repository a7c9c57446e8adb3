"""Packets whose flags say which fields follow: one table gives both directions."""

import functools
import math
import struct
from collections.abc import Callable
from typing import NamedTuple

Values = dict[str, float]

_UINT24 = "3s"
_NOT_AVAILABLE = {"B": 0xFF, "H": 0xFFFF, "h": 0x7FFF, _UINT24: 0xFFFFFF}


class BadPacket(ValueError):
    """Too short to mean anything, or of a kind that we cannot read."""


class Field(NamedTuple):
    """One little-endian integer, and what a count of 1 is worth in the unit of its name."""

    name: str
    code: str  # as in `struct`, with "3s" for an unsigned 24-bit integer
    scale: float = 1


class Group:
    """Fields that come together or not at all: always, or when a flag bit says so."""

    def __init__(self, bit: int | None, *fields: Field, when_clear: bool = False) -> None:
        self.fields = fields
        self.mask = 0 if bit is None else 1 << bit
        self.flag = 0 if when_clear else self.mask
        self.size = struct.calcsize("<" + "".join(field.code for field in fields))


class Layout:
    """One characteristic. The first group is its opening value, without which a packet is bad.

    With `sentinels`, as in FTMS, the largest value of a field means "not available": NaN.
    """

    def __init__(self, flags_size: int, *groups: Group, sentinels: bool = False) -> None:
        self._flags_size = flags_size
        self._groups = groups
        self._sentinels = sentinels
        # A sensor repeats one or two shapes of packet, so each is worked out once.
        self._decoder = functools.lru_cache(maxsize=256)(self._make_decoder)

    def decode(self, data: bytes) -> Values:
        """The whole groups in a packet. One that is cut off, and spare bytes, are left out."""
        return self._decoder(data[: self._flags_size], len(data))(data)

    def encode(self, values: Values) -> bytes:
        """The packet that holds just these fields."""
        groups = [group for group in self._groups if group.fields[0].name in values]
        fields = [field for group in groups for field in group.fields]
        if {field.name for field in fields} != set(values):
            raise ValueError(f"these are not whole groups of this packet: {sorted(values)}")
        flags = sum(g.flag if g in groups else g.mask ^ g.flag for g in self._groups)
        parts = (_to_bytes(field, values[field.name]) for field in fields)
        return flags.to_bytes(self._flags_size, "little") + b"".join(parts)

    def packer(self, *names: str) -> Callable[..., bytes]:
        """A quick `encode` for one set of fields, which takes their raw counts in packet order."""
        head = self.encode(dict.fromkeys(names, 0))[: self._flags_size]
        codes = "".join(f.code for group in self._groups for f in group.fields if f.name in names)
        return functools.partial(struct.Struct(f"<{len(head)}s{codes}").pack, head)

    def _whole_fields(self, head: bytes, size: int) -> list[Field]:
        flags, left = int.from_bytes(head, "little"), size - self._flags_size
        opening = self._groups[0]
        if left < (opening.size if flags & opening.mask == opening.flag else 0):
            raise BadPacket("the packet ends before its first value")
        fields: list[Field] = []
        for group in self._groups:
            if flags & group.mask == group.flag and (left := left - group.size) >= 0:
                fields += group.fields
        return fields

    def _make_decoder(self, head: bytes, size: int) -> Callable[[bytes], Values]:
        fields = self._whole_fields(head, size)
        unpack = struct.Struct(f"<{len(head)}x" + "".join(f.code for f in fields)).unpack_from
        rules = [
            (place, f.name, f.scale, _NOT_AVAILABLE[f.code] if self._sentinels else None)
            for place, f in enumerate(fields)
        ]

        def decode(data: bytes) -> Values:
            counts, values = unpack(data), {}
            for place, name, scale, not_available in rules:
                count = counts[place]
                if type(count) is bytes:
                    count = int.from_bytes(count, "little")
                values[name] = math.nan if count == not_available else count * scale
            return values

        return decode


def _to_bytes(field: Field, value: float) -> bytes:
    count = _NOT_AVAILABLE[field.code] if math.isnan(value) else round(value / field.scale)
    return count.to_bytes(struct.calcsize("<" + field.code), "little", signed=field.code == "h")


def unpack(form: str, data: bytes) -> tuple[int, ...]:
    """The fixed fields that open a packet."""
    try:
        return struct.unpack_from(form, data)
    except struct.error:
        raise BadPacket("the packet is too short") from None
