"""The recording of a live session: all that it was given, tick by tick."""

import dataclasses
import itertools
from collections import deque
from pathlib import Path

import numpy as np
from msgspec import DecodeError, Struct, msgpack

from stream_drivers.errors import UserError
from stream_drivers.files import Hints, Source, containers
from stream_drivers.files.limits import check_duration
from stream_drivers.readings import READING, Activity, merge
from stream_engine.messages import Message, Sensor, Summary
from stream_engine.messages.coaching import Command
from stream_engine.session import Session, Start
from stream_engine.store import log

FORMAT = b"stream-engine recording "
HEADER = FORMAT + b"1\n"
OPEN = ".open"  # an empty file beside a recording that has yet to be closed and learned
MAX_UNWRITTEN = 86400  # ticks kept in memory while the disk is full
BATCH = 64


class Head(Struct, frozen=True):
    """The first block."""

    start: Start
    boot: str  # `origin_s` means something only within this boot
    origin_s: int  # session time 0 on the live loop's clock


class Tick(Struct, frozen=True, tag=0, array_like=True, omit_defaults=True, gc=False):
    """What the session was given before it advanced to `t_s`."""

    t_s: int
    readings: bytes  # `READING` rows
    active: bool = True  # whether somebody was there
    sensors: tuple[Sensor, ...] = ()
    commands: tuple[Command, ...] = ()
    start_unix_s: float | None = None  # after a step of the wall clock


class End(Struct, frozen=True, tag=1, array_like=True):
    """The last block."""

    idle: bool  # it ended by itself, so the summary leaves out the idle tail


class Player:
    """Gives ticks to a session. The live loop and the replay share it, so they agree."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._before_idle: Summary | None = None

    def play(self, tick: Tick) -> list[Message]:
        session = self.session
        if tick.active:
            self._before_idle = None
        elif self._before_idle is None:
            self._before_idle = session.summary()
        if tick.start_unix_s is not None:
            session.start_unix_s = tick.start_unix_s
        messages = session.advance(tick.t_s - 1) if session.t_s < tick.t_s - 1 else []
        for event in tick.sensors + tick.commands:
            session.tell(event)
        session.intake.put(np.frombuffer(bytearray(tick.readings), READING))
        return messages + session.advance(tick.t_s)

    def close(self, end: End) -> list[Message]:
        return self.session.close(summary=self._before_idle if end.idle else None)


@dataclasses.dataclass(frozen=True)
class Recording:
    head: Head
    ticks: list[Tick]
    end: End | None  # none if the run was killed, or is still going
    damaged_bytes: int = 0  # that were skipped

    @classmethod
    def read(cls, path: Path) -> "Recording":
        return cls.of(Source(str(path), str(path)))

    @classmethod
    def of(cls, source: Source) -> "Recording":
        try:
            return cls._parse(containers.load(source.path, source.members)[0])
        except UserError as error:
            raise source.blamed(error) from None

    @classmethod
    def _parse(cls, data: bytes) -> "Recording":
        if not HEADER.startswith(data[: len(HEADER)]):
            newer = data.startswith(FORMAT)
            raise UserError("made by a newer stream-engine" if newer else "not a recording of ours")
        blocks, size = log.read(data, HEADER)
        if not blocks:
            raise UserError("cut off before its first reading")
        try:
            head = msgpack.decode(blocks[0], type=Head)
            entries = list(map(_ENTRY.decode, blocks[1:]))
        except DecodeError:
            raise UserError("its first block, which holds the settings, is damaged") from None
        ticks = [entry for entry in entries if isinstance(entry, Tick)]
        check_duration(max((tick.t_s for tick in ticks), default=0))
        end = next((entry for entry in entries[-1:] if isinstance(entry, End)), None)
        return cls(head, ticks, end, size - log.size_bytes(blocks, HEADER))

    def encode(self) -> bytes:
        entries = self.head, *self.ticks, *([self.end] if self.end else [])
        return HEADER + log.encode(map(msgpack.encode, entries))

    @property
    def last_s(self) -> int:
        return self.ticks[-1].t_s if self.ticks else 0

    @property
    def active_s(self) -> int:
        """The last second at which somebody was there."""
        return next((tick.t_s for tick in reversed(self.ticks) if tick.active), 0)

    @property
    def warnings(self) -> tuple[str, ...]:
        damaged = f"{self.damaged_bytes:,} damaged bytes were skipped"
        cut_off = f"cut off, or still being recorded, at {self.last_s} s"
        return (damaged,) * bool(self.damaged_bytes) + (cut_off,) * (not self.end)

    def activity(self, source: str, idle_tail: bool = True) -> Activity:
        """The readings alone, as a file would give them, dated by the last clock that was set."""
        start = self.head.start
        last_s = self.last_s if idle_tail else self.active_s
        data = b"".join(tick.readings for tick in self.ticks if tick.t_s <= last_s)
        dates = (tick.start_unix_s for tick in reversed(self.ticks) if tick.start_unix_s)
        start_unix_s = next(dates, start.start_unix_s)
        readings = merge([np.frombuffer(data, READING)])
        return Activity(
            source, readings, last_s, start.sport, start_unix_s, start.ecg_hz, self.warnings
        )


_ENTRY: msgpack.Decoder[Tick | End] = msgpack.Decoder(Tick | End)


def is_recording(source: Source) -> bool:
    return source.file_name.lower().endswith((".rec", ".rec.gz"))


def load_activity(source: Source, hints: Hints) -> Activity:
    """Any session that `replay` reads, a recording included."""
    if not is_recording(source):
        return source.read(hints)
    recording = Recording.of(source)
    return recording.activity(source.name, idle_tail=not (recording.end and recording.end.idle))


class Recorder:
    """The writing end. The loop calls `add`, which never waits; another thread calls `write`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.ended = False
        self._unwritten: deque[Head | Tick | End] = deque()
        self._log: log.Log | None = None

    def add(self, entry: Head | Tick | End) -> None:
        if len(self._unwritten) < MAX_UNWRITTEN or not isinstance(entry, Tick):
            self._unwritten.append(entry)
        self.ended = isinstance(entry, End)

    def write(self, sync: bool) -> None:
        """After an `OSError`, the entries wait for the next call."""
        self._log = self._log or log.Log(self.path, HEADER)
        # In batches, so that a disk which stays full does not cost the whole backlog at each tick.
        waiting = iter(self._unwritten.copy())
        while entries := [*itertools.islice(waiting, BATCH)]:
            self._log.append(map(msgpack.encode, entries))
            for _ in entries:
                self._unwritten.popleft()
        if sync:
            self._log.sync()

    def close(self) -> None:
        if self._log:
            self._log.close()
            self._log = None
