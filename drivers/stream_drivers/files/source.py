"""One session in a file, and the choice of its reader."""

from __future__ import annotations

import contextlib
import dataclasses
import importlib
import logging
import os
import re
from typing import TYPE_CHECKING

from stream_drivers.errors import UserError
from stream_drivers.files import containers
from stream_drivers.files.hints import NO_HINTS, Hints
from stream_drivers.files.limits import NoWorkout

if TYPE_CHECKING:
    from stream_drivers.files.wfdb import Record
    from stream_drivers.readings import Activity

log = logging.getLogger(__name__)
_HEAD_BYTES = (2**13, 2**18)  # the second, if the first holds no row
_WFDB = re.compile(r"\.(hea|dat)(\.gz)?$", re.IGNORECASE)

# Content decides, as extensions are often wrong. Each module has `parse(data, hints)`.
_READERS = {
    "fit.reader": re.compile(rb"[\x0c\x0e].{7}\.FIT", re.DOTALL),
    "tracks": re.compile(rb"(\xef\xbb\xbf)?\s*<[?!\w]"),
    "text.hrm": re.compile(rb"(\xef\xbb\xbf)?\s*\[Params\]", re.IGNORECASE),
    "text.table": re.compile(rb"\0*+[^\0]{64}|[^\0]*\Z"),  # a USB stick may zero a start
}


@dataclasses.dataclass(frozen=True)
class Source:
    """A handle on one session: a file, or a member of a zip. It pickles, and holds nothing open."""

    name: str  # for messages: the path as given, or the way to a member
    path: str  # the file on disk
    members: containers.Members = ()
    named: bool = True  # given by the user, not come upon in a folder or zip

    @property
    def file_name(self) -> str:
        """The innermost path."""
        return self.members[-1] if self.members else self.path

    def read(self, hints: Hints = NO_HINTS) -> Activity:
        """The session. Raises `UserError`, or `NoWorkout` if the file is something else."""
        from stream_drivers.files.timeline import has_signal

        try:
            activity = self._parse(hints)
            if not has_signal(activity):
                if activity.warnings:
                    raise UserError(f"no heart rate, beats, ECG or power: {activity.warnings[0]}")
                raise NoWorkout("has no heart rate, beats, ECG or power")
        except UserError as error:
            raise self.blamed(error) from error
        return dataclasses.replace(activity, source=self.name, sport=hints.sport or activity.sport)

    def leads(self) -> Record | None:
        """Every lead of a WFDB record; None for any other kind of file."""
        try:
            return self._record(leads=None)
        except UserError as error:
            raise self.blamed(error) from error

    def start_unix_s(self, hints: Hints = NO_HINTS) -> float | None:
        """The date, from the file's first few kilobytes alone."""
        with contextlib.suppress(UserError):
            for size in _HEAD_BYTES:
                head = _parse(containers.load(self.path, self.members, size)[0], hints)
                if head.start_unix_s is not None or len(head.readings):
                    return head.start_unix_s
        return None

    def warn(self, *warnings: str) -> None:
        """Log each as a line about this file."""
        for warning in warnings:
            log.warning("%s", self.blamed(UserError(warning)))

    def blamed(self, error: UserError) -> UserError:
        """The error as one printable line that starts with this file's name."""
        line = f"{self.name}: {error}"
        return type(error)("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line))

    def _parse(self, hints: Hints) -> Activity:
        if record := self._record(leads=1):
            return record.activity()
        data, warnings = containers.load(self.path, self.members)
        if warnings and b"\0" not in data[:64]:  # the last line of a cut text may be half a number
            data = data[: data.rfind(b"\n") + 1 or None]
        activity = _parse(data, hints)
        once = tuple(dict.fromkeys([*warnings, *activity.warnings]))
        return dataclasses.replace(activity, warnings=once)

    def _record(self, leads: int | None) -> Record | None:
        name = _WFDB.search(self.file_name)
        if not name:
            return None
        extension, gz = name.groups("")
        stem = re.split(r"[/\\]", self.file_name[: name.start()])[-1]
        folder = self.file_name[: name.start() - len(stem)]

        def beside(file_name: str) -> bytes:
            *outer, _ = self.members or ("",)
            inner = folder + file_name
            where = (self.path, (*outer, inner)) if self.members else (inner, ())
            try:
                return containers.load(*where)[0]
            except UserError:
                if not gz or file_name.endswith(gz):
                    raise
                return beside(file_name + gz)

        from stream_drivers.files import wfdb

        if extension.lower() == "hea":
            return wfdb.parse(containers.load(self.path, self.members)[0], beside, leads)
        try:
            header = beside(f"{stem}.hea")
        except UserError:
            return None  # many programs call their text files .dat
        return wfdb.parse(header, beside, leads)


def read(path: str | os.PathLike[str], hints: Hints = NO_HINTS) -> Activity:
    """The session in one file."""
    return Source(os.fspath(path), os.fspath(path)).read(hints)


def _parse(data: bytes, hints: Hints) -> Activity:
    if not data or data.isspace():
        raise UserError("is empty")
    for module, signature in _READERS.items():
        if signature.match(data):
            reader = importlib.import_module(f"{__package__}.{module}")
            activity: Activity = reader.parse(data, hints)
            return activity
    raise UserError("is not FIT, TCX, GPX or UTF-8 text")
