"""The coach of one session."""

from collections.abc import Sequence

from stream_engine.messages import Message, State
from stream_engine.messages.coaching import Command
from stream_engine.models.bouts import BoutTracker
from stream_engine.models.heart_rate import HeartRateModel
from stream_engine.settings.athlete import AthleteSettings


class Coach:
    def __init__(
        self, settings: AthleteSettings, heart_rate: HeartRateModel, bouts: BoutTracker
    ) -> None:
        self.trainer_power_w: float | None = None  # what to command now; None lets it go
        self.plan_running = False  # also while it is paused

    def obey(self, command: Command) -> None:
        """Take a command before the next `update`. One that cannot be obeyed becomes a cue."""

    def update(self, state: State, events: Sequence[Message]) -> list[Message]:
        """Take one second, with its `bout`, `anomaly` and `sensor` messages; set `state.plan`.

        Called for every second, also when no sensor is live. Returns cues and steps.
        """
        return []
