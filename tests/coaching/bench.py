"""A coach on a bench: the test writes each second's state, and what the models would say."""

import numpy as np

from stream_engine.coaching.coach import Coach
from stream_engine.coaching.plans import parse
from stream_engine.messages import Cue, Sensor, State, Step
from stream_engine.messages.coaching import Command
from stream_engine.settings.athlete import AthleteSettings
from stream_engine.settings.coaching import CoachingSettings, Thresholds

KNOWN = Thresholds(200, 210, 15_000, 50, 170, 190)


class Bench:
    def __init__(self, *steps, thresholds=KNOWN, **coaching):
        settings = AthleteSettings(thresholds=thresholds, coaching=CoachingSettings(**coaching))
        self.coach = Coach(settings, self, self)
        self.values = {"hr_bpm": 130.0, "power_w": 100.0, "cadence_rpm": 90.0}
        self.wait_s, self.coming_bpm = None, np.nan
        self.states, self.messages, self.commands_w = [], [], []
        self._events = [Sensor(sensor="trainer", status="controlled")]
        if steps:
            text = "steps:\n" + "".join(f"- {{{step}}}\n" for step in steps)
            self.obey("start", plan=parse("test.yaml", text.encode()))

    def seconds_until_recovered(self, share):
        return self.wait_s

    def what_if(self, power_w):
        return np.linspace(self.values["hr_bpm"], self.coming_bpm, len(power_w))

    def power_for(self, hr_bpm):
        return 150.0

    def obey(self, action, **details):
        self.coach.obey(Command(action, **details))

    def tell(self, *events):
        self._events += events

    def ride(self, seconds, **values):
        """Values last until they are changed. Returns the trainer's commands."""
        self.values |= values
        for _ in range(seconds):
            t_s = float(len(self.states))
            beats = {"beats_s": [t_s] if self.values["hr_bpm"] else []}
            self.states.append(State(t_s=t_s, **beats | self.values))
            self.messages += self.coach.update(self.states[-1], self._events)
            self.commands_w.append(self.coach.trainer_power_w)
            self._events = []
        return self.commands_w[-seconds:]

    @property
    def plan(self):
        return self.states[-1].plan

    @property
    def steps(self):
        return [message for message in self.messages if isinstance(message, Step)]

    def cues(self, *names):
        return [m for m in self.messages if isinstance(m, Cue) and m.cue in (names or [m.cue])]

    def said(self, *names):
        return [(cue.t_s, cue.text) for cue in self.cues(*names)]
