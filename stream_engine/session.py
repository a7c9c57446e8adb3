"""The core: one athlete's workout. Readings go in and messages come out, with no I/O or clock."""

import hashlib
import math
import uuid
from collections.abc import Collection, Iterator, Sequence
from operator import attrgetter

import numpy as np
from msgspec import Struct, field, structs

from stream_drivers.errors import UserError
from stream_drivers.readings import READING, Activity, Reading, Rows, Sport
from stream_engine.coaching.coach import Coach
from stream_engine.coaching.metrics import Metrics
from stream_engine.kernels.rows import BLOCK_S
from stream_engine.messages import KINDS, Message, Opening, Sensor, Summary, Training
from stream_engine.messages.coaching import Command
from stream_engine.models.beats import BeatDetector
from stream_engine.models.bouts import BoutTracker
from stream_engine.models.heart_rate import HeartRateModel
from stream_engine.models.intake import FILE_HOLD_S, LIVE_HOLD_S, Intake
from stream_engine.models.memory import Lesson, Memory
from stream_engine.models.table import Table
from stream_engine.settings.athlete import AthleteSettings

TRAINING_EVERY_S = 10
MAX_STEP_S = 31 * 86400  # a longer step is a date given as session time, or the like


def as_text(path: str) -> str:
    """A file's name need not be Unicode, but a message must be."""
    return path.encode(errors="replace").decode()


class Start(Struct, frozen=True, kw_only=True):
    """All that a session knows before its first reading."""

    athlete: str = "me"
    session_id: str = field(default_factory=lambda: uuid.uuid4().hex[:16])
    source: str = "live"
    sport: Sport = "cycling"
    start_unix_s: float | None = None
    settings: AthleteSettings = AthleteSettings()
    memory: Memory = field(default_factory=Memory)
    hold_s: float = LIVE_HOLD_S  # how long a value lasts before it is stale
    ecg_hz: float | None = None  # without it, ECG readings are not read
    coached: bool = False  # gives cues and takes commands, a second at a time

    def of(self, activity: Activity) -> "Start":
        """This athlete's start for a file. Its ID rests on the file's beginning alone."""
        beginning = f"{activity.source} {activity.start_unix_s} {activity.readings[:1].tolist()}"
        return structs.replace(
            self,
            session_id=hashlib.sha256(ascii(beginning).encode()).hexdigest()[:16],
            source=as_text(activity.source),
            sport=activity.sport,
            start_unix_s=activity.start_unix_s,
            hold_s=FILE_HOLD_S,
            ecg_hz=activity.ecg_hz,
        )


