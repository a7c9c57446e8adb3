"""Chooses which cue is said, and when."""

import math
from typing import NamedTuple

from stream_engine.messages.coaching import Cue
from stream_engine.settings.coaching import CoachingSettings

ADVICE, PLAN, URGENT = 1, 2, 3
QUIET_BEFORE_S = {ADVICE: 20, PLAN: 3, URGENT: 0}  # since the last cue, whichever it was


class Rule(NamedTuple):
    priority: int
    again_after_s: float = 0  # on the same subject
    waits_s: float = 10  # for its turn; then it is out of date
    about_rhythm: bool = False


RULES = {
    "refused": Rule(URGENT),
    "paused": Rule(URGENT),
    "resumed": Rule(URGENT),
    "extended": Rule(URGENT),
    "intensity": Rule(URGENT),
    "plan_stopped": Rule(URGENT),
    "plan_done": Rule(URGENT),
    "cadence_collapse": Rule(URGENT, 60),
    "control_lost": Rule(URGENT, 60),
    "held_for_heart_rate": Rule(URGENT, 120),
    "held_for_rhythm": Rule(URGENT, 300, about_rhythm=True),
    "sensor_lost": Rule(URGENT, 120),
    "step": Rule(PLAN, waits_s=3),
    "next_step": Rule(PLAN, waits_s=3),
    "text": Rule(PLAN, waits_s=15),
    "ceiling": Rule(PLAN, 1800),
    "sensor_back": Rule(PLAN, 120),
    "w_prime": Rule(PLAN, 120, waits_s=3),
    "odd_beats": Rule(PLAN, 900, waits_s=30, about_rhythm=True),
    "leaving_zone": Rule(ADVICE, 180, waits_s=0),
    "off_target": Rule(ADVICE, 120, waits_s=0),
    "off_heart_rate": Rule(ADVICE, 120, waits_s=0),
    "off_cadence": Rule(ADVICE, 120, waits_s=0),
    "slow_recovery": Rule(ADVICE, 900, waits_s=60),
    "drift": Rule(ADVICE, 1800, waits_s=60),
}


class Announcer:
    """Says one cue a second at most: the most urgent of those whose turn it is."""

    def __init__(self, settings: CoachingSettings) -> None:
        self._settings = settings
        self._waiting: dict[
            tuple[str, str], tuple[str, float]
        ] = {}  # text, and when it was offered
        self._said_s: dict[tuple[str, str], float] = {}
        self._now_s = 0.0
        self._last_s = -math.inf

    def would_say(self, cue: str, subject: str = "") -> bool:
        """False while this cue is muted or has been said lately, so work on it can be spared."""
        since_s = self._now_s - self._said_s.get((cue, subject), -math.inf)
        return since_s >= RULES[cue].again_after_s and cue not in self._settings.mute

    def offer(self, cue: str, text: str, subject: str = "") -> bool:
        """Put a cue in line, in place of an older one on its subject. False if it is unwanted."""
        if wanted := self.would_say(cue, subject):
            self._waiting[cue, subject] = text, self._now_s
        return wanted

    def withdraw(self, *cues: str) -> None:
        self._waiting = {key: late for key, late in self._waiting.items() if key[0] not in cues}

    def speak(self, t_s: float) -> Cue | None:
        """End the second `t_s`. What is offered from here on belongs to the next one."""
        now_s, self._now_s = self._now_s, t_s + 1
        if not self._waiting:
            return None
        self._waiting = {
            key: (text, offered_s)
            for key, (text, offered_s) in self._waiting.items()
            if now_s - offered_s <= RULES[key[0]].waits_s
        }
        key = max(self._waiting, key=lambda key: RULES[key[0]].priority, default=None)
        if key is None or t_s - self._last_s < QUIET_BEFORE_S[RULES[key[0]].priority]:
            return None
        rule, (text, _) = RULES[key[0]], self._waiting.pop(key)
        self._last_s = t_s
        if rule.again_after_s:
            self._said_s[key] = t_s
        private = rule.about_rhythm and not self._settings.share_odd_beats
        return Cue(t_s=t_s, cue=key[0], text=text, priority=rule.priority, private=private)


def spoken_time(time_s: float) -> str:
    """
    >>> [spoken_time(time_s) for time_s in (1, 90, 120, 150, 3605)]
    ['1 second', '90 seconds', '2 minutes', '2 minutes 30', '60 minutes']
    """
    minutes, seconds = divmod(round(time_s), 60)
    if minutes < 2 and (minutes, seconds) != (1, 0):
        return f"{round(time_s)} second{'s' * (round(time_s) != 1)}"
    if minutes >= 10:
        minutes, seconds = round(time_s / 60), 0
    return f"{minutes} minute{'s' * (minutes != 1)}{f' {seconds}' * (seconds > 0)}"
