"""The cues that tell what is happening: a lost sensor, odd beats, drift, a trainer held back."""

from collections import deque

from stream_engine.coaching.cues import Announcer
from stream_engine.messages import Anomaly, State
from stream_engine.messages.coaching import Limit

LOST_S, BACK_S = 8, 5

ODD_BEATS, ODD_WITHIN_S = 5, 60
IRREGULAR_S = 30
NO_CHECK = "This is no medical check"

WARM_UP_S, STRETCH_S = 600, 300
SAME_POWER = 0.05
DRIFTED = 0.05

LIMIT_CUES: dict[Limit, tuple[int, str, str]] = {  # after how many seconds, which, and its text
    "cadence": (0, "cadence_collapse", "Letting go. Spin up to carry on"),
    "ceiling": (3, "ceiling", "The trainer is at its ceiling"),
    "stale_heart_rate": (15, "held_for_heart_rate", "No heart rate, so the power will not rise"),
    "irregular_rhythm": (3, "held_for_rhythm", f"Uneven beats, so power is held. {NO_CHECK}"),
}


class Presence:
    """Whether one quantity is still coming, from whichever sensor."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.seen = False
        self.lost = False  # as the athlete was last told
        self.other_s = 0  # for how long that has been untrue

    def update(self, present: bool) -> None:
        self.seen = self.seen or present
        self.other_s = self.other_s + 1 if self.seen and present == self.lost else 0


class Sensors:
    """Tells of lost sensors, in one cue if they go together, and always of their return."""

    def __init__(self, announcer: Announcer) -> None:
        self._announcer = announcer
        self._all = tuple(map(Presence, ("heart rate", "power", "cadence")))
        self._hr, self.power, self._cadence = self._all
        self._stopped = False

    def update(self, state: State) -> None:
        self._hr.update(state.hr_bpm is not None)
        if state.power_w is not None:
            self._stopped = state.power_w == 0
            self.power.update(True)
        elif not self._stopped or self.power.lost:  # a meter sleeps when its rider stops
            self.power.update(False)
        if state.power_w or not self.power.seen:  # a power meter takes its cadence along
            self._cadence.update(state.cadence_rpm is not None)
        else:
            self._cadence.other_s = 0
        if any(each.other_s for each in self._all):
            self._tell(lost=False, after_s=LOST_S, cue="sensor_lost")
            self._tell(lost=True, after_s=BACK_S, cue="sensor_back")

    def _tell(self, lost: bool, after_s: int, cue: str) -> None:
        changing = [each for each in self._all if each.other_s and each.lost == lost]
        if all(each.other_s < after_s for each in changing):
            return
        changed = [each for each in changing if each.other_s >= after_s / 2]
        names = " and ".join(each.name for each in changed).capitalize()
        news = ("are back" if len(changed) > 1 else "is back") if lost else "lost"
        if self._announcer.offer(cue, f"{names} {news}", names) or lost:
            for each in changed:
                each.lost, each.other_s = not lost, 0


class OddBeats:
    """Describes a run of odd beats. The sensor's own faults do not count."""

    def __init__(self, announcer: Announcer) -> None:
        self._announcer = announcer
        self._beats_s: deque[float] = deque(maxlen=ODD_BEATS)
        self._irregular_s = 0

    def note(self, anomaly: Anomaly) -> None:
        if anomaly.type in ("missed", "extra"):
            return
        self._beats_s.append(anomaly.beat_s)
        if len(self._beats_s) == ODD_BEATS and anomaly.beat_s - self._beats_s[0] <= ODD_WITHIN_S:
            self._announcer.offer("odd_beats", f"Several odd beats in the last minute. {NO_CHECK}")

    def update(self, state: State) -> None:
        self._irregular_s = self._irregular_s + 1 if state.rhythm == "irregular" else 0
        if self._irregular_s == IRREGULAR_S:
            self._announcer.offer("odd_beats", f"Your beats are unevenly spaced. {NO_CHECK}")


class Drift:
    """Compares each five steady minutes with the first five at that power, after the warm-up."""

    def __init__(self, announcer: Announcer) -> None:
        self._announcer = announcer
        self._seconds = 0
        self._sum_w = self._squares_w2 = self._sum_bpm = self._last_w = 0.0
        self._firsts: deque[tuple[float, float]] = deque(maxlen=16)  # watts and bpm

    def update(self, power_w: float | None, hr_bpm: float | None) -> None:
        if hr_bpm is None:
            return
        power_w = power_w or 0.0
        self._sum_w += power_w
        self._squares_w2 += power_w * power_w
        self._sum_bpm += hr_bpm
        self._seconds += 1
        if self._seconds % STRETCH_S == 0:
            mean_w = self._sum_w / STRETCH_S
            even = self._squares_w2 / STRETCH_S < (1 + 0.25**2) * mean_w**2
            settled = abs(mean_w - self._last_w) <= 2 * SAME_POWER * mean_w
            if even and settled and self._seconds > WARM_UP_S:
                self._compare(mean_w, self._sum_bpm / STRETCH_S)
            self._sum_w = self._squares_w2 = self._sum_bpm = 0.0
            self._last_w = mean_w

    def _compare(self, power_w: float, hr_bpm: float) -> None:
        for first_w, first_bpm in self._firsts:
            if abs(power_w - first_w) <= SAME_POWER * first_w:
                if hr_bpm / first_bpm > (1 + DRIFTED) * max(1.0, power_w / first_w):
                    text = f"Heart rate has drifted up {hr_bpm - first_bpm:.0f} at the same power"
                    self._announcer.offer("drift", text)
                return
        self._firsts.append((power_w, hr_bpm))


class Limits:
    """Says once why the trainer is under its target."""

    def __init__(self, announcer: Announcer) -> None:
        self._announcer = announcer
        self._limit: Limit | None = None
        self._lasted_s = 0

    def update(self, limit: Limit | None) -> None:
        self._lasted_s = self._lasted_s + 1 if limit == self._limit else 0
        self._limit = limit
        if limit:
            after_s, cue, text = LIMIT_CUES[limit]
            if self._lasted_s == after_s:
                self._announcer.offer(cue, text)