class Session:
    """Feed it readings, advance it, and close it. Only messages of `kinds` are made."""

    def __init__(self, start: Start | None = None, kinds: Collection[str] = KINDS) -> None:
        if unknown := {*kinds} - {*KINDS}:
            raise UserError(f"no kind {min(unknown)!r}; give a list of {', '.join(KINDS)}")
        self.start = start = start or Start()
        self.start_unix_s = start.start_unix_s  # set it again when the wall clock steps
        self.intake = Intake(start.hold_s, start.ecg_hz)
        self.heart_rate = HeartRateModel(start.memory.heart_rate, start.settings.heart_rate_model)
        self.bouts = BoutTracker(start.memory.bouts)
        self.beats = BeatDetector()
        self.metrics = Metrics(start.settings.thresholds)
        self.coach = Coach(start.settings, self.heart_rate, self.bouts) if start.coached else None
        models = self.intake, self.heart_rate, self.bouts, self.beats, self.metrics
        self.table = Table(*(model.rows for model in models))
        self._made = frozenset(KINDS if start.coached else kinds)
        self._sent = {KINDS[kind]: 0 for kind in kinds}
        self._told: list[Message] = []
        self._unsent: list[Message] = [
            Opening(
                source=start.source,
                sport=start.sport,
                name=start.settings.name,
                sessions_learned=start.memory.sessions,
            )
        ]

    @property
    def t_s(self) -> int:
        """The last second advanced to; -1 at first."""
        return self.intake.done_s

    def feed(self, readings: Sequence[Reading] | Rows) -> None:
        """Take readings, in any order. Each waits for its second."""
        self.intake.put(np.array(readings if len(readings) else [], READING, ndmin=1))

    def tell(self, event: Sensor | Command) -> None:
        """Take a change in a sensor, or a command for the coach, in the next second."""
        if isinstance(event, Sensor):
            self._told.append(structs.replace(event, t_s=float(self.t_s + 1)))
        elif self.coach:
            self.coach.obey(event)
        else:
            raise UserError("only a coached session takes commands: use Start(coached=True)")

    def advance(self, t_s: float) -> list[Message]:
        """Run every whole second up to `t_s`, and return their messages in order."""
        if not t_s - self.t_s <= MAX_STEP_S:
            raise UserError(f"cannot advance to {t_s}: session time is seconds since the start")
        messages, self._unsent = self._unsent, []
        while (count := int(t_s // 1) - self.intake.done_s) > 0:
            messages += self._block(1 if self.coach else min(count, BLOCK_S))
        return self._stamped(messages)

    def summary(self, duration_s: float | None = None) -> Summary:
        """The session so far."""
        return Summary(
            duration_s=float(max(self.t_s, 0)) if duration_s is None else round(duration_s, 3),
            beats=self.intake.interval_count,
            hr_mean_bpm=self.intake.hr_mean_bpm,
            power_mean_w=self.intake.power_mean_w,
            bouts=self.bouts.ok_count,
            odd_beats=self.beats.odd_count,
            training=self.metrics.totals(),
        )

    def close(
        self, duration_s: float | None = None, summary: Summary | None = None
    ) -> list[Message]:
        """Take the readings that still wait, finish the open bouts and give the `summary`.

        A `summary` taken earlier stands in for the last one, to leave out an idle tail.
        """
        messages = self.advance(math.ceil(max(duration_s or 0, self.intake.last_waiting_s or 0)))
        self.bouts.close()
        last = structs.replace(
            summary or self.summary(duration_s), t_s=float(self.t_s), bouts=self.bouts.ok_count
        )
        return messages + self._stamped([*self.bouts.messages(), last])

    def blocks(self, activity: Activity, step_s: int = BLOCK_S) -> Iterator[list[Message]]:
        """Run a whole recording, and yield the messages of each block. It is left to `close`."""
        for until_s in self.intake.put_in_blocks(activity, step_s):
            yield self.advance(until_s)

    def play(self, activity: Activity) -> Iterator[Message]:
        """Run a whole recording, and close."""
        for messages in self.blocks(activity):
            yield from messages
        yield from self.close(activity.duration_s)

    def lesson(self) -> Lesson:
        """What this session teaches about the athlete."""
        return Lesson(self.heart_rate.lesson(), self.bouts.lesson())

    def _block(self, count: int) -> list[Message]:
        intake, made = self.intake, self._made
        intake.advance(count)
        seconds, beats = intake.seconds, intake.beats
        judged = self.beats.update(seconds, beats, intake.readings, intake.ecg)
        self.heart_rate.update(seconds)
        self.bouts.update(seconds, beats)
        self.metrics.update(seconds, judged, self.beats.rows, self.heart_rate.rows)

        events, self._told = self._told, []
        if "anomaly" in made:
            events += self.beats.messages()
        if "bout" in made:
            events += self.bouts.messages()
        states = self.table.states(count, beats, bool(self.coach)) if "state" in made else []
        if not self.coach:
            return sorted([*states, *events], key=attrgetter("t_s"))

        said = self.coach.update(states[0], events)
        if not seconds[0]["live"]:
            states = []
        elif intake.done_s % TRAINING_EVERY_S == 0:
            said = [*said, Training(totals=self.metrics.totals())]
        for message in said:
            message.t_s = float(intake.done_s)
        return [*states, *events, *said]

    def _stamped(self, messages: list[Message]) -> list[Message]:
        sent, start, start_unix_s = self._sent, self.start, self.start_unix_s
        wanted = [message for message in messages if type(message) in sent]
        for message in wanted:
            message.athlete, message.session_id = start.athlete, start.session_id
            message.seq = sent[type(message)]
            sent[type(message)] += 1
            if start_unix_s is not None:
                message.time_unix_s = start_unix_s + message.t_s
        return wanted
