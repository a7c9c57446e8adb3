"""The whole course of one session, gathered as it runs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from stream_drivers.readings import Activity, Floats, Rows
from stream_engine.kernels.rows import BEAT
from stream_engine.messages import Anomaly, Bout, Message
from stream_engine.session import Session, Start

KINDS = ("bout", "anomaly")  # the messages that a session must make, for its course


@dataclass(frozen=True)
class Course:
    session: Session  # closed
    seconds: dict[str, Floats]  # the models' columns, for each second in which a sensor was live
    beats: Rows  # `BEAT` rows
    bouts: list[Bout]  # the last word on each
    anomalies: list[Anomaly]

    @classmethod
    def of(cls, activity: Activity, start: Start) -> Self:
        session = Session(start, KINDS)
        blocks = session.blocks(activity)
        return cls.gather(session, blocks, lambda: session.close(activity.duration_s))

    @classmethod
    def gather(
        cls, session: Session, blocks: Iterable[list[Message]], close: Callable[[], list[Message]]
    ) -> Self:
        """Each item of `blocks` must advance `session` by one block, and give its messages."""
        names = session.table.columns
        seconds, beats, events = [np.zeros((0, len(names)))], [np.zeros(0, BEAT)], []
        for messages in blocks:
            values = session.table.values(len(session.intake.seconds))
            seconds.append(values[values[:, names.index("live")] > 0])
            beats.append(session.intake.beats.copy())
            events += messages
        events += close()
        return cls(
            session,
            dict(zip(names, np.concatenate(seconds).T, strict=True)),
            np.concatenate(beats),
            [event for event in events if isinstance(event, Bout) and event.final],
            [event for event in events if isinstance(event, Anomaly)],
        )

    def has(self, column: str) -> bool:
        """Whether any second has a value for it."""
        return bool(np.isfinite(self.seconds[column]).any())
