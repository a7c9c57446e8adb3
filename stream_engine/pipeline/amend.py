"""Takes a session from an athlete, with all that the engine made of it."""

import dataclasses
from pathlib import Path

from msgspec import structs

from stream_drivers.errors import UserError
from stream_engine.outputs.mqtt.journal import forget
from stream_engine.store.athlete import AthleteStore
from stream_engine.store.past import PastSession
from stream_engine.store.private import write_atomically
from stream_engine.store.recording import Recording


def named(store: AthleteStore, key: str) -> PastSession:
    """The one session whose key begins so."""
    found = [past for past in store.sessions() if key and past.key.startswith(key.lower())]
    if len(found) != 1:
        raise UserError(f"{len(found)} sessions of {store.athlete} have a key that begins {key!r}")
    return found[0]


def erase(store: AthleteStore, past: PastSession, export_dir: str | None) -> None:
    """With its recording, its export and its unsent messages. An imported file is left alone."""
    for outbox in store.folder.parent.glob("*/outbox"):
        forget(outbox, past.live_ids)
    for path in _files(past, store.recordings) + _exports(past, store, export_dir):
        path.unlink()
    store.erase(past.key)


def give(store: AthleteStore, past: PastSession, to: AthleteStore, export_dir: str | None) -> None:
    """The other athlete has it before this one loses it."""
    source = past.source
    for path in _files(past, store.recordings, "*.rec"):
        recording = Recording.read(path)
        start = recording.head.start
        settings = structs.replace(start.settings, name=None)
        start = structs.replace(start, athlete=to.athlete, settings=settings)
        theirs = dataclasses.replace(recording, head=structs.replace(recording.head, start=start))
        write_atomically(to.recordings / path.name, theirs.encode())
        source = str(to.recordings / path.name)
    to.learn(structs.replace(past, source=source))
    for path in _exports(past, store, export_dir):
        path.rename(path.with_name(to.athlete + path.name.removeprefix(store.athlete)))
    erase(store, past, export_dir=None)


def _exports(past: PastSession, store: AthleteStore, export_dir: str | None) -> list[Path]:
    return _files(past, Path(export_dir), f"{store.athlete}-*.fit") if export_dir else []


def _files(past: PastSession, folder: Path, pattern: str = "*") -> list[Path]:
    return [path for path in folder.glob(pattern) if path.stem.endswith(past.live_ids)]
