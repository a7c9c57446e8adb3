"""One athlete's way through a plan: its targets in their watts, and its clock."""

from itertools import accumulate

from stream_drivers.errors import UserError
from stream_engine.messages.coaching import PlanState, Segment
from stream_engine.messages.plan import MAX_PLAN_S, HeartRateTarget, Plan, PlanStep, PowerTarget
from stream_engine.settings.coaching import Thresholds

LEAST_INTENSITY, MOST_INTENSITY = 0.5, 1.5
BPM_PER_INTENSITY = 60  # `easier` by 5% lowers a held heart rate by 3 bpm
MOST_ADDED_BPM = 10


def profile(plan: Plan, thresholds: Thresholds) -> tuple[Segment, ...]:
    """The plan in this athlete's watts and beats; a `UserError` if they lack a threshold for it."""
    return tuple(_segment(plan, step, thresholds) for step in plan.steps)


def refusal(plan: Plan, thresholds: Thresholds) -> str | None:
    """Why this athlete cannot ride the plan, or None if they can."""
    try:
        profile(plan, thresholds)
    except UserError as error:
        return str(error)
    return None


def _segment(plan: Plan, step: PlanStep, thresholds: Thresholds) -> Segment:
    start_w = end_w = None
    if step.power:
        scale = 1.0
        if step.power.unit == "ftp":
            scale = _needed(thresholds.ftp_w, "ftp_w")
        elif plan.written_for_ftp_w and thresholds.ftp_w:
            scale = thresholds.ftp_w / plan.written_for_ftp_w
        start_w, end_w = round(step.power.start * scale, 1), round(step.power.end * scale, 1)
    hr_bpm = _hr_bpm(step.hr, thresholds) if step.hr else None
    share = step.recovery.share if step.recovery else None
    return Segment(step.duration_s, start_w, end_w, hr_bpm, share)


def _hr_bpm(target: HeartRateTarget, thresholds: Thresholds) -> float:
    hr_bpm = target.value
    if target.unit == "threshold":
        hr_bpm *= _needed(thresholds.hr_threshold_bpm, "hr_threshold_bpm")
    elif target.unit == "max":
        hr_bpm *= _needed(thresholds.hr_max_bpm, "hr_max_bpm")
    if thresholds.hr_max_bpm and hr_bpm > thresholds.hr_max_bpm:
        raise UserError(f"This plan holds {hr_bpm:.0f} bpm, which is above your maximum")
    return round(hr_bpm, 1)


def _needed(threshold: float | None, key: str) -> float:
    if threshold is None:
        raise UserError(f"This plan needs {key} among your thresholds")
    return threshold


class Workout:
    """Where an athlete is in a plan."""

    def __init__(self, plan: Plan, thresholds: Thresholds) -> None:
        self.plan = plan
        self.profile = profile(plan, thresholds)
        self.paused = False
        self.intensity = 1.0
        self.index = 0
        self.elapsed_s = 0.0  # in this step
        self.end_s = plan.steps[0].duration_s  # of this step; a rest or `extend` moves it
        self.end_is_fixed = plan.steps[0].recovery is None
        self.ready_bpm: dict[tuple[float, PowerTarget | None], float] = {}  # by kind of rest
        self._hr_max_bpm = thresholds.hr_max_bpm or 220
        self._ends_s = list(accumulate(step.duration_s for step in plan.steps))

    @property
    def step(self) -> PlanStep:
        return self.plan.steps[self.index]

    @property
    def done(self) -> bool:
        return self.index == len(self.profile)

    @property
    def left_s(self) -> float:
        return self.end_s - self.elapsed_s

    def tick(self) -> None:
        """One second on. What is left of it after a step's end goes to the next step."""
        self.elapsed_s += 1
        while not self.done and self.left_s < 1e-6:
            self.skip(max(0.0, -self.left_s))

    def skip(self, elapsed_s: float = 0.0) -> None:
        self.index += 1
        if not self.done:
            self.elapsed_s, self.end_s = elapsed_s, self.step.duration_s
            self.end_is_fixed = self.step.recovery is None

    def extend(self, time_s: float) -> None:
        """A ramp stays at its last power, and a rest no longer ends on its condition."""
        self.end_s, self.end_is_fixed = min(self.end_s + time_s, MAX_PLAN_S), True

    def adjust(self, percent: float) -> None:
        intensity = round(self.intensity + percent / 100, 4)
        self.intensity = min(max(intensity, LEAST_INTENSITY), MOST_INTENSITY)

    def power_w(self, index: int, elapsed_s: float) -> float | None:
        segment = self.profile[index]
        if segment.start_w is None or segment.end_w is None:
            return None
        along = min(elapsed_s / segment.duration_s, 1.0)
        return self.intensity * (segment.start_w + along * (segment.end_w - segment.start_w))

    def hr_bpm(self, index: int) -> float | None:
        if (hr_bpm := self.profile[index].hr_bpm) is None:
            return None
        added_bpm = min((self.intensity - 1) * BPM_PER_INTENSITY, MOST_ADDED_BPM)
        return round(min(hr_bpm + added_bpm, self._hr_max_bpm), 1)

    def state(self) -> PlanState:
        """All but what the trainer and the holding of a heart rate add."""
        step, power_w = self.step, self.power_w(self.index, self.elapsed_s)
        return PlanState(
            name=self.plan.name,
            step=self.index + 1,
            steps=len(self.profile),
            step_name=step.name,
            step_elapsed_s=round(self.elapsed_s, 1),
            step_left_s=round(self.left_s, 1),
            left_s=round(self.left_s + self._ends_s[-1] - self._ends_s[self.index], 1),
            until_recovered=self.profile[self.index].until_recovered,
            target_power_w=None if power_w is None else round(power_w, 1),
            target_hr_bpm=self.hr_bpm(self.index),
            target_cadence_rpm=step.cadence_rpm,
            paused=self.paused,
            intensity=self.intensity,
        )
