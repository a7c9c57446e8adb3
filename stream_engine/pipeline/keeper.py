"""The live loop's work on disk, all of it on threads: recording, and learning afterwards."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from stream_drivers.errors import UserError
from stream_engine.messages import Message, State, Step, Training
from stream_engine.outputs.base import Output
from stream_engine.pipeline.take import past_of
from stream_engine.session import Session
from stream_engine.settings.config import Config
from stream_engine.store.athlete import AthleteStore
from stream_engine.store.private import make_folder, write_atomically
from stream_engine.store.recording import OPEN, Head, Player, Recorder, Recording

log = logging.getLogger(__name__)
SYNC_EVERY_S = 1.5  # so on every other tick
RETRY_S = 60
RESEND_S = 10


@dataclass(eq=False)
class Kept:
    """A session's recording, from its first tick until it has been learned."""

    store: AthleteStore
    recorder: Recorder
    laps_s: list[float] = field(default_factory=list)
    marked: bool = False
    delayed: bool = False

    def note_laps(self, messages: Sequence[Message]) -> None:
        self.laps_s += [message.t_s for message in messages if type(message) is Step]


class Keeper:
    def __init__(
        self, config: Config, outputs: Sequence[Output], stores: Collection[AthleteStore]
    ) -> None:
        self.trouble: str | None = None
        self._config, self._outputs, self._stores = config, outputs, stores
        self._recording: list[Kept] = []
        self._ended: list[Kept] = []
        self._synced_s = 0.0
        self._ticked, self._one_ended = asyncio.Event(), asyncio.Event()
        self._writing, self._finishing = asyncio.Lock(), asyncio.Lock()

    def begin(self, store: AthleteStore, head: Head) -> Kept:
        date = time.strftime("%Y-%m-%d-%H%M%S", time.localtime(head.start.start_unix_s))
        kept = self._keep(store, store.recordings / f"{date}-{head.start.session_id}.rec")
        kept.recorder.add(head)
        return kept

    def _keep(self, store: AthleteStore, path: Path) -> Kept:
        self._recording.append(kept := Kept(store, Recorder(path)))
        return kept

    def left_open(
        self, store: AthleteStore
    ) -> Iterator[tuple[Kept, Recording, Player, list[Message]]]:
        """Each recording that an earlier process left, played again, with the events of its end.

        Those may not have reached an output.
        """
        for mark in sorted(store.recordings.glob(f"*{OPEN}")):
            path = mark.with_suffix(".rec")
            if not (path.exists() and path.stat().st_size):  # the disk was full throughout
                path.unlink(missing_ok=True)
                mark.unlink()
                continue
            try:
                recording = Recording.read(path)
                player = Player(Session(recording.head.start))
                played = (message for tick in recording.ticks for message in player.play(tick))
                events = [m for m in played if not isinstance(m, State | Training)]
            except Exception as error:  # whatever it is, the gateway has to start
                log.warning("A session cannot go on, and its recording is kept: %s", error)
                mark.unlink()
                continue
            kept = self._keep(store, path)
            kept.note_laps(events)
            yield (
                kept,
                recording,
                player,
                [m for m in events if m.t_s > recording.last_s - RESEND_S],
            )

    def ticked(self) -> None:
        self._ticked.set()

    async def keep_up(self) -> None:
        """In place of `ticked` when faster than real time, so that the disk keeps pace."""
        if self._recording:
            await self.write()
            for output in self._outputs:
                await output.save()
        if not all(kept.delayed for kept in self._ended):
            await self.finish()

    async def keep_writing(self) -> None:
        while await self._ticked.wait():
            self._ticked.clear()
            await self.write()

    async def keep_finishing(self) -> None:
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(RETRY_S):
                    await self._one_ended.wait()
            self._one_ended.clear()
            await self.finish()

    async def write(self) -> None:
        """Write what the recorders hold. On a full disk it waits in memory."""
        if not self._recording:
            return
        async with self._writing:
            whole, trouble = await asyncio.to_thread(self._write, [*self._recording])
            for kept in whole:
                self._recording.remove(kept)
                self._ended.append(kept)
                self._one_ended.set()
        if trouble and not self.trouble:
            log.error("Cannot record: %s. The stream goes on, and is held in memory.", trouble)
        elif self.trouble and not trouble:
            log.info("Recording again, with all that was held.")
        self.trouble = trouble

    async def finish(self) -> None:
        """Learn and export each ended session. What fails is tried again later."""
        async with self._finishing:
            if days := self._config.retention_days:  # first, as the disk may be full
                await asyncio.to_thread(self._expire, days)
            for kept in [*self._ended]:
                for output in self._outputs:
                    await output.save()  # the mark goes only once the summary is safe
                try:
                    await asyncio.to_thread(self._finish, kept)
                    self._ended.remove(kept)
                except OSError as error:
                    if not kept.delayed:
                        where = error.filename or kept.recorder.path
                        log.error("Cannot learn or export yet: %s: %s", where, error.strerror)
                    kept.delayed = True

    def close(self) -> None:
        for kept in self._recording:
            kept.recorder.close()
            log.error("The end of %s could not be written.", kept.recorder.path)

    def _write(self, recording: list[Kept]) -> tuple[list[Kept], str | None]:
        whole, trouble = [], None
        if sync := time.monotonic() - self._synced_s > SYNC_EVERY_S:
            self._synced_s = time.monotonic()
        for kept in recording:
            recorder, ended = kept.recorder, kept.recorder.ended
            try:
                if not kept.marked:
                    make_folder(recorder.path.parent)
                    recorder.path.with_suffix(OPEN).touch(0o600)
                    kept.marked = True
                recorder.write(sync or ended)
            except OSError as error:
                trouble = str(error.strerror)
                continue
            if ended:
                recorder.close()
                whole.append(kept)
        return whole, trouble

    def _finish(self, kept: Kept) -> None:
        path = kept.recorder.path
        try:
            recording = Recording.read(path)
            if past := past_of(recording, str(path)):
                kept.store.learn(past)
                kept.store.save_models()
                self._export(recording, kept)
        except UserError as error:
            log.error("%s", error)
        except OSError:
            raise
        except Exception:  # or the gateway would meet the same fault at every start
            log.exception("Cannot learn %s, which is kept", path)
        path.with_suffix(OPEN).unlink(missing_ok=True)

    def _expire(self, days: float) -> None:
        for store in self._stores:
            for old in store.recordings.glob("*.rec"):
                with contextlib.suppress(OSError):  # it is tried again
                    expired = time.time() - old.stat().st_mtime > days * 86400
                    if expired and not old.with_suffix(OPEN).exists():
                        old.unlink()

    def _export(self, recording: Recording, kept: Kept) -> None:
        if not self._config.export_dir:
            return
        from stream_engine.outputs.export import fit
        from stream_engine.outputs.export.contents import Contents

        path = Path(self._config.export_dir, f"{kept.store.athlete}-{kept.recorder.path.stem}.fit")
        if not path.exists():
            activity = recording.activity(str(path), idle_tail=False)
            write_atomically(path, fit.encode(Contents.of(activity, kept.laps_s)))
