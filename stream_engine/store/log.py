"""An append-only file of checksummed blocks, which opens after a cut at any byte.

The file starts with a header, which names its format and version. Each block is its length, a
CRC-32 of that length and the payload, and the payload.
"""

import os
import struct
import zlib
from collections.abc import Iterable
from pathlib import Path

from stream_engine.store.private import make_folder, open_private, sync_folder

MAX_DAMAGE_BYTES = 2**20  # how far to look for the next whole block
_LIKELY_BYTES = 2**14  # in that search, a longer block is not worth its checksum
_FRAME = struct.Struct("<II")


def _checksum(payload: bytes) -> int:
    # With the length in it, the zeros that a power cut can leave never pass for a block.
    return zlib.crc32(payload, zlib.crc32(len(payload).to_bytes(4, "little")))


def read(data: bytes, header: bytes) -> tuple[list[bytes], int]:
    """The whole blocks, and the offset at which the last ends. A wrong header is a `ValueError`."""
    if not header.startswith(data[: len(header)]):
        raise ValueError(f"it does not begin with {header!r}")
    payloads, at, end = [], len(header), len(header)
    while at + _FRAME.size <= len(data) and at - end <= MAX_DAMAGE_BYTES:
        size, checksum = _FRAME.unpack_from(data, at)
        first = at + _FRAME.size
        fits = size <= len(data) - first and (at == end or size <= _LIKELY_BYTES)
        if fits and _checksum(payload := data[first : first + size]) == checksum:
            payloads.append(payload)
            at = end = first + size
        else:
            at += 1  # a bad sector must not cost all that follows it
    return payloads, end if len(data) >= len(header) else 0


def size_bytes(payloads: Iterable[bytes], header: bytes) -> int:
    """Of a file that holds these blocks and no damage."""
    return len(header) + sum(_FRAME.size + len(payload) for payload in payloads)


def encode(payloads: Iterable[bytes]) -> bytes:
    return b"".join(_FRAME.pack(len(p), _checksum(p)) + p for p in payloads)


class Log:
    """The writing end. It carries on after the last whole block of a file that is there."""

    def __init__(self, path: Path, header: bytes) -> None:
        self._header = header
        self._end = read(path.read_bytes(), header)[1] if path.exists() else 0
        make_folder(path.parent)
        self._file = open(path, "ab", buffering=0, opener=open_private)  # noqa: SIM115
        self._file.truncate(self._end)
        sync_folder(path.parent)

    def append(self, payloads: Iterable[bytes]) -> None:
        """Write all the blocks, or none: after an `OSError` the same call can be tried again."""
        data = (b"" if self._end else self._header) + encode(payloads)
        try:
            written = 0
            while written < len(data):
                written += self._file.write(data[written:])
        except OSError:
            self._file.truncate(self._end)
            raise
        self._end += len(data)

    def sync(self) -> None:
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()
