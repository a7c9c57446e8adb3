"""The plans that have been uploaded. It parses and waits on the disk: call it off the loop."""

import hashlib
import logging
import threading
from pathlib import Path
from typing import Literal

from msgspec import DecodeError, Struct, json

from stream_drivers.errors import UserError
from stream_engine.coaching import plans
from stream_engine.messages.plan import Plan
from stream_engine.store.private import write_atomically

log = logging.getLogger(__name__)
MAX_PLANS = 500


class _Stored(Struct):
    version: Literal[1]
    plan: Plan


class Library:
    """Plans by a hash of their content. Without a folder they last as long as the process."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._plans: dict[str, Plan | None] = {}  # `None` is a file that cannot be read
        self._lock = threading.RLock()

    def all(self) -> dict[str, Plan]:
        with self._lock:
            if self._folder:  # another process may share it
                self._plans = {
                    path.stem: self._plans[path.stem] if path.stem in self._plans else _read(path)
                    for path in self._folder.glob("*.json")
                }
            return {key: plan for key, plan in self._plans.items() if plan}

    def get(self, key: str) -> Plan:
        if plan := self.all().get(key):
            return plan
        raise UserError("That plan is no longer here")

    def add(self, name: str, data: bytes) -> str:
        plan = plans.parse(name, data)
        stored = json.encode(_Stored(1, plan))
        key = hashlib.sha256(stored).hexdigest()[:16]
        with self._lock:
            if len(self.all().keys() - {key}) >= MAX_PLANS:
                raise UserError(f"{MAX_PLANS} plans are kept at most: delete one first")
            if self._folder:
                write_atomically(self._folder / f"{key}.json", stored)
            self._plans[key] = plan
        return key

    def remove(self, key: str) -> None:
        with self._lock:
            self.get(key)
            if self._folder:
                (self._folder / f"{key}.json").unlink()
            del self._plans[key]


def _read(path: Path) -> Plan | None:
    try:
        return json.decode(path.read_bytes(), type=_Stored).plan
    except (OSError, DecodeError, UnicodeDecodeError) as error:
        log.warning("The plan in %s cannot be read: %s", path, error)
        return None
