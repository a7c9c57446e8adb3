"""Keeps the outbox on disk, so that it outlasts a restart, a kill or a power cut."""

import asyncio
import contextlib
import itertools
import logging
import re
import secrets
import socket
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import filelock
import msgspec

from stream_drivers.errors import UserError
from stream_engine.outputs.mqtt.outbox import Event, Outbox
from stream_engine.store import log as blocks
from stream_engine.store.private import make_folder, sync_folder, write_atomically

log = logging.getLogger(__name__)

HEADER = b"stream-engine outbox 1\n"
SAVE_EVERY_S, RETRY_S = 0.25, 5.0
SLACK = 1000  # spent entries that the file may hold before it is written anew


class Change(msgspec.Struct, array_like=True):
    """One block of the file."""

    done: int  # events up to this number are no longer owed
    events: list[Event]


class Journal:
    """An outbox and its file. What the broker confirms before the next save is never written."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "outbox.log"
        self.trouble: str | None = None
        self.outbox = Outbox()
        self.client_id: str | None = None
        self._lock = filelock.FileLock(folder / "lock", mode=0o600, thread_local=False)
        try:
            make_folder(folder)
            self._lock.acquire(blocking=False)
            self.outbox = Outbox(self._load())
            self.client_id = _client_id(folder / "id")
        except filelock.Timeout:
            raise UserError(
                f"Another stream-engine is using {folder}; stop it, or use another --data-dir"
            ) from None
        except OSError as error:
            self._report(error)
        self._writer = ThreadPoolExecutor(1, "outbox")
        self._file: blocks.Log | None = None  # without one, the next save writes a new file
        self._entries = 0
        self._done, self._last = self.outbox.done, self.outbox.last  # as they stand on disk

    async def run(self) -> None:
        """Save until cancelled, and once more then."""
        try:
            while True:
                await asyncio.sleep(RETRY_S if self.trouble else SAVE_EVERY_S)
                await self.save()
        finally:
            self._writer.shutdown()
            if self._changed():
                self._write(*self._change())
            self._close_file()
            self._lock.release()

    async def save(self) -> None:
        if self._changed():
            await asyncio.wrap_future(self._writer.submit(self._write, *self._change()))

    def _changed(self) -> bool:
        done = self.outbox.done
        return self.outbox.last > max(done, self._last) or self._done < min(done, self._last)

    def _change(self) -> tuple[Change, bool]:
        """What to write, and whether it replaces the file."""
        anew = self._file is None or self._entries > 2 * len(self.outbox) + SLACK
        saved = 0 if anew else self._last
        events = itertools.takewhile(lambda event: event.number > saved, reversed(self.outbox))
        return Change(self.outbox.done, list(events)[::-1]), anew

    def _write(self, change: Change, anew: bool) -> None:
        payloads = [
            msgspec.msgpack.encode(Change(change.done, change.events[start : start + 100]))
            for start in range(0, len(change.events) or 1, 100)
        ]
        try:
            if anew:
                self._replace_file(payloads)
            elif self._file:
                self._file.append(payloads)
                self._file.sync()
            else:
                return  # a write that was ahead of this one failed; the next starts anew
        except OSError as error:
            self._close_file()
            self._report(error)
            return
        self._entries += 1 + len(change.events)
        self._done = change.done
        self._last = change.events[-1].number if change.events else self._last
        if self.trouble:
            self.trouble = None
            log.info("The outbox is being saved again.")

    def _replace_file(self, payloads: list[bytes]) -> None:
        self._close_file()
        make_folder(self._path.parent)
        if not self._lock.is_locked:  # the folder could not be made at the start
            self._lock.acquire(blocking=False)
        draft = self._path.with_suffix(".tmp")
        draft.unlink(missing_ok=True)
        try:
            with contextlib.closing(blocks.Log(draft, HEADER)) as file:
                file.append(payloads)
                file.sync()
            draft.replace(self._path)
        finally:
            draft.unlink(missing_ok=True)
        sync_folder(self._path.parent)
        self._file, self._entries = blocks.Log(self._path, HEADER), 0

    def _close_file(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    def _load(self) -> list[Event]:
        if not self._path.exists():
            return []
        try:
            payloads, _ = blocks.read(self._path.read_bytes(), HEADER)
            changes = [msgspec.msgpack.decode(payload, type=Change) for payload in payloads]
        except ValueError:
            aside = self._path.replace(self._path.with_suffix(".unreadable"))
            log.warning("The outbox is damaged or of another version. It is now %s.", aside)
            return []
        events = {event.number: event for change in changes for event in change.events}
        return [event for event in events.values() if event.number > changes[-1].done]

    def _report(self, error: OSError) -> None:
        trouble = error.strerror or str(error)
        if not self.trouble:
            log.warning("Cannot save %s: %s. Messages wait in memory.", self._path, trouble)
        self.trouble = trouble


def forget(folder: Path, session_ids: Collection[str]) -> None:
    """Take these sessions' messages out of an outbox on disk, the delivered ones too."""

    def holds(data: bytes) -> bool:
        return any(session_id.encode() in data for session_id in session_ids)

    path = folder / "outbox.log"
    if path.exists() and holds(path.read_bytes()):
        journal = Journal(folder)
        owed = [event for event in journal.outbox.unsent if not holds(event.payload)]
        try:
            journal._replace_file([msgspec.msgpack.encode(Change(0, owed))])
        finally:
            journal._close_file()
            journal._lock.release()


def _client_id(path: Path) -> str:
    """A name that stays over restarts, and differs on a copied card with another host name."""
    token = path.read_text("ascii", "replace") if path.exists() else ""
    if not re.fullmatch("[0-9a-f]{8}", token):
        write_atomically(path, (token := secrets.token_hex(4)).encode())
    host = re.sub("[^A-Za-z0-9-]", "", socket.gethostname().split(".")[0])
    return f"{host[-14:]}-{token}"  # 23 characters, the length that every broker takes
