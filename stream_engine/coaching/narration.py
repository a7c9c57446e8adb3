"""The cues that follow from a plan: its steps, its texts, and straying from its targets."""

from stream_engine.coaching.cues import Announcer, roughly, spoken_time
from stream_engine.coaching.workout import Workout
from stream_engine.messages import State
from stream_engine.messages.coaching import PlanState

NOTICE_S = 10  # of the next step
SHORTEST_WITH_NOTICE_S = 25
STRAY_S = 25  # off a target, unbroken
STRAY_SHARE, STRAY_W, STRAY_BPM, STRAY_RPM = 0.1, 15, 5, 5
POWER_SETTLES_S, HR_SETTLES_S = 15, 120
SAME_SHARE = 0.05  # a smaller change in power is not worth a word


class Narrator:
    """Speaks for one step."""

    def __init__(self, workout: Workout, announcer: Announcer) -> None:
        self._workout, self._announcer = workout, announcer
        self._texts = sorted(workout.step.texts, key=lambda text: text.at_s)[::-1]
        self._noticed = False
        self._off_s = {"power": 0, "hr": 0, "cadence": 0}
        announcer.withdraw("step", "next_step", "w_prime")
        if _is_news(workout, workout.index):
            announcer.offer("step", describe(workout, workout.index))

    def update(self, state: State, plan: PlanState, recent_w: float | None, driven: bool) -> None:
        """`driven` is true while a trainer, and not the rider, sets the power."""
        workout = self._workout
        while self._texts and self._texts[-1].at_s <= workout.elapsed_s:
            text = self._texts.pop().text
            self._announcer.offer("text", text, subject=text)
        if workout.left_s > NOTICE_S:
            self._noticed = False  # `extend` earns a second notice
        elif not self._noticed and workout.end_is_fixed:
            self._noticed = True
            self._give_notice()
        self._watch_power(plan, recent_w, driven)
        self._watch_body(state, plan)

    def _give_notice(self) -> None:
        workout, following = self._workout, self._workout.index + 1
        if workout.end_s < SHORTEST_WITH_NOTICE_S or following == len(workout.profile):
            return
        if workout.step.recovery or not _carries_on(workout, following):
            text = f"In {roughly(workout.left_s)}: {_target(workout, following)}"
            self._announcer.offer("next_step", text)

    def _watch_power(self, plan: PlanState, recent_w: float | None, driven: bool) -> None:
        settled = plan.step_elapsed_s >= POWER_SETTLES_S and not plan.limit
        power_w = plan.target_power_w if settled else None
        slack_w = max(STRAY_SHARE * (power_w or 0), STRAY_W)
        if side := self._strays("power", recent_w, power_w, slack_w):
            text = f"{'Ease down' if side > 0 else 'Build'} to {power_w:.0f} watts"
            if driven:  # pedalling harder would change nothing
                text = f"Power reads {recent_w:.0f} watts, not the {power_w:.0f} that is set"
            self._announcer.offer("off_target", text)

    def _watch_body(self, state: State, plan: PlanState) -> None:
        say, hr_bpm = self._announcer.offer, plan.target_hr_bpm
        reached_bpm = hr_bpm if plan.step_elapsed_s >= HR_SETTLES_S and not plan.limit else None
        if side := self._strays("hr", state.hr_bpm, reached_bpm, STRAY_BPM):
            say("off_heart_rate", f"Heart rate is {'above' if side > 0 else 'below'} {hr_bpm:.0f}")
        if asked := plan.target_cadence_rpm:
            nearest_rpm = min(max(state.cadence_rpm or 0, asked[0]), asked[1])
            if side := self._strays("cadence", state.cadence_rpm, nearest_rpm, STRAY_RPM):
                way = "slower" if side > 0 else "faster"
                say("off_cadence", f"Pedal {way}: cadence {nearest_rpm:.0f}")

    def _strays(self, name: str, value: float | None, target: float | None, slack: float) -> float:
        """How far above its target a value is, once it has been off for long enough; else 0."""
        gap = value - target if value and target else 0.0
        self._off_s[name] = self._off_s[name] + 1 if abs(gap) > slack else 0
        return gap if self._off_s[name] >= STRAY_S and self._workout.left_s > NOTICE_S else 0.0


def describe(workout: Workout, index: int) -> str:
    """Such as "Warm up: 10 minutes, 100 to 180 watts, cadence 90"."""
    step = workout.plan.steps[index]
    parts = ["until recovered" if step.recovery else spoken_time(step.duration_s)]
    if step.power or step.hr or not step.name:
        parts.append(_target(workout, index))
    if step.cadence_rpm:
        parts.append(f"cadence {_span(*step.cadence_rpm)}")
    return f"{step.name}: {', '.join(parts)}" if step.name else ", ".join(parts).capitalize()


def _target(workout: Workout, index: int) -> str:
    step = workout.plan.steps[index]
    start_w, end_w = workout.power_w(index, 0), workout.power_w(index, step.duration_s)
    if start_w is not None and end_w is not None:
        level = abs(end_w - start_w) <= SAME_SHARE * start_w
        return f"{_span(start_w, start_w if level else end_w)} watts"
    hr_bpm = workout.hr_bpm(index)
    return f"heart rate {hr_bpm:.0f}" if hr_bpm else step.name or "free ride"


def _span(start: float, end: float) -> str:
    return f"{start:.0f}" if round(start) == round(end) else f"{start:.0f} to {end:.0f}"


def _is_news(workout: Workout, index: int) -> bool:
    step = workout.plan.steps[index]
    return bool(step.name) or step.duration_s >= 60 or not _carries_on(workout, index)


def _carries_on(workout: Workout, index: int) -> bool:
    """True for a step that starts where the one before ends."""
    if index == 0:
        return False
    before, step = workout.plan.steps[index - 1], workout.plan.steps[index]
    from_w, to_w = workout.power_w(index - 1, before.duration_s), workout.power_w(index, 0)
    if from_w is None or to_w is None or step.cadence_rpm != before.cadence_rpm:
        return False
    return abs(to_w - from_w) <= SAME_SHARE * from_w
