"""Holding a heart rate on simulated athletes: the coach, the usual rule, and a PI controller.

    python -m benchmarks.hold_heart_rate [--short]

The rule and the PI controller are tuned here for the least error, on athletes who are not scored.
"""

import argparse
import itertools
import random
from collections import deque
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stream_drivers.readings import Channel, Reading
from stream_drivers.simulated.body import Body
from stream_drivers.simulated.rider import Rider
from stream_engine.messages import Sensor
from stream_engine.messages.coaching import Command
from stream_engine.messages.plan import HeartRateTarget, Plan, PlanStep, PowerTarget
from stream_engine.models.memory import Memory
from stream_engine.session import Session, Start
from stream_engine.settings.athlete import AthleteSettings
from stream_engine.settings.coaching import Thresholds

WARM_UP_S, WARM_UP_OF_FTP = 300, 0.45
HOLD_S, HOLDS_OF_THRESHOLD = 600, (0.82, 0.92, 0.78)
SETTLED_AFTER_S = 180
EARLIER_RIDES, EARLIER_RIDE_S = 3, 2700
TUNING_SEEDS = range(1000, 1010)


class Athlete:
    """One person on one day, on a trainer, with a strap that averages its last five beats."""

    def __init__(self, seed, day):
        self._body = Body(seed)
        self.thresholds = Thresholds(**self._body.thresholds)
        chance = random.Random(f"{seed} {day}")
        self._rider = Rider(chance, self.thresholds.ftp_w)
        self._tiredness, self._level_bpm = chance.gauss(1, 0.04), chance.gauss(0, 3)
        self._rr_ms = deque([60_000 / self._body.hr_bpm], 5)

    def pedal(self, held_w):
        """Ride a second, and return the power and the heart rate that the sensors give."""
        self._rider.pedal(held_w)
        beats = self._body.step(self._rider.power_w * self._tiredness)
        self._rr_ms.extend(beat.rr_ms for beat in beats)
        hr_bpm = 60_000 * len(self._rr_ms) / sum(self._rr_ms) + self._level_bpm
        return round(self._rider.power_w), round(hr_bpm)

    @property
    def true_bpm(self):
        return self._body.hr_bpm + self._level_bpm

    @property
    def targets_bpm(self):
        return [round(share * self.thresholds.hr_threshold_bpm) for share in HOLDS_OF_THRESHOLD]


def readings(t_s, power_w, hr_bpm):
    return [Reading(t_s, Channel.POWER_W, power_w), Reading(t_s, Channel.HR_BPM, hr_bpm)]


def learned(seed):
    """What the engine knows after a few free rides."""
    memory = Memory()
    for day in range(1, EARLIER_RIDES + 1):
        athlete, session = Athlete(seed, day), Session(Start(memory=memory), kinds=())
        session.feed([r for t in range(EARLIER_RIDE_S) for r in readings(t, *athlete.pedal(None))])
        session.close()
        memory = memory.learn(session.lesson())
    return memory


def coach(athlete, memory):
    """A controller: it takes a second's time, readings and target, and returns the watts."""
    settings = AthleteSettings(thresholds=athlete.thresholds)
    session = Session(Start(settings=settings, memory=memory, coached=True), kinds=())
    warm_up = PlanStep(WARM_UP_S, power=PowerTarget(WARM_UP_OF_FTP, WARM_UP_OF_FTP, "ftp"))
    holds = [PlanStep(HOLD_S, hr=HeartRateTarget(bpm, "bpm")) for bpm in athlete.targets_bpm]
    session.tell(Sensor(sensor="trainer", status="controlled"))
    session.tell(Command("start", Plan("Holds", (warm_up, *holds))))

    def control(t_s, power_w, hr_bpm, target_bpm):
        session.feed(readings(t_s, power_w, hr_bpm))
        session.advance(t_s)
        return session.coach.trainer_power_w

    return control


