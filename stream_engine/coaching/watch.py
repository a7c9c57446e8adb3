"""The cues that tell what is happening: a lost sensor, odd beats, drift, a trainer held back."""

from collections import deque

from stream_engine.coaching.cues import Announcer
from stream_engine.messages import Anomaly, State
from stream_engine.messages.coaching import Limit

LOST_S = BACK_S = 5

ODD_BEATS, ODD_WITHIN_S = 5, 60
IRREGULAR_S = 30
NO_CHECK = "This is no medical check"

WARM_UP_S, STRETCH_S = 600, 300
SAME_POWER = 0.05
DRIFTED = 0.05

LIMIT_CUES: dict[Limit, tuple[int, str, str]] = {  # after how many seconds, which, and its text
    "cadence": (0, "cadence_collapse", "Letting go. Spin up to carry on"),
    "ceiling": (3, "ceiling", "The trainer is at its ceiling"),
    "stale_heart_rate": (10, "held_for_heart_rate", "No heart rate, so the power will not rise"),
    "irregular_rhythm": (3, "held_for_rhythm", f"Uneven beats, so power is held. {NO_CHECK}"),
}


class Presence:
    """Whether one quantity is still coming, from whichever sensor."""

    def __init__(self, announcer: Announcer, name: str) -> None:
        self.seen = False
        self._announcer, self._name = announcer, name
        self._lost = False  # as the athlete was last told
        self._count_s = 0  # towards the other state

    def update(self, present: bool) -> None:
        self.seen = self.seen or present
        self._count_s = self._count_s + 1 if self.seen and present == self._lost else 0
        if self._count_s >= (BACK_S if self._lost else LOST_S):
            cue, news = ("sensor_back", "is back") if self._lost else ("sensor_lost", "lost")
            if self._announcer.offer(cue, f"{self._name} {news}", self._name) or self._lost:
                self._lost, self._count_s = not self._lost, 0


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
