"""The cues that follow from a plan: its steps, its texts, and straying from its targets."""

from stream_engine.coaching.cues import Announcer, spoken_time
from stream_engine.coaching.workout import Workout
from stream_engine.messages import State
from stream_engine.messages.coaching import PlanState

NOTICE_S = 10  # of the next step
SHORTEST_WITH_NOTICE_S = 25
STRAY_S = 20  # off a target, unbroken
STRAY_SHARE, STRAY_W, STRAY_RPM = 0.1, 15, 5


class Narrator:
    """Speaks for one step."""

    def __init__(self, workout: Workout, announcer: Announcer) -> None:
        self._workout, self._announcer = workout, announcer
        self._texts = sorted(workout.step.texts, key=lambda text: text.at_s)[::-1]
        self._noticed = False
        self._power_off_s = self._cadence_off_s = 0
        announcer.withdraw("step", "next_step", "w_prime")
        if _is_news(workout, workout.index):
            announcer.offer("step", describe(workout, workout.index))

    def update(self, state: State, plan: PlanState, recent_w: float | None) -> None:
        workout = self._workout
        while self._texts and self._texts[-1].at_s <= workout.elapsed_s:
            text = self._texts.pop().text
            self._announcer.offer("text", text, subject=text)
        if workout.left_s > NOTICE_S:
            self._noticed = False  # `extend` earns a second notice
        elif not self._noticed and workout.end_is_fixed:
            self._noticed = True
            self._give_notice()
        self._watch_power(None if plan.limit else plan.target_power_w, recent_w)
        self._watch_cadence(plan.target_cadence_rpm, state.cadence_rpm)

    def _give_notice(self) -> None:
        workout, following = self._workout, self._workout.index + 1
        if workout.end_s < SHORTEST_WITH_NOTICE_S or following == len(workout.profile):
            return
        if _is_news(workout, following):
            text = f"In {spoken_time(workout.left_s)}: {_target(workout, following)}"
            self._announcer.offer("next_step", text)

    def _watch_power(self, target_w: float | None, recent_w: float | None) -> None:
        if not target_w or not recent_w:
            self._power_off_s = 0
            return
        off = abs(recent_w - target_w) > max(STRAY_SHARE * target_w, STRAY_W)
        self._power_off_s = self._power_off_s + 1 if off else 0
        if self._power_off_s >= STRAY_S and self._workout.left_s > NOTICE_S:
            way = "Ease down" if recent_w > target_w else "Build"
            self._announcer.offer("off_target", f"{way} to {target_w:.0f} watts")

    def _watch_cadence(self, asked: tuple[float, float] | None, cadence_rpm: float | None) -> None:
        if not asked or not cadence_rpm:
            self._cadence_off_s = 0
            return
        nearest_rpm = min(max(cadence_rpm, asked[0]), asked[1])
        off = abs(cadence_rpm - nearest_rpm) > STRAY_RPM
        self._cadence_off_s = self._cadence_off_s + 1 if off else 0
        if self._cadence_off_s >= STRAY_S and self._workout.left_s > NOTICE_S:
            way = "slower" if cadence_rpm > nearest_rpm else "faster"
            self._announcer.offer("off_cadence", f"Pedal {way}: cadence {nearest_rpm:.0f}")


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
        return f"{_span(start_w, end_w)} watts"
    hr_bpm = workout.hr_bpm(index)
    return f"heart rate {hr_bpm:.0f}" if hr_bpm else step.name or "free ride"


def _span(start: float, end: float) -> str:
    return f"{start:.0f}" if round(start) == round(end) else f"{start:.0f} to {end:.0f}"


def _is_news(workout: Workout, index: int) -> bool:
    """False for a short step that only carries on the line of the one before."""
    if index == 0:
        return True
    before, step = workout.plan.steps[index - 1], workout.plan.steps[index]
    from_w, to_w = workout.power_w(index - 1, before.duration_s), workout.power_w(index, 0)
    if from_w is None or to_w is None or step.name or step.cadence_rpm != before.cadence_rpm:
        return True
    return step.duration_s >= 60 or abs(to_w - from_w) > 0.05 * from_w