def rule(athlete, band_bpm):
    """5 W every 10 s, until the heart rate is within a band of the target."""
    held_w = WARM_UP_OF_FTP * athlete.thresholds.ftp_w

    def control(t_s, power_w, hr_bpm, target_bpm):
        nonlocal held_w
        if target_bpm and t_s % 10 == 0 and abs(target_bpm - hr_bpm) > band_bpm:
            held_w = max(25, held_w + 5 * np.sign(target_bpm - hr_bpm))
        return held_w

    return control


def pi(athlete, gain, integral_s):
    """The gain is in percent of FTP a beat. The integral stands still while power is at a limit."""
    ftp_w = athlete.thresholds.ftp_w
    base_w = WARM_UP_OF_FTP * ftp_w

    def control(t_s, power_w, hr_bpm, target_bpm):
        nonlocal base_w
        trim_w = gain / 100 * ftp_w * (target_bpm - hr_bpm) if target_bpm else 0
        if 25 < base_w + trim_w < 1.2 * ftp_w:
            base_w += trim_w / integral_s
        return min(max(base_w + trim_w, 25), 1.2 * ftp_w)

    return control


def ride(seed, controller):
    """The error, whole and settled; the overshoot, at its peak and over 30 s; the watts' wander."""
    athlete = Athlete(seed, day=0)
    control, held_w, trace = controller(athlete), 0.0, []
    for t_s, target_bpm in enumerate([0] * WARM_UP_S + [*np.repeat(athlete.targets_bpm, HOLD_S)]):
        held_w = control(t_s, *athlete.pedal(held_w), target_bpm)
        trace.append((athlete.true_bpm - target_bpm, held_w))
    errors_bpm, powers_w = np.transpose(trace[WARM_UP_S:]).reshape(2, -1, HOLD_S)
    beyond_bpm = -np.sign(errors_bpm[:, :1]) * errors_bpm
    return (
        np.abs(errors_bpm).mean(),
        np.abs(errors_bpm[:, SETTLED_AFTER_S:]).mean(),
        beyond_bpm.max(axis=1).clip(0).mean(),
        sliding_window_view(beyond_bpm, 30, axis=1).mean(axis=2).max(axis=1).clip(0).mean(),
        powers_w[:, SETTLED_AFTER_S:].std(axis=1).mean(),
    )


def tuned(controller, seeds, **choices):
    """The controller with the least error among all these settings."""
    settings = (dict(zip(choices, v, strict=True)) for v in itertools.product(*choices.values()))
    tries = [partial(controller, **setting) for setting in settings]
    return min(tries, key=lambda one: sum(ride(seed, one)[0] for seed in seeds))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true")
    short = parser.parse_args().short
    seeds, tuning = (range(3), TUNING_SEEDS[:1]) if short else (range(100), TUNING_SEEDS)
    best_rule = tuned(rule, tuning, band_bpm=(0, 1, 2, 3, 5))
    best_pi = tuned(pi, tuning, gain=(1, 2, 3, 4.5), integral_s=(15, 22, 30, 45, 70))
    controllers = {
        f"5 W every 10 s, {best_rule.keywords}": lambda seed: best_rule,
        f"PI, {best_pi.keywords}": lambda seed: best_pi,
        "the coach, first ride": lambda seed: partial(coach, memory=Memory()),
        f"the coach, after {EARLIER_RIDES} rides": lambda seed: partial(
            coach, memory=learned(seed)
        ),
    }
    print(
        f"| {len(seeds)} athletes | error, bpm | once settled | overshoot | over 30 s | wander, W |"
    )
    print("| --- | --- | --- | --- | --- | --- |")
    for name, make in controllers.items():
        scores = np.mean([ride(seed, make(seed)) for seed in seeds], axis=0)
        print(f"| {name} | {' | '.join(f'{score:.3f}' for score in scores)} |", flush=True)


if __name__ == "__main__":
    main()
