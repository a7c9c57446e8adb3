"""One athlete's folder: the learned sessions, and the models that derive from them."""

import contextlib
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar, get_args

from msgspec import DecodeError, Struct, json, structs

from stream_drivers.errors import UserError
from stream_drivers.readings import Sport
from stream_engine.models.memory import Memory
from stream_engine.settings.config import check_athlete_id
from stream_engine.store.past import VERSION, PastSession
from stream_engine.store.private import make_folder, write_atomically

log = logging.getLogger(__name__)
SPORTS: tuple[Sport, ...] = get_args(Sport)
T = TypeVar("T")


class _Versioned(Struct):
    version: int


class _Model(Struct):
    keys: list[str]  # the sessions in it, in the order learned
    memory: Memory
    version: int = VERSION


class AthleteStore:
    """Anybody may read. To change anything, be inside `with store.writing():`."""

    def __init__(self, data_dir: Path, athlete: str) -> None:
        self.athlete = check_athlete_id(athlete)
        self.folder = data_dir / athlete
        self.recordings = self.folder / "recordings"
        self._writing = False
        self._sessions: dict[str, PastSession] | None = None
        self._models: dict[Sport, _Model] = {}
        self._saved_keys: dict[Sport, list[str]] = {}

    @contextlib.contextmanager
    def writing(self) -> Iterator["AthleteStore"]:
        """Hold the folder's lock, and leave the models in step with the sessions."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.folder / ".lock", timeout=0, mode=0o600, thread_local=False)
        try:
            make_folder(self.folder)
            lock.acquire()
        except Timeout:
            raise UserError(f"{self.folder} is in use by another stream-engine") from None
        except OSError as error:
            raise UserError(f"cannot write to {self.folder}: {error.strerror}") from None
        self._writing, self._sessions, self._models = True, None, {}
        try:
            for draft in [*self.folder.glob(".*.tmp"), *self.folder.glob("*/.*.tmp")]:
                draft.unlink()  # left by a kill
            self.save_models()
            yield self
        finally:
            self.save_models()
            self._writing = False
            lock.release()

    def memory(self, sport: Sport) -> Memory:
        return self._model(sport).memory

    def memories(self) -> dict[Sport, Memory]:
        return {sport: self.memory(sport) for sport in SPORTS}

    def sessions(self) -> list[PastSession]:
        """Oldest first, the excluded ones too."""
        return sorted(self._index().values(), key=lambda past: past.order)

    def learn(self, past: PastSession) -> PastSession | None:
        """Keep the session; or return the record of the same ride that is already here.

        One record can replace several, as a gateway's does an app's warm-up and race.
        """
        same = [known for known in self._index().values() if past.is_same_ride(known)]
        for known in same:
            if known.excluded or not past.tells_more_than(known):
                if {*past.live_ids} - {*known.live_ids}:
                    self.put(_with_live_ids(known, [past]))
                return known
        model = self._model(past.sport)
        self.put(_with_live_ids(past, same))
        self._disowned_path(past.key).unlink(missing_ok=True)
        for key in {known.key for known in same} - {past.key}:
            self._remove(key)
        if not past.excluded:
            memory = model.memory.learn(past.lesson)
            self._models[past.sport] = _Model([*model.keys, past.key], memory)
        return None

    def put(self, past: PastSession) -> None:
        write_atomically(self._session_path(past.key), json.encode(past))
        self._index()[past.key] = past

    def exclude(self, key: str, excluded: bool = True) -> None:
        self.put(structs.replace(self._index()[key], excluded=excluded))

    def erase(self, key: str) -> None:
        """Leave only its key, in an empty file's name, so that an archive cannot bring it back."""
        self._remove(key)
        self._disowned_path(key).touch(0o600)
        for old_model in self.folder.glob("model-*.damaged"):
            old_model.unlink()

    def disowned(self, key: str) -> bool:
        return self._disowned_path(key).exists()

    def _remove(self, key: str) -> None:
        self._session_path(key).unlink()
        del self._index()[key]

    def save_models(self) -> None:
        """Rebuild any model that is not its sessions in date order, and write what has changed."""
        for sport in SPORTS:
            if self._model(sport).keys != [past.key for past in self._counted(sport)]:
                self._models[sport] = self._rebuilt(sport)
            model = self._models[sport]
            if model.keys != self._saved_keys[sport]:
                try:
                    write_atomically(self._model_path(sport), json.encode(model))
                    self._saved_keys[sport] = model.keys
                except OSError as error:  # nothing is lost: the next writer rebuilds it
                    log.warning("Cannot save the model in %s: %s", self.folder, error.strerror)

    def _counted(self, sport: Sport) -> list[PastSession]:
        return [past for past in self.sessions() if past.sport == sport and not past.excluded]

    def _rebuilt(self, sport: Sport) -> _Model:
        model = _Model([], Memory())
        for past in self._counted(sport):
            model.keys.append(past.key)
            model.memory = model.memory.learn(past.lesson)
        return model

    def _model(self, sport: Sport) -> _Model:
        if sport not in self._models:
            stored = self._read(self._model_path(sport), _Model, "rebuilding it from the sessions")
            self._saved_keys[sport] = stored.keys if stored else []
            self._models[sport] = stored or self._rebuilt(sport)
        return self._models[sport]

    def _index(self) -> dict[str, PastSession]:
        if self._sessions is None:
            paths = (self.folder / "sessions").glob("*.json")
            found = (self._read(path, PastSession, "learn that session again") for path in paths)
            self._sessions = {past.key: past for past in found if past}
        return self._sessions

    def _read(self, path: Path, kind: type[T], remedy: str) -> T | None:
        try:
            data = path.read_bytes()
            if json.decode(data, type=_Versioned).version > VERSION:
                raise UserError(f"{path}: made by a newer stream-engine")
            return json.decode(data, type=kind)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise UserError(f"{path}: {error.strerror}") from None
        except (DecodeError, UnicodeDecodeError):
            if self._writing:
                path.replace(path.with_suffix(".damaged"))
            log.warning("%s is damaged%s: %s", path, ", and is set aside" * self._writing, remedy)
            return None

    def _model_path(self, sport: Sport) -> Path:
        return self.folder / f"model-{sport}.json"

    def _session_path(self, key: str) -> Path:
        return self.folder / "sessions" / f"{key}.json"

    def _disowned_path(self, key: str) -> Path:
        return self._session_path(key).with_suffix(".gone")


def _with_live_ids(past: PastSession, others: list[PastSession]) -> PastSession:
    ids = {live_id for record in (past, *others) for live_id in record.live_ids}
    return structs.replace(past, live_ids=tuple(sorted(ids)))
