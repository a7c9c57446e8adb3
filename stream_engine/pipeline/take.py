"""One recorded session on its way through the engine, whether a file or a recording."""

import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import structs

from stream_drivers.files import Hints, Source
from stream_drivers.readings import Activity, Sport
from stream_engine.kernels.rows import BLOCK_S
from stream_engine.messages import KINDS, Message
from stream_engine.models.memory import Memory
from stream_engine.session import Session, Start, as_text
from stream_engine.settings.athlete import AthleteSettings
from stream_engine.settings.config import Config
from stream_engine.store.athlete import AthleteStore
from stream_engine.store.past import PastSession
from stream_engine.store.recording import End, Player, Recording, is_recording

AnyPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Terms:
    """How files are replayed. It can be sent to another thread or machine."""

    athlete: str | None = None  # by default `me`, or whoever a recording names
    settings: AthleteSettings = field(default_factory=AthleteSettings)
    memories: Mapping[Sport, Memory] = field(default_factory=dict)
    hints: Hints = field(default_factory=Hints)
    kinds: Collection[str] = frozenset(KINDS)

    @classmethod
    def of(
        cls,
        config: Config,
        athlete: str | None,
        data_dir: Path | None,
        hints: Hints,
        kinds: Collection[str],
    ) -> "Terms":
        """With the athlete's settings and stored models."""
        store = AthleteStore(config.data_path(data_dir), athlete or "me")
        return cls(
            athlete, config.athlete(store.athlete), store.memories(), hints, frozenset(kinds)
        )

    def start(self, activity: Activity) -> Start:
        memory = self.memories.get(activity.sport) or Memory()
        start = Start(athlete=self.athlete or "me", settings=self.settings, memory=memory)
        return start.of(activity)


class FileTake:
    def __init__(self, activity: Activity, start: Start, kinds: Collection[str]) -> None:
        self.warnings = activity.warnings
        self.session = Session(start, kinds)
        self._activity = activity

    def blocks(self, step_s: int = BLOCK_S) -> Iterator[list[Message]]:
        return self.session.blocks(self._activity, step_s)

    def close(self, whole: bool = True) -> list[Message]:
        return self.session.close(self._activity.duration_s if whole else None)

    def past(self) -> PastSession | None:
        """What there is to learn, once closed."""
        return PastSession.of(self._activity, self.session)


class RecordingTake:
    def __init__(self, recording: Recording, start: Start, kinds: Collection[str]) -> None:
        self.warnings = recording.warnings
        self.session = Session(start, kinds)
        self._recording, self._player = recording, Player(self.session)

    def blocks(self, step_s: int = BLOCK_S) -> Iterator[list[Message]]:
        ticks = self._recording.ticks
        for first in range(0, len(ticks), step_s):
            yield [m for tick in ticks[first : first + step_s] for m in self._player.play(tick)]

    def close(self, whole: bool = True) -> list[Message]:
        return self._player.close((whole and self._recording.end) or End(idle=False))

    def past(self) -> PastSession | None:
        return past_of(self._recording, self.session.start.source)


Take = FileTake | RecordingTake


def read(source: Source, hints: Hints) -> Activity | Recording:
    return Recording.of(source) if is_recording(source) else source.read(hints)


def begin(source: Source, content: Activity | Recording, terms: Terms) -> Take:
    if isinstance(content, Activity):
        return FileTake(content, terms.start(content), terms.kinds)
    start = content.head.start
    start = structs.replace(
        start, source=as_text(source.name), athlete=terms.athlete or start.athlete
    )
    return RecordingTake(content, start, terms.kinds)


def past_of(recording: Recording, source: str) -> PastSession | None:
    """What a recording teaches without its idle tail: nothing, if nobody was ever there."""
    if not recording.active_s:
        return None
    activity = recording.activity(source, idle_tail=False)
    session = Session(structs.replace(recording.head.start, coached=False), kinds=())
    list(session.play(activity))
    return structs.replace(PastSession.of(activity, session), live_ids=(session.start.session_id,))
