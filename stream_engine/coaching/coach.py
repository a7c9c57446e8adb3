"""The coach of one session."""

from collections.abc import Sequence

from stream_drivers.errors import UserError
from stream_engine.coaching.cues import Announcer, spoken_time
from stream_engine.coaching.foresight import Foresight
from stream_engine.coaching.hold import Hold
from stream_engine.coaching.narration import Narrator
from stream_engine.coaching.pulse import Pulse
from stream_engine.coaching.recoveries import RecoveryTrend
from stream_engine.coaching.rest import Rest
from stream_engine.coaching.trainer import Trainer
from stream_engine.coaching.watch import Drift, Limits, OddBeats, Sensors
from stream_engine.coaching.workout import Workout
from stream_engine.messages import Anomaly, Bout, Message, Sensor, State, Step
from stream_engine.messages.coaching import Command, PlanState
from stream_engine.messages.plan import Plan
from stream_engine.models.bouts import BoutTracker
from stream_engine.models.heart_rate import HeartRateModel
from stream_engine.settings.athlete import AthleteSettings

RECENT_POWER_S = 8


class _StepUnderWay:
    """All that starts afresh with each step."""

    def __init__(self, workout: Workout, announcer: Announcer, bouts: BoutTracker) -> None:
        self.index = workout.index
        self.narrator = Narrator(workout, announcer)
        self.rest = Rest(bouts)


