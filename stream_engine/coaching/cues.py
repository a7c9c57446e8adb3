"""Chooses which cue is said, and when."""

import math
from typing import NamedTuple

from stream_engine.messages.coaching import Cue
from stream_engine.settings.coaching import CoachingSettings

ADVICE, PLAN, URGENT = 1, 2, 3
QUIET_BEFORE_S = {ADVICE: 20, PLAN: 3, URGENT: 0}  # since the last cue, whichever it was
LONGEST_WAIT_S = 960


Key = tuple[str, str]  # a cue and its subject


class Rule(NamedTuple):
    priority: int
    again_after_s: float = 0  # on the same subject
    waits_s: float = 10  # for its turn; then it is out of date
    about_rhythm: bool = False
    nags: bool = False  # so the wait doubles with each repeat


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
    "held_for_heart_rate": Rule(URGENT, 120, nags=True),
    "held_for_rhythm": Rule(URGENT, 300, about_rhythm=True, nags=True),
    "sensor_lost": Rule(URGENT, 120, nags=True),
    "step": Rule(PLAN, waits_s=3),
    "next_step": Rule(PLAN, waits_s=3),
    "text": Rule(PLAN, waits_s=15),
    "ceiling": Rule(PLAN, 1800),
    "sensor_back": Rule(PLAN, waits_s=30),
    "w_prime": Rule(PLAN, 120, waits_s=3),
    "odd_beats": Rule(PLAN, 900, waits_s=30, about_rhythm=True),
    "leaving_zone": Rule(ADVICE, 180, waits_s=0),
    "off_target": Rule(ADVICE, 120, waits_s=0, nags=True),
    "off_heart_rate": Rule(ADVICE, 120, waits_s=0, nags=True),
    "off_cadence": Rule(ADVICE, 120, waits_s=0, nags=True),
    "slow_recovery": Rule(ADVICE, 900, waits_s=60),
    "drift": Rule(ADVICE, 1800, waits_s=60),
}


class Announcer:
    """Says one cue a second at most: the most urgent of those whose turn it is."""

    def __init__(self, settings: CoachingSettings) -> None:
        self._settings = settings
        self._waiting: dict[Key, tuple[str, float]] = {}  # text, and when it was offered
        self._said: dict[Key, tuple[float, float]] = {}  # when, and the wait before a repeat
        self._now_s = 0.0
        self._last_s = -math.inf

    def would_say(self, cue: str, subject: str = "") -> bool:
        """False while this cue is muted or has been said lately, so work on it can be spared."""
        said_s, wait_s = self._said.get((cue, subject), (-math.inf, 0.0))
        return self._now_s - said_s >= wait_s and cue not in self._settings.mute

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
            said_s, wait_s = self._said.get(key, (-math.inf, 0.0))
            repeated = rule.nags and t_s - said_s < wait_s + LONGEST_WAIT_S / 2
            wait_s = min(2 * wait_s, LONGEST_WAIT_S) if repeated else rule.again_after_s
            self._said[key] = t_s, wait_s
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


def roughly(time_s: float) -> str:
    """A time that is soon to come, to the nearest 5 s."""
    return spoken_time(max(5, 5 * round(time_s / 5)))
