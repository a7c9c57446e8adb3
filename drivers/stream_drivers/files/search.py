"""Finding the sessions in a folder or a zip."""

import dataclasses
import itertools
import math
import os
import re
from collections.abc import Iterator
from pathlib import Path

from stream_drivers.errors import UserError
from stream_drivers.files import containers, limits
from stream_drivers.files.hints import NO_HINTS, Hints
from stream_drivers.files.source import Source

_SESSION = re.compile(r"\.(fit|tcx|gpx|csv|tsv|txt|hrm|hea|rr|ibi)(\.gz)?$", re.IGNORECASE)
_RECORDING = re.compile(r"\.rec(\.gz)?$", re.IGNORECASE)  # the engine reads these itself
_HIDDEN = re.compile(r"(^|/)(\.[^./]|__MACOSX)")


def find(path: str | os.PathLike[str], hints: Hints = NO_HINTS) -> list[Source]:
    """A file gives itself. A folder or zip gives its sessions by date, the undated last by name.

    `export.zip/rides/1.fit` names one session in a zip.

    Raises `UserError` if a folder or zip cannot be opened or holds nothing like a session.
    """
    top = Source(os.fspath(path), os.fspath(path))
    is_folder = os.path.isdir(top.path)  # noqa: PTH112, as Path takes "" for "."
    if not is_folder and not _is_zip(top):
        return [_member_named(top) or top]
    try:
        walk = _in_folder(top) if is_folder else _in_zip(top, [0])
        found = list(itertools.islice(walk, limits.MAX_FILES + 1))
        if len(found) > limits.MAX_FILES:
            raise UserError(f"holds more than the limit of {limits.MAX_FILES:,} files")
        sessions = [source for source in found if source]
        if not sessions:
            raise limits.NoWorkout("holds no FIT, TCX, GPX, CSV, RR or WFDB file")
    except UserError as error:
        raise top.blamed(error) from error
    if len(sessions) == 1 and not is_folder:  # a zipped ride stands for the ride
        return [dataclasses.replace(sessions[0], name=top.name, named=True)]
    return sorted(sessions, key=lambda source: _order(source, hints))


def _is_zip(source: Source) -> bool:
    return source.file_name.lower().endswith(".zip")


def _member_named(wanted: Source) -> Source | None:
    """The session that a path through a zip leads to."""
    path = Path(wanted.path)
    zips = (str(above) for above in path.parents if above.suffix.lower() == ".zip")
    if not (outer := next(filter(os.path.isfile, zips), None)):
        return None
    try:
        members = itertools.islice(_in_zip(Source(outer, outer), [0]), limits.MAX_FILES)
        member = next((found for found in members if found and Path(found.name) == path), None)
        if not member:
            raise UserError("the archive holds no session of that name")
    except UserError as error:
        raise wanted.blamed(error) from error
    return dataclasses.replace(member, name=wanted.name, named=True)


def _in_folder(top: Source) -> Iterator[Source | None]:
    """One item for each file, so that the limit counts them all: None if it is no session."""
    unreadable: list[OSError] = []
    for folder, folders, names in os.walk(top.path, onerror=unreadable.append):
        folders[:] = [name for name in folders if not _HIDDEN.match(name)]
        for name in names:
            path = str(Path(folder, name))
            source = Source(path, path, named=False)
            if _HIDDEN.match(name) or not os.path.isfile(path):  # noqa: PTH113, never raises
                yield None
            else:
                yield from _sessions(source, [0])
    for error in unreadable:
        yield _Refused(error.filename, error.filename, named=False, cause=error.strerror or "")


def _in_zip(outer: Source, unpacked: list[int]) -> Iterator[Source | None]:
    """`unpacked` sums the sizes of the members of one zip on disk, at every depth."""
    if len(outer.members) >= limits.MAX_ZIP_DEPTH:
        raise UserError(f"zips are nested deeper than the limit of {limits.MAX_ZIP_DEPTH}")
    zipped = containers.archive(outer.path, outer.members)
    unpacked[0] += sum(info.file_size for info in zipped.infolist())
    limits.check_expansion(unpacked[0], Path(outer.path).stat().st_size)
    for name in dict.fromkeys(zipped.namelist()):
        member = Source(f"{outer.name}/{name}", outer.path, (*outer.members, name), named=False)
        yield from [None] if _HIDDEN.search(name) else _sessions(member, unpacked)


def _sessions(source: Source, unpacked: list[int]) -> Iterator[Source | None]:
    if not _is_zip(source):
        name = source.file_name
        yield source if _SESSION.search(name) or _RECORDING.search(name) else None
        return
    try:
        yield from _in_zip(source, unpacked)
    except UserError as error:
        yield _Refused(source.name, source.path, source.members, named=False, cause=str(error))


@dataclasses.dataclass(frozen=True)
class _Refused(Source):
    """A zip or folder that would not open. Reading it says why, and the other files still run."""

    cause: str = ""

    def _record(self, leads: int | None) -> None:
        raise UserError(self.cause)


def _order(source: Source, hints: Hints) -> tuple[float, str]:
    start_s = source.start_unix_s(hints) if _SESSION.search(source.file_name) else None
    numbered = re.sub(r"\d+", lambda number: number[0].zfill(20), source.name.lower())
    return math.inf if start_s is None else start_s, numbered