class Coach:
    """Seconds and commands in; cues, steps and a trainer's power out. It has no clock."""

    def __init__(
        self, settings: AthleteSettings, heart_rate: HeartRateModel, bouts: BoutTracker
    ) -> None:
        self._thresholds, self._heart_rate, self._bouts = settings.thresholds, heart_rate, bouts
        self._announcer = announcer = Announcer(settings.coaching)
        self._pulse, self._sensors = Pulse(), Sensors(announcer)
        self._trainer = Trainer(settings, self._pulse)
        self._odd_beats, self._drift = OddBeats(announcer), Drift(announcer)
        self._recoveries = RecoveryTrend(announcer)
        self._foresight = Foresight(announcer, settings.thresholds, heart_rate)
        self._recent_w: float | None = None
        self._workout: Workout | None = None
        self._step: _StepUnderWay | None = None
        self._hold: Hold | None = None
        self._limits = Limits(announcer)

    @property
    def trainer_power_w(self) -> float | None:
        """What to command now; `None` lets the trainer go."""
        return self._trainer.power_w

    @property
    def plan_running(self) -> bool:
        """True also while the plan is paused."""
        return self._workout is not None

    def obey(self, command: Command) -> None:
        """Take a command before the next `update`. One that cannot be obeyed becomes a cue."""
        workout, say = self._workout, self._announcer.offer
        if command.plan is not None:
            self._start(command.plan)
        elif workout is None:
            if command.action not in ("pause", "stop"):
                say("refused", "No plan is running")
        elif command.action == "stop":
            self._end("plan_stopped", "Workout stopped")
        elif command.action == "skip":
            workout.skip()
            if workout.done:
                self._end("plan_done", "Workout complete")
        elif command.action == "extend":
            workout.extend(command.seconds)
            say("extended", f"{spoken_time(command.seconds)} more")
        elif command.action in ("easier", "harder"):
            workout.adjust(command.percent if command.action == "harder" else -command.percent)
            say("intensity", f"Intensity {100 * workout.intensity:.0f} percent")
        elif workout.paused != (command.action == "pause"):
            workout.paused = not workout.paused
            self._trainer.let_go()
            self._announcer.withdraw("paused", "resumed", "next_step")
            say(*(("paused", "Paused") if workout.paused else ("resumed", "Resumed")))

    def update(self, state: State, events: Sequence[Message]) -> list[Message]:
        """Take one second, with its `bout`, `anomaly` and `sensor` messages; set `state.plan`.

        Called for every second, also when no sensor is live. Returns cues and steps.
        """
        for event in events:
            self._note(event)
        self._watch(state)
        messages = self._follow_plan(self._workout, state) if self._workout else []
        self._foresight.update(state, self._recent_w, self._workout, not self._pulse.doubt)
        if cue := self._announcer.speak(state.t_s):
            messages.append(cue)
        return messages

    def _start(self, plan: Plan) -> None:
        try:
            workout = Workout(plan, self._thresholds)
        except UserError as error:
            self._announcer.offer("refused", str(error))
        else:
            self._workout, self._step, self._hold = workout, None, None
            self._announcer.withdraw("text", "paused", "plan_stopped", "plan_done")

    def _end(self, cue: str, text: str) -> None:
        self._workout = self._step = self._hold = None
        self._trainer.let_go()
        self._limits.update(None)
        self._announcer.withdraw("step", "next_step", "text", "w_prime", "ceiling")
        self._announcer.offer(cue, text)

    def _note(self, event: Message) -> None:
        if isinstance(event, Anomaly):
            self._odd_beats.note(event)
        elif isinstance(event, Bout):
            self._recoveries.note(event)
        elif isinstance(event, Sensor):
            self._trainer.note(event)
            if event.status == "control_lost" and self._workout:
                self._announcer.offer("control_lost", "The trainer is not taking commands")

    def _watch(self, state: State) -> None:
        power_w, recent_w = state.power_w, self._recent_w
        if power_w is not None and recent_w is not None:
            power_w = recent_w + (power_w - recent_w) / RECENT_POWER_S
        self._recent_w = power_w
        self._pulse.update(state)
        self._sensors.update(state)
        self._odd_beats.update(state)
        self._recoveries.update(state)
        self._drift.update(state.power_w, None if self._pulse.doubt else state.hr_bpm)

    def _follow_plan(self, workout: Workout, state: State) -> list[Message]:
        step = self._step
        if step and step.index == workout.index and not workout.paused:
            workout.tick()
        if workout.done:
            self._end("plan_done", "Workout complete")
            return []
        first, begins = step is None, step is None or step.index != workout.index
        if step is None or begins:
            step = self._step = _StepUnderWay(workout, self._announcer, self._bouts)
        if not workout.paused:
            step.rest.update(workout, None if self._pulse.doubt else state.hr_bpm)
        state.plan = plan = workout.state()
        self._drive(plan, state)
        if not workout.paused:
            driven = bool(self._trainer.controlled) and plan.trainer_power_w is not None
            step.narrator.update(state, plan, self._recent_w, driven)
        return [_step_message(workout, plan, state.t_s, first)] if begins else []

    def _drive(self, plan: PlanState, state: State) -> None:
        trainer, hr_bpm = self._trainer, None if plan.paused else plan.target_hr_bpm
        doubt = self._pulse.doubt
        if hr_bpm and self._sensors.power.seen:
            self._hold = self._hold or Hold(self._heart_rate, self._recent_w)
            power_w = self._hold.update(hr_bpm, state, not doubt, trainer.most_held_w)
            plan.target_power_w = round(power_w, 1)
        else:
            self._hold = None
        trainer.update(state, plan)
        plan.trainer_power_w = trainer.power_w
        waiting = trainer.offered and trainer.power_w is None
        plan.limit = trainer.limit if trainer.controlled or waiting else None
        if self._hold:
            plan.limit = plan.limit or doubt
        self._limits.update(plan.limit)


def _step_message(workout: Workout, plan: PlanState, t_s: float, first: bool) -> Step:
    return Step(
        t_s=t_s,
        step=plan.step,
        duration_s=None if workout.step.recovery else workout.step.duration_s,
        target_power_w=plan.target_power_w,
        target_hr_bpm=plan.target_hr_bpm,
        name=plan.step_name,
        profile=workout.profile if first else None,
    )
