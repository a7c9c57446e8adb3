"""The bytes of a file, wherever it lies: on disk, gzipped, or in a zip within a zip."""

import contextlib
import functools
import gzip
import io
import lzma
import os
import shutil
import stat
import tempfile
import threading
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from stream_drivers.errors import UserError
from stream_drivers.files import limits

Members = tuple[str, ...]  # the way into a zip: a member, then that member's member, and so on

_CHUNK_BYTES = 2**20
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError)
_opening = threading.RLock()


@contextlib.contextmanager
def user_errors() -> Iterator[None]:
    """Turn what a disk or a damaged archive raises into a `UserError`."""
    try:
        yield
    except OSError as error:
        raise UserError(error.strerror or str(error)) from error
    except (*_DAMAGE, ValueError) as error:
        raise UserError(f"damaged or unsupported archive ({error})") from error


def load(path: str, members: Members = (), head: int | None = None) -> tuple[bytes, list[str]]:
    """A file's content, ungzipped, and any warning; with `head`, only about so many bytes."""
    with user_errors():
        data = _member(path, members, head) if members else _file(path, head)
        return _gunzip(data, head) if data.startswith(b"\x1f\x8b") else (data, [])


def archive(path: str, members: Members) -> zipfile.ZipFile:
    """An open zip. It stays open, as opening it for each member would take quadratic time."""
    with _opening, user_errors():
        status = Path(path).stat()
        identity = (os.getpid(), status.st_ino, status.st_mtime_ns, status.st_size)
        return _open_archive(path, members, identity)


@functools.lru_cache(maxsize=64)
def _open_archive(path: str, members: Members, identity: object) -> zipfile.ZipFile:
    if not members:
        return zipfile.ZipFile(path)
    # Seeking in a compressed member starts over each time, so an inner zip goes to a nameless file.
    outer = archive(path, members[:-1])
    with contextlib.ExitStack() as stack:
        copy = stack.enter_context(tempfile.TemporaryFile())
        with outer.open(_checked(outer, members[-1], limits.MAX_INNER_ZIP_BYTES)) as member:
            shutil.copyfileobj(member, copy)
        inner = zipfile.ZipFile(copy)
        weakref.finalize(inner, stack.pop_all().close)
    return inner


def _file(path: str, head: int | None) -> bytes:
    status = Path(path).stat()
    if head is None:
        _check_size(status.st_size, status.st_size)
    with Path(path).open("rb") as file:
        if stat.S_ISREG(status.st_mode):
            return file.read(head)
        data = file.read(limits.MAX_FILE_BYTES + 1)  # a pipe has no size to ask for
    _check_size(len(data), len(data))
    return data


def _member(path: str, members: Members, head: int | None) -> bytes:
    zipped = archive(path, members[:-1])
    info = _checked(zipped, members[-1], limits.MAX_FILE_BYTES)
    with zipped.open(info) as member:
        return member.read(head or info.file_size)


def _checked(zipped: zipfile.ZipFile, name: str, max_bytes: int) -> zipfile.ZipInfo:
    try:
        info = zipped.getinfo(name)
    except KeyError:
        raise UserError("not in the archive") from None
    if info.flag_bits & 1:
        raise UserError("locked with a password; unzip it first")
    _check_size(info.file_size, info.compress_size, max_bytes)
    return info


def _gunzip(data: bytes, head: int | None) -> tuple[bytes, list[str]]:
    content, warnings = io.BytesIO(), []
    with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
        try:
            while (head is None or content.tell() < head) and content.write(
                file.read1(head or _CHUNK_BYTES)
            ):
                _check_size(content.tell(), len(data))
        except EOFError:
            warnings.append(limits.CUT_OFF)
        except (gzip.BadGzipFile, zlib.error) as error:
            warnings.append(f"its compression is damaged ({error}); some values may be wrong")
            if not content.tell():
                raise
    return content.getvalue(), warnings


def _check_size(size: int, packed: int, max_bytes: int = limits.MAX_FILE_BYTES) -> None:
    if size > max_bytes:
        raise UserError(f"larger than the limit of {max_bytes >> 30} GiB")
    limits.check_expansion(size, packed)
